"""Whether a target is a quantity or classes, where the user has not said."""

import numpy as np
import pandas as pd

from foldwise.messages import Message, say
from foldwise.metrics.task import TaskName

MOST_WHOLE_NUMBER_CLASSES = 10
LEAST_COUNT_VALUES = 4
THIN_TAIL = 0.25  # Of the commonest value's rows.
MOST_CHANCE_RISE = 2.0


def default_task(labels: np.ndarray, name: str) -> tuple[TaskName, Message]:
    if labels.dtype.kind not in "iuf":
        return "classification", say("target.task-text", name=name)
    values = pd.unique(labels)
    if (values != np.round(values)).any():
        return "regression", say("target.task-fractions", name=name)
    if len(values) <= MOST_WHOLE_NUMBER_CLASSES:
        code = "target.maybe-counts" if _tails_off(labels) else "target.task-few-numbers"
        return "classification", say(code, name=name, values=len(values))
    return "regression", say("target.task-many-numbers", name=name, values=len(values))


def _tails_off(numbers: np.ndarray) -> bool:
    """Whether the values grow rarer away from the commonest, as counts and ratings do and codes need not."""
    values, rows = np.unique(numbers, return_counts=True)
    if len(rows) < LEAST_COUNT_VALUES or min(rows[0], rows[-1]) > THIN_TAIL * rows.max():
        return False
    # Larger counts are often recorded in bands (0, 1, 2, 3, 7, 12), and a wide band holds more rows.
    widths = np.gradient(values.astype(float))
    return _has_one_peak(rows) or _has_one_peak(rows * widths.min() / widths)


def _has_one_peak(rows: np.ndarray) -> bool:
    peak = int(rows.argmax())
    # On the square root, a count's standard error is a half whatever its size.
    rises = np.concatenate([np.diff(np.sqrt(side)) for side in (rows[peak:], rows[peak::-1])])
    return bool(rises.max() <= MOST_CHANCE_RISE)


def holds_classes(labels: np.ndarray, task: str | None) -> bool:
    return (task or default_task(labels, "")[0]) == "classification" and len(labels) > 0
