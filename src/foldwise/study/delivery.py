"""Fits the final choice on all the rows, and gathers what explains it."""

from dataclasses import dataclass, replace

import numpy as np

from foldwise.engine import side_by_side
from foldwise.messages import Message, say
from foldwise.models.model import Model
from foldwise.program.estimator import OwnEstimator, SuppliedFailed
from foldwise.search.scorer import Scorer
from foldwise.search.search import Search
from foldwise.study.explain.coefficients import coefficient_path
from foldwise.study.explain.curves import Traced, learning_curve
from foldwise.study.explain.importances import importances
from foldwise.study.result import CoefficientPath, Importance

MOST_ROWS_RESCORED, MOST_ROWS_RESCORED_BY_MANY_FITS = 50_000, 2500


@dataclass(frozen=True)
class Delivery:
    model: Model
    train_score: float
    notes: tuple[Message, ...]
    importances: tuple[Importance, ...] = ()
    learning: Traced | None = None
    path: CoefficientPath | None = None


def deliver(search: Search, label: Message, *, has_time: bool) -> Delivery:
    """Without `has_time`, nothing is fitted but the model itself."""
    context = search.cache.context

    def weigh_columns() -> tuple[tuple[Importance, ...], tuple[Message, ...]]:
        try:
            return importances(search), ()
        except SuppliedFailed as failure:  # Shuffled rows may be ones that it rightly refuses.
            return (), (say("select.own-no-importances", **failure.message.values),)

    context.report(say("select.refitting"), 0.85)
    if not has_time:
        bare = _refit(search)
        return replace(bare, notes=(*bare.notes, say("select.budget-no-extras")))
    bare, (weighed, notes) = side_by_side(context.jobs, lambda: _refit(search), weigh_columns)
    context.report(say("select.explaining"), 0.93)
    learning, path = learning_curve(search, label), coefficient_path(search)
    return replace(bare, notes=bare.notes + notes, importances=weighed, learning=learning, path=path)


def _refit(search: Search) -> Delivery:
    data, model = search.cache.data, search.delivered_model()
    rows, notes = data.rows, []
    is_averaged = any(member.fold_fits for member in model.members)
    if is_averaged:
        notes.append(say("select.averaged", folds=len(search.folds.kept)))
    most_rows = MOST_ROWS_RESCORED_BY_MANY_FITS if is_averaged else MOST_ROWS_RESCORED
    if len(data) > most_rows:
        sample = np.random.default_rng(search.seed).permutation(len(data))[:most_rows]
        rows = rows.take(np.sort(sample))
        notes.append(say("select.train-sampled", rows=most_rows))
    if supplied := model.delivered.program.steps(OwnEstimator):
        notes.append(say("select.own-is-tied"))
        if model.classes and not all(hasattr(one.estimator, "predict_proba") for one in supplied):
            notes.append(say("select.own-not-calibrated"))
    train_score = Scorer(data.target, rows.y, weights=rows.weights).score(
        model.outputs(rows.features), model.decision
    )
    return Delivery(model, train_score, tuple(notes))
