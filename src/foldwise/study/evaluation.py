"""The honest estimate: each outer fold is predicted by what its own inner folds chose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise import metrics
from foldwise.messages import Message, say
from foldwise.metrics import Cause, Confusion, Predictions
from foldwise.metrics.kinds.losses import OwnLoss
from foldwise.program.decision import Decision
from foldwise.search.cache import Blend, Candidate
from foldwise.search.fitting import Wanted
from foldwise.search.options import Scheme
from foldwise.search.resampling.nested_folds import OuterFold, rows_of
from foldwise.search.search import Search
from foldwise.study.result import OutOfFold

# A finalist is scored on the rows that tuned it. That may add this to its ROC AUC, over the root of the rows.
TUNING_FLATTERY = 1.5


@dataclass(frozen=True)
class Evaluation:
    out_of_fold: OutOfFold  # Its `rows` are positions in the dataset.
    predictions: Predictions
    for_ranking: Predictions  # Under leave-one-out, from larger folds.
    baseline: float
    why_not_better: Cause | None  # None if it beats the baseline.
    confusion: Confusion | None
    notes: tuple[Message, ...]


def evaluate(search: Search, scheme: Scheme) -> Evaluation:
    data, folds = search.cache.data, search.folds
    target, metric = data.target, data.target.metric
    out_of_fold = _predict_out_of_fold(search, folds.outer)
    pooled = out_of_fold.as_predictions(target.n_classes, target.positive)
    predictions = for_ranking = replace(pooled, widened=scheme.kind != "holdout")
    if folds.for_ranking:
        of_larger_folds = _predict_out_of_fold(search, folds.for_ranking)
        for_ranking = of_larger_folds.as_predictions(target.n_classes, target.positive)
    notes = list(
        metrics.undefined_notes(replace(predictions, proba=None) if folds.for_ranking else predictions)
    )
    if target.n_classes == 2 and scheme.repeats > 1:
        notes.append(say("select.counts-repeated", repeats=scheme.repeats))
    if target.n_classes == 2 and metric.rewards_calling_all:
        notes.append(say("select.recall-alone"))
    if not target.n_classes and isinstance(metric, OwnLoss) and not math.isfinite(metric.score(predictions)):
        notes.append(say("select.loss-undefined", name=metric.name))
    is_constant = all(grid.family.is_constant for _, (grid, _) in search.final_choice.chosen.blend)
    is_better = not is_constant and metrics.beats_baseline(metric, predictions, data.y, data.weights)
    return Evaluation(
        out_of_fold,
        predictions,
        for_ranking,
        baseline=float(metric.score(metrics.baseline(metric, predictions, data.y, data.weights))),
        why_not_better=None if is_better else _why_not_better(search, for_ranking),
        confusion=metrics.confusion(predictions) if target.n_classes == 2 else None,
        notes=tuple(notes),
    )


def _why_not_better(search: Search, predictions: Predictions) -> Cause:
    """A metric that cannot show a signal lets the constant guess win. So every finalist is asked."""
    others = [replace(one.predictions, widened=True) for one in search.final_choice.finalists]
    margin = TUNING_FLATTERY / math.sqrt(len(search.folds.final.rows))
    if any(metrics.orders_rows(one, margin) for one in others):
        return "other-metric"
    return metrics.why_not_better(predictions)


def _predict_out_of_fold(search: Search, outers: Sequence[OuterFold]) -> OutOfFold:
    choices = [_chosen_for(search, outer, barred=[]) for outer in outers]
    wanted: Wanted = {}
    for outer, (blend, _) in zip(outers, choices, strict=True):
        wanted |= _wanted(outer, blend)
    search.cache.compute(wanted)
    outputs, predicted = [], []
    for outer, (blend, decision) in zip(outers, choices, strict=True):
        barred: list[Candidate] = []
        # A candidate may work on the inner folds and fail on the outer one. The choice is then made again.
        while failed := [candidate for _, candidate in blend if _fails_on(search, outer, candidate)]:
            barred += failed
            blend, decision = _chosen_for(search, outer, barred)
            search.cache.compute(_wanted(outer, blend))
        outputs.append(search.cache.blended(blend, outer.inner, [outer.scored]))
        predicted.append(decision.predicted(outputs[-1]))

    data, sizes = search.cache.data, [len(outer.scored) for outer in outers]
    rows = rows_of([outer.scored for outer in outers])
    repeats = np.repeat([outer.repeat for outer in outers], sizes)
    numbers = np.repeat([outer.number for outer in outers], sizes)
    order = np.lexsort((rows, repeats))
    return OutOfFold(
        rows=rows[order],
        repeats=repeats[order],
        folds=numbers[order],
        truth=data.y[rows[order]],
        predicted=np.concatenate(predicted)[order],
        proba=np.concatenate(outputs)[order] if data.target.classes else None,
        weights=data.weights_of(rows[order]),
        groups=None if data.groups is None else data.groups[rows[order]],
        times=None if data.times is None else data.times[rows[order]],
    )


def _chosen_for(search: Search, outer: OuterFold, barred: list[Candidate]) -> tuple[Blend, Decision]:
    chosen = search.choice_by(outer.inner, barred).chosen
    return chosen.blend, chosen.decision


def _wanted(outer: OuterFold, blend: Blend) -> Wanted:
    return {(outer.scored.fit, grid): point + 1 for _, (grid, point) in blend}


def _fails_on(search: Search, outer: OuterFold, candidate: Candidate) -> bool:
    return not np.isfinite(search.cache.blended(((1.0, candidate),), outer.inner, [outer.scored])).all()
