"""Puts a log's rows in the order of training, in its own numbering, through resumed and repeated runs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from foldwise.diagnosis.log import Log
from foldwise.diagnosis.names import COUNTERS, EPOCHS, Name
from foldwise.messages import Message, say

# A column that goes back more often than this is no count of steps.
MOST_RESTARTS = 200


@dataclass(frozen=True)
class Timeline:
    """`rows` are the log's rows that count, in order, and `steps` is the step of each."""

    counter: str | None
    rows: np.ndarray
    steps: np.ndarray


def find_epochs(log: Log) -> Name | None:
    return next((name for name in find_counters(log) if name.counter in EPOCHS), None)


def find_counters(log: Log) -> list[Name]:
    """Finest first, and then a first column that counts up."""
    named = [name for name, column in log.columns.items() if name.counter and np.isfinite(column).any()]
    # Weights & Biases' own `_step` counts the calls to `log`, so it is the last resort in an export.
    named.sort(
        key=lambda name: (
            name.text.endswith(" _step"),
            "global" not in name.words,
            COUNTERS.index(name.counter),
        )
    )
    first, column = next(iter(log.columns.items()))
    counts_up = np.isfinite(column).all() and (column % 1 == 0).all() and (np.diff(column) > 0).all()
    return [*named, first] if counts_up and not first.is_curve else named


def find_timeline(log: Log, curves: list[np.ndarray], notes: list[Message]) -> Timeline:
    for counter in find_counters(log):
        steps = log.columns[counter]
        rows = np.isfinite(steps).nonzero()[0]
        covers_curves = all(covers(steps, curve) for curve in curves if _is_logged(curve))
        if not covers_curves or (len(rows) > 1 and not np.ptp(steps[rows])):
            continue
        if all(_are_distinct(steps[rows][~np.isnan(curve[rows])]) for curve in curves):
            rows = rows[steps[rows].argsort(kind="stable")]
        restarts = (np.diff(steps[rows]) < 0).nonzero()[0] + 1
        if len(restarts) <= MOST_RESTARTS and not _restarts_each_epoch(log, counter, rows, restarts):
            return _joined(counter.text, rows, steps, restarts, curves[0], notes)
    notes.append(say("diagnose.counted-from-zero"))
    return Timeline(None, np.arange(len(curves[0])), np.arange(len(curves[0]), dtype=float))


def covers(steps: np.ndarray, curve: np.ndarray) -> bool:
    """Whether most of the curve's values have a step."""
    return bool(np.isfinite(steps[~np.isnan(curve)]).mean() > 0.5)


def _is_logged(curve: np.ndarray) -> bool:
    return not np.isnan(curve).all()


def _are_distinct(steps: np.ndarray) -> bool:
    return len(np.unique(steps)) == len(steps)


def _restarts_each_epoch(log: Log, counter: Name, rows: np.ndarray, restarts: np.ndarray) -> bool:
    epochs = find_epochs(log)
    if epochs is None or epochs == counter or not len(restarts):
        return False
    begins_epoch = np.diff(log.columns[epochs][rows]) > 0
    # Validation may count its own batches, and so start the count again within the epoch.
    return bool(begins_epoch[restarts - 1].all() or len(restarts) >= begins_epoch.sum() > 2)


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
