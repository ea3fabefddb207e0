"""Predicts each outer fold by what its own inner folds chose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldwise.metrics import Predictions
from foldwise.models.calibration import Calibration
from foldwise.program.decision import Decision
from foldwise.search.choosing.search import Search
from foldwise.search.fitting.cache import Blend, Candidate
from foldwise.search.fitting.fitter import Wanted
from foldwise.search.records import OutOfFold
from foldwise.search.refits.averaging import Average, averaging_gain
from foldwise.search.resampling.nested_folds import Fold, OuterFold, rows_of
from foldwise.search.scorer import Scorer


class Scored(NamedTuple):
    out_of_fold: OutOfFold
    averaging_gain: float


def predict_out_of_fold(search: Search, outers: Sequence[OuterFold]) -> Scored:
    """A noisy family that is delivered as an average of fits is scored as one."""
    is_averaged = search.has_folds_to_average
    choices = [_chosen_for(search, outer, barred=[]) for outer in outers]
    wanted: Wanted = {}
    for outer, (blend, _, _) in zip(outers, choices, strict=True):
        wanted |= _wanted(outer, blend)
    search.cache.compute(wanted)
    outputs, predicted, averages = [], [], []
    for outer, (blend, calibration, decision) in zip(outers, choices, strict=True):
        scored = outer.averaged if is_averaged else outer.scored
        barred: list[Candidate] = []
        # A candidate may work on the inner folds and fail on the outer one. The choice is then made again.
        while failed := [one for _, one in blend if _fails_on(search, outer, scored, one)]:
            barred += failed
            blend, calibration, decision = _chosen_for(search, outer, barred)
            search.cache.compute(_wanted(outer, blend))
        blended = search.cache.blended(blend, outer.inner, [scored])
        outputs.append(calibration.apply(blended))
        predicted.append(decision.predicted(outputs[-1]))
        if scored.averaged_with:
            alone = search.cache.blended(blend, outer.inner, [outer.scored])
            averages.append(Average(scored, blended, alone))

    data, sizes = search.cache.data, [len(outer.scored) for outer in outers]
    rows = rows_of([outer.scored for outer in outers])
    repeats = np.repeat([outer.repeat for outer in outers], sizes)
    numbers = np.repeat([outer.number for outer in outers], sizes)
    order = np.lexsort((rows, repeats))
    out_of_fold = OutOfFold(
        rows=rows[order],
        repeats=repeats[order],
        folds=numbers[order],
        truth=data.y[rows[order]],
        predicted=np.concatenate(predicted)[order],
        proba=data.target.task.proba(np.concatenate(outputs)[order]),
        weights=data.weights_of(rows[order]),
        groups=None if data.groups is None else data.groups[rows[order]],
        times=None if data.times is None else data.times[rows[order]],
    )
    return Scored(out_of_fold, averaging_gain(data, averages, len(search.folds.kept)))


def predict_by_final_choice(search: Search) -> Predictions:
    """These rows made that choice, so they flatter it."""
    choice, scorer = search.final_choice, Scorer.of_folds(search.cache.data, search.folds.final.folds)
    return scorer.predictions(choice.calibration.apply(choice.chosen.outputs), choice.decision)


def _chosen_for(
    search: Search, outer: OuterFold, barred: list[Candidate]
) -> tuple[Blend, Calibration, Decision]:
    choice = search.choice_by(outer.inner, barred)
    return choice.chosen.blend, choice.calibration, choice.decision


def _wanted(outer: OuterFold, blend: Blend) -> Wanted:
    return {(outer.scored.fit, grid): point + 1 for _, (grid, point) in blend}


def _fails_on(search: Search, outer: OuterFold, scored: Fold, candidate: Candidate) -> bool:
    return not np.isfinite(search.cache.blended(((1.0, candidate),), outer.inner, [scored])).all()
