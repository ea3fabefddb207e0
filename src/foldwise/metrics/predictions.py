"""What a metric takes, and what it gives back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from foldwise.metrics.formulas import effective_rows, mean
from foldwise.metrics.task import Task


def json_number(value: float | None) -> float | None:
    """Strict JSON has no NaN and no infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval, in the metric's own units. NaN where undefined."""

    value: float
    low: float
    high: float

    def to_dict(self) -> dict[str, float | None]:
        return {
            "value": json_number(self.value),
            "low": json_number(self.low),
            "high": json_number(self.high),
        }


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each (repeat, row). Classes are integer codes; `n_classes` is 0 for regression."""

    truth: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray | None = None  # (entries, n_classes)
    n_classes: int = 0
    positive: int | None = None  # With two classes; the second if not given.
    folds: np.ndarray | None = None  # Each split has its own number, across repeats too.
    units: np.ndarray | None = None  # What is independent: a group, a set of copies, or a repeated row.
    ordered: bool = False  # The entries are in time order.
    widened: bool = False  # The folds share training rows.
    weights: np.ndarray | None = None  # How much each entry counts. All are above 0.

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def task(self) -> Task:
        return Task.of(range(self.n_classes))

    @property
    def repeats(self) -> float:
        """How many entries each row has: a unit lies in one fold of each repeat."""
        if self.units is None or self.folds is None or self.ordered:
            return 1.0
        return np.unique([self.units, self.folds], axis=1).shape[1] / len(np.unique(self.units))

    @property
    def shares(self) -> np.ndarray:
        """Each entry's share of all the weight."""
        if self.weights is None:
            return np.full(len(self), 1 / max(len(self), 1))
        return self.weights / self.weights.sum()

    @property
    def effective_entries(self) -> float:
        return len(self) if self.weights is None else effective_rows(self.weights)

    def mean(self, values: np.ndarray) -> float:
        return float(mean(values, self.weights)) if len(self) else math.nan

    def take(self, entries: np.ndarray) -> "Predictions":
        names = ("truth", "predicted", "proba", "folds", "units", "weights")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return replace(self, **{name: values[entries] for name, values in given.items()})

    @property
    def judged_classes(self) -> list[int]:
        """The classes that a per-class metric is averaged over."""
        if self.n_classes == 2:
            return [1 if self.positive is None else self.positive]
        return list(range(self.n_classes))
