"""Fits the search into a time limit by trying less. Every choice sees the same grids, so it stays nested."""

from dataclasses import dataclass

import numpy as np

from foldwise.messages import Message, say
from foldwise.models.families.grid import Grid
from foldwise.search.choosing.racing import Shortlists, race
from foldwise.search.context import Context
from foldwise.search.fitting.cache import OutOfTime, PredictionCache
from foldwise.search.resampling.nested_folds import Fit, NestedFolds

FIRST_PILOT_ROWS = 500
PILOT_GROWTH = 4
PILOT_SHARE = 0.02  # Of the time left: a pilot that takes this long is not followed by a larger one.
REFIT_FACTOR = 3.0  # In fits on all the rows: the refit, the learning curve's, and predicting with them.
REPORT_SECONDS, REPORT_SECONDS_A_ROW = 0.4, 4e-6
BUSY_SHARE = 0.8  # Of the workers' time.


@dataclass(frozen=True)
class _Pace:
    """Seconds for one fit of a grid's first `count` points, as a straight line in its rows."""

    fixed: float
    per_row: float
    count: int

    def seconds(self, grid: Grid, rows: int, count: int) -> float:
        growth = grid.seconds(rows, count) / grid.seconds(rows, self.count)
        return (self.fixed + self.per_row * rows) * growth


def race_within(
    cache: PredictionCache, folds: NestedFolds, deadline: float
) -> tuple[Shortlists, list[Grid], list[Message]]:
    """Races grid by grid while there is time. Also gives the grids left out, and what to tell the user."""
    time_is_up = deadline - REPORT_SECONDS - REPORT_SECONDS_A_ROW * len(cache.data)
    baseline, first, *others = _by_promise(list(cache.grids))
    # With no model at all there would be no answer, so the first runs in any case.
    count, refit = _affordable_points(cache, folds, first, time_is_up)
    limits = {baseline: 1, first: count or _fewest_points(first)}
    shortlists = race(cache, folds, limits)
    time_is_up -= refit
    left_out = []
    for grid in others:
        count, refit = _affordable_points(cache, folds, grid, time_is_up)
        try:
            if not count:
                raise OutOfTime
            shortlists = race(cache, folds, {grid: count}, shortlists, time_is_up - refit)
        except OutOfTime:
            left_out.append(grid)
        else:
            limits[grid] = count
            time_is_up -= refit
    notes = []
    if left_out:
        notes.append(say("select.budget-left-out", models=[grid.label for grid in left_out]))
    if cut := [grid.label for grid, count in limits.items() if count < len(grid.points)]:
        notes.append(say("select.budget-cut", models=cut))
    if cache.context.clock() > deadline:
        notes.append(say("select.budget-too-small"))
    return shortlists, left_out, notes


def _by_promise(grids: list[Grid]) -> list[Grid]:
    """The baseline; the user's first model, or else the cheapest; then the likeliest winners."""
    baseline, *models = grids
    supplied = [grid for grid in models if grid.family.is_supplied]
    first = supplied[0] if supplied else min(models, key=lambda grid: grid.fit_time.per_row)
    models.remove(first)
    return [baseline, first, *sorted(models, key=lambda grid: -grid.family.promise)]


def _fewest_points(grid: Grid) -> int:
    return min(grid.fewest_points or grid.start, grid.start)


def _affordable_points(
    cache: PredictionCache, folds: NestedFolds, grid: Grid, deadline: float
) -> tuple[int, float]:
    """How many points there is time for, and how long their refit would take."""
    pace = _pilot(cache, grid, deadline)
    if pace is None:
        return 0, 0.0
    fits = {fold.fit for validation in folds.validations() for fold in validation.folds}
    fits |= {outer.scored.fit for outer in folds.outer}
    # A few fits cannot keep many workers busy.
    workers = max(1.0, BUSY_SHARE * min(cache.context.jobs, len(folds.final.folds)))
    for count in range(len(grid.points), pace.count - 1, -1):
        searching = sum(
            pace.seconds(grid, len(fit.train), count) * (len(fit.train) if fit.one_by_one else 1)
            for fit in fits
        )
        refit = REFIT_FACTOR * pace.seconds(grid, len(cache.data), count)
        if cache.context.clock() + searching / workers + refit <= deadline:
            return count, refit
    return 0, 0.0


def _pilot(cache: PredictionCache, grid: Grid, deadline: float) -> _Pace | None:
    """Times the grid on ever more rows. Only the clock is read; the predictions are thrown away."""
    count, rows = _fewest_points(grid), np.random.default_rng(0).permutation(len(cache.data))
    most = max(len(rows) // PILOT_GROWTH, min(FIRST_PILOT_ROWS, len(rows)))
    size, timings = min(FIRST_PILOT_ROWS, most), [(0, 0.0)]
    while size <= most and (left := deadline - cache.context.clock()) > 0:
        fit, started = Fit(rows[:size]), cache.context.clock()
        fit.predicting(rows[: size // 2])
        PredictionCache(cache.data, [grid], Context(clock=cache.context.clock)).compute({(fit, grid): count})
        timings.append((size, cache.context.clock() - started))
        if timings[-1][1] >= PILOT_SHARE * left:
            break
        size *= PILOT_GROWTH
    if len(timings) < 2:
        return None
    (fewer, quicker), (more, slower) = timings[-2:]
    per_row = max((slower - quicker) / (more - fewer), slower / more / 2)
    return _Pace(max(slower - per_row * more, 0.0), per_row, count)
