"""Puts a log's rows in the order of training, in its own numbering, through resumed and repeated runs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from foldwise.diagnosis.logs import Log
from foldwise.diagnosis.names import EPOCHS, STEPS, Name
from foldwise.messages import Message, say

# A column that goes back more often than this is no count of steps.
MOST_RESTARTS = 200


@dataclass(frozen=True)
class Timeline:
    """`rows` are the log's rows that count, in order, and `steps` is the step of each."""

    counter: str | None
    rows: np.ndarray
    steps: np.ndarray


def find_counter(log: Log, counters: tuple[str, ...]) -> str | None:
    found = {Name.of(text).joined: text for text, column in log.columns.items() if np.isfinite(column).any()}
    return next((found[counter] for counter in counters if counter in found), None)


def find_timeline(log: Log, curves: list[np.ndarray], notes: list[Message]) -> Timeline:
    for counter in (find_counter(log, STEPS), find_counter(log, EPOCHS), _first_column_counter(log)):
        if counter is None:
            continue
        steps = log.columns[counter]
        rows = np.isfinite(steps).nonzero()[0]
        covers_curves = all(
            np.isfinite(steps[~np.isnan(curve)]).mean() > 0.5 for curve in curves if _is_logged(curve)
        )
        if not covers_curves or (len(rows) > 1 and not np.ptp(steps[rows])):
            continue
        if all(_are_distinct(steps[rows][~np.isnan(curve[rows])]) for curve in curves):
            rows = rows[steps[rows].argsort(kind="stable")]
        restarts = (np.diff(steps[rows]) < 0).nonzero()[0] + 1
        if len(restarts) <= MOST_RESTARTS and not _restarts_each_epoch(log, counter, rows, restarts):
            return _joined(counter, rows, steps, restarts, curves[0], notes)
    notes.append(say("diagnose.counted-from-zero"))
    return Timeline(None, np.arange(len(curves[0])), np.arange(len(curves[0]), dtype=float))


def _is_logged(curve: np.ndarray) -> bool:
    return not np.isnan(curve).all()


def _are_distinct(steps: np.ndarray) -> bool:
    return len(np.unique(steps)) == len(steps)


def _first_column_counter(log: Log) -> str | None:
    text, column = next(iter(log.columns.items()))
    is_counting = np.isfinite(column).all() and (column % 1 == 0).all() and (np.diff(column) > 0).all()
    return text if is_counting and not Name.of(text).is_curve else None


def _restarts_each_epoch(log: Log, counter: str, rows: np.ndarray, restarts: np.ndarray) -> bool:
    epochs = find_counter(log, EPOCHS)
    if epochs in (None, counter) or not len(restarts):
        return False
    return bool((np.diff(log.columns[str(epochs)][rows])[restarts - 1] > 0).all())


def _joined(
    counter: str,
    rows: np.ndarray,
    steps: np.ndarray,
    restarts: np.ndarray,
    curve: np.ndarray,
    notes: list[Message],
) -> Timeline:
    """Where the count goes back, the run was resumed from a checkpoint, carried on, or started afresh."""
    parts = np.split(rows, restarts)
    kept, numbers, offset = parts[0], steps[parts[0]], 0.0
    told: dict[str, Message] = {}
    for before, part in pairwise(parts):
        first = steps[part[0]]
        if first > steps[rows[0]]:
            told["resumed"] = say("diagnose.resumed", step=whole(first))
            is_earlier = numbers < first + offset
            kept, numbers = kept[is_earlier], numbers[is_earlier]
        elif _carries_on(curve[kept], curve[part]):
            distinct = np.unique(steps[before])
            offset = numbers[-1] + (np.diff(distinct).min() if len(distinct) > 1 else 1) - first
            told["carried"] = say("diagnose.carried-on", old=whole(first), new=whole(first + offset))
        else:
            told = {"afresh": say("diagnose.afresh")}
            kept, numbers, offset = kept[:0], numbers[:0], 0.0
        kept, numbers = np.append(kept, part), np.append(numbers, steps[part] + offset)
    notes += told.values()
    return Timeline(counter, kept, numbers)


def _carries_on(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether the curve takes up nearer to where it left off than to where it began."""
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    if not len(before) or not len(after):
        return True
    return bool(np.isfinite(before[-1]) and abs(after[0] - before[-1]) <= abs(after[0] - before[0]))


def whole(step: float) -> float:
    """A step as the log would write it: 12, not 12.0."""
    return int(step) if float(step).is_integer() and abs(step) < 2**53 else float(step)
