"""Fits the search into a time limit by trying less. Every jury sees the same lines, so it stays nested."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from foldwise.selection.lines import Line
from foldwise.selection.nesting import Nest
from foldwise.selection.screening import Reaches, search
from foldwise.selection.splits import Split
from foldwise.selection.trials import OutOfTime, Running, Trials

FIRST_PILOT_ROWS = 500
PILOT_GROWTH = 4
PILOT_SHARE = 0.02  # Of the time left: a pilot that takes this long is not followed by a larger one.
LEAST_BOOSTING_POINTS = 4
REFIT_FACTOR = 1.6  # The refit on all rows, then its predictions and its storing.
REPORT_SECONDS, REPORT_SECONDS_A_ROW = 0.4, 4e-6
# Those that most often win come first.
PRIORITIES = ("own", "boosting", "forest", "linear", "descent", "kernel", "knn")


@dataclass(frozen=True)
class _Pace:
    """Seconds for one fit of a line's first `reach` points, as a straight line in its rows."""

    fixed: float
    per_row: float
    reach: int

    def seconds(self, line: Line, rows: int, reach: int) -> float:
        growth = line.effort(rows, reach) / line.effort(rows, self.reach)
        return (self.fixed + self.per_row * rows) * growth


def search_within(trials: Trials, reaches: Reaches, deadline: float) -> list[Line]:
    """Searches line by line while there is time. Returns those left out; cuts others in `trials.lines`."""
    deadline -= REPORT_SECONDS + REPORT_SECONDS_A_ROW * len(trials.data)
    first, *others = _by_priority(trials.lines)
    reach, refit = _affordable_reach(trials, trials.lines[first], deadline)
    # With no model at all there would be no answer, so this one runs in any case.
    trials.lines[first] = trials.lines[first].cut(reach or _least_reach(trials.lines[first]))
    search(trials, [0, first], reaches)
    deadline -= refit
    left_out = []
    for index in others:
        line = trials.lines[index]
        reach, refit = _affordable_reach(trials, line, deadline)
        if reach:
            trials.lines[index] = line.cut(reach)
        if reach and _search_until(trials, index, reaches, deadline - refit):
            deadline -= refit
        else:
            trials.lines[index] = line
            left_out.append(line)
    return left_out


def _least_reach(line: Line) -> int:
    """Fewer points than this would save nothing, or not be worth trying."""
    return (
        1
        if line.is_own
        else min(LEAST_BOOSTING_POINTS, line.reach)
        if line.family == "boosting"
        else line.reach
    )


def _by_priority(lines: list[Line]) -> list[int]:
    models = [index for index, line in enumerate(lines) if not line.learner.is_constant]
    first = models[0] if lines[models[0]].is_own else min(models, key=lambda i: lines[i].cost.per_row)
    others = [index for index in models if index != first]
    return [first, *sorted(others, key=lambda index: PRIORITIES.index(lines[index].family))]


def _workers(trials: Trials) -> float:
    """A few fits cannot keep many workers busy."""
    return max(1.0, 0.8 * min(trials.running.jobs, len(trials.nest.final.parts)))


def _affordable_reach(trials: Trials, line: Line, deadline: float) -> tuple[int, float]:
    """How many points there is time for, and how long their refit would take."""
    pace = _pilot(trials, line, deadline)
    if pace is None:
        return 0, 0.0
    for reach in range(len(line.points), pace.reach - 1, -1):
        searching = sum(
            pace.seconds(line, len(fit.train), reach) * (len(fit.train) if fit.one_by_one else 1)
            for fit in trials.nest.fits
        )
        refit = REFIT_FACTOR * pace.seconds(line, len(trials.data), reach)
        if time.monotonic() + searching / _workers(trials) + refit <= deadline:
            return reach, refit
    return 0, 0.0


def _pilot(trials: Trials, line: Line, deadline: float) -> _Pace | None:
    """Times the line on ever more rows. Only the clock is read; the predictions are thrown away."""
    reach = _least_reach(line)
    rows = np.random.default_rng(0).permutation(len(trials.data))
    most = max(len(rows) // PILOT_GROWTH, min(FIRST_PILOT_ROWS, len(rows)))
    size, timings = min(FIRST_PILOT_ROWS, most), [(0, 0.0)]
    while size <= most and (left := deadline - time.monotonic()) > 0:
        nest = Nest()
        nest.add(Split(rows[:size], rows[: size // 2]))
        started = time.monotonic()
        Trials(trials.data, nest, [line], trials.seed, Running()).run({(0, 0): reach})
        timings.append((size, time.monotonic() - started))
        size = size * PILOT_GROWTH if timings[-1][1] < PILOT_SHARE * left else most + 1
    if len(timings) < 2:
        return None
    (fewer, quicker), (more, slower) = timings[-2:]
    per_row = max((slower - quicker) / (more - fewer), slower / more / 2)
    return _Pace(max(slower - per_row * more, 0.0), per_row, reach)


def _search_until(trials: Trials, line: int, reaches: Reaches, deadline: float) -> bool:
    """False, with every jury as it was, if the line turns out too slow after all."""
    running, trials.running = trials.running, replace(trials.running, deadline=deadline)
    finished = False
    with suppress(OutOfTime):
        search(trials, [line], reaches)
        finished = True
    trials.running = running
    if not finished:
        for reach in reaches.values():
            reach.pop(line, None)
    return finished
