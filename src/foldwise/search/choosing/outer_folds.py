"""Predicts each outer fold by what its own inner folds chose."""

from collections.abc import Sequence

import numpy as np

from foldwise.models.calibration import Calibration
from foldwise.program.decision import Decision
from foldwise.search.choosing.search import Search
from foldwise.search.fitting.cache import Blend, Candidate
from foldwise.search.fitting.fitter import Wanted
from foldwise.search.records import OutOfFold
from foldwise.search.resampling.nested_folds import OuterFold, rows_of


def predict_out_of_fold(search: Search, outers: Sequence[OuterFold]) -> OutOfFold:
    choices = [_chosen_for(search, outer, barred=[]) for outer in outers]
    wanted: Wanted = {}
    for outer, (blend, _, _) in zip(outers, choices, strict=True):
        wanted |= _wanted(outer, blend)
    search.cache.compute(wanted)
    outputs, predicted = [], []
    for outer, (blend, calibration, decision) in zip(outers, choices, strict=True):
        barred: list[Candidate] = []
        # A candidate may work on the inner folds and fail on the outer one. The choice is then made again.
        while failed := [candidate for _, candidate in blend if _fails_on(search, outer, candidate)]:
            barred += failed
            blend, calibration, decision = _chosen_for(search, outer, barred)
            search.cache.compute(_wanted(outer, blend))
        outputs.append(calibration.apply(search.cache.blended(blend, outer.inner, [outer.scored])))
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
        proba=data.target.task.proba(np.concatenate(outputs)[order]),
        weights=data.weights_of(rows[order]),
        groups=None if data.groups is None else data.groups[rows[order]],
        times=None if data.times is None else data.times[rows[order]],
    )


def _chosen_for(
    search: Search, outer: OuterFold, barred: list[Candidate]
) -> tuple[Blend, Calibration, Decision]:
    choice = search.choice_by(outer.inner, barred)
    return choice.chosen.blend, choice.calibration, choice.decision


def _wanted(outer: OuterFold, blend: Blend) -> Wanted:
    return {(outer.scored.fit, grid): point + 1 for _, (grid, point) in blend}


def _fails_on(search: Search, outer: OuterFold, candidate: Candidate) -> bool:
    return not np.isfinite(search.cache.blended(((1.0, candidate),), outer.inner, [outer.scored])).all()
