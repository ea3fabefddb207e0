"""What a metric takes, and what it gives back."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.metrics.formulas import mean
from foldwise.metrics.task import Task
from foldwise.metrics.units import Units


def json_number(value: float | None) -> float | None:
    """Strict JSON has no NaN and no infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval, in the metric's own units. NaN where undefined."""

    value: float
    low: float
    high: float

    def within(self, least: float, most: float) -> "Estimate":
        """Cut to what is possible. It holds its own value whatever the rounding, and NaN stays so."""
        low, high = np.clip([self.low, self.high], least, most)
        return Estimate(self.value, float(np.minimum(low, self.value)), float(np.maximum(high, self.value)))

    def joined(self, other: "Estimate") -> "Estimate":
        """Its interval stretched to hold the other's too, if both have one."""
        if math.isnan(self.low + other.low):
            return self
        return Estimate(self.value, min(self.low, other.low), max(self.high, other.high))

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
    groups: np.ndarray | None = None  # One number for a group, a set of copies, or a repeated row.
    ordered: bool = False  # The entries are in time order.
    widened: bool = False  # The folds share training rows.
    weights: np.ndarray | None = None  # How much each entry counts. All are above 0.

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def task(self) -> Task:
        return Task.of(range(self.n_classes))

    @cached_property
    def units(self) -> Units:
        return Units(len(self), self.groups, self.weights, self.folds, self.ordered)

    @property
    def shares(self) -> np.ndarray:
        """Each entry's share of all the weight."""
        return self.units.shares

    def mean(self, values: np.ndarray) -> float:
        return float(mean(values, self.weights)) if len(self) else math.nan

    def take(self, entries: np.ndarray) -> "Predictions":
        names = ("truth", "predicted", "proba", "folds", "groups", "weights")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return replace(self, **{name: values[entries] for name, values in given.items()})

    @property
    def judged_classes(self) -> list[int]:
        """The classes that a per-class metric is averaged over."""
        if self.n_classes == 2:
            return [1 if self.positive is None else self.positive]
        return list(range(self.n_classes))
