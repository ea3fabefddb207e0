"""Fits the chosen recipe on all the rows, and gathers what explains it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.engine import linear_solution
from foldwise.messages import Message, say
from foldwise.metrics import Predictions
from foldwise.models.model import Model
from foldwise.models.supplied import SuppliedFailed
from foldwise.selection import curves, explain
from foldwise.selection.choice import Choice
from foldwise.selection.dataset import Dataset, Rows
from foldwise.selection.layout import Layout
from foldwise.selection.result import CoefficientPath, Importance
from foldwise.selection.splits import Split
from foldwise.selection.trials import Trials
from foldwise.selection.workers import side_by_side

MOST_ROWS_RESCORED = 200_000


@dataclass(frozen=True)
class Delivery:
    model: Model
    train_score: float
    notes: tuple[Message, ...]
    importances: tuple[Importance, ...] = ()
    learning: curves.Traced | None = None
    path: CoefficientPath | None = None


def deliver(
    trials: Trials, layout: Layout, choice: Choice, reach: dict[int, int], label: Message, *, has_time: bool
) -> Delivery:
    """Without `has_time`, nothing is fitted but the model itself."""
    data, seed, fit = trials.data, trials.seed, _fitter(trials, choice)

    def refit() -> Delivery:
        model = fit(None)
        return Delivery(model, *_training_score(data, model, seed))

    def weigh_columns() -> tuple[tuple[Importance, ...], tuple[Message, ...]]:
        try:
            return explain.importances(data, _largest_outer_split(layout), fit, seed), ()
        except SuppliedFailed as failure:  # Shuffled rows may be ones that it rightly refuses.
            return (), (say("select.own-no-importances", **failure.message.values),)

    trials.running.meter.show(say("select.refitting"), 0.85)
    if not has_time:
        bare = refit()
        return replace(bare, notes=(*bare.notes, say("select.budget-no-extras")))
    delivery, (importances, notes) = side_by_side(trials.running.jobs, refit, weigh_columns)
    trials.running.meter.show(say("select.explaining"), 0.93)
    learning = curves.learning_curve(trials, choice.chosen, label)
    path = _coefficient_path(trials, choice, reach)
    return replace(
        delivery, notes=delivery.notes + notes, importances=importances, learning=learning, path=path
    )


def _fitter(trials: Trials, choice: Choice) -> Callable[[np.ndarray | None], Model]:
    """Fits the chosen recipe on some rows, or on all of them."""
    data = trials.data
    blend = [(weight, trials.lines[pick.line].at(pick.point)) for weight, pick in choice.chosen.blend]

    def fit(rows: np.ndarray | None) -> Model:
        frame, y = (data.features, data.y) if rows is None else (data.features.iloc[rows], data.y[rows])
        known: dict[str, Any] = {
            "schema": data.schema,
            "classes": data.target.classes,
            "decision": choice.chosen.decision,
        }
        return Model.fit(blend, frame, y, seed=trials.seed, solve=linear_solution, **known)

    return fit


def score_rows(data: Dataset, model: Model, rows: Rows) -> Predictions:
    outputs = model.outputs(rows.features)
    proba = outputs if model.classes else None
    return Predictions(
        rows.y, model.decision.predicted(outputs), proba, len(model.classes), data.target.positive
    )


def _training_score(data: Dataset, model: Model, seed: int) -> tuple[float, tuple[Message, ...]]:
    rows, notes = data.rows, []
    if len(data) > MOST_ROWS_RESCORED:
        sample = np.sort(np.random.default_rng(seed).permutation(len(data))[:MOST_ROWS_RESCORED])
        rows = rows.take(sample)
        notes.append(say("select.train-sampled", rows=MOST_ROWS_RESCORED))
    return float(data.target.metric.score(score_rows(data, model, rows))), tuple(notes)


def _largest_outer_split(layout: Layout) -> Split:
    nest = layout.nest
    outers = nest.ranking_outers or nest.outers
    test = nest.rows((outers[-1].part,))
    if layout.scheme.kind == "loo" and not nest.ranking_outers:  # One row would say nothing.
        test = nest.rows(tuple(outer.part for outer in outers[::5]))
        return Split(np.setdiff1d(nest.final.rows, test), test)
    return Split(nest.fits[outers[-1].part.fit].train, test)


def _coefficient_path(trials: Trials, choice: Choice, reach: dict[int, int]) -> CoefficientPath | None:
    """Of the chosen model where it is linear in the plain columns, or else of the best gradient descent."""
    lines = trials.lines
    ordered = sorted(choice.finalists, key=lambda one: one.shortfall)
    picks = [one.lead for one in ordered if lines[one.lead.line].family == "descent"]
    lead = lines[choice.chosen.lead.line]
    if (
        lead.family in ("linear", "descent")
        and lead.learner.shape == "plain"
        and len(choice.chosen.blend) == 1
    ):
        picks.insert(0, choice.chosen.lead)
    if not picks:
        return None
    line = lines[picks[0].line].cut(reach[picks[0].line])
    return explain.coefficient_path(trials.data, line, picks[0].point, trials.seed)
