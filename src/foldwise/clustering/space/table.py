"""A table's rows as points: numbers on one scale, categories as flags, and blank cells filled in."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from foldwise.clustering.assignment import in_chunks
from foldwise.models.encoders.categories import Levels
from foldwise.program.reading import DATE_PARTS, raw_numbers

# The distance between two levels of a category: the usual one between two values of a number.
LEVEL_STEP = np.sqrt(2)
# A column is long-tailed if its top twentieth lies this many times farther from the median than its bottom.
LONG_TAIL = 4.0


@dataclass(frozen=True, eq=False)
class Scales:
    """Bounds each column, so that a stray value cannot set its scale; shortens a long tail; standardises."""

    low: np.ndarray
    high: np.ndarray
    knees: np.ndarray  # As a share of the range, where a long tail's logarithm sets in. 0 for no long tail.
    means: np.ndarray
    scales: np.ndarray

    @classmethod
    def fit(cls, raw: np.ndarray) -> Self:
        low, high, knees = np.array([_bounds(column) for column in raw.T]).reshape(-1, 3).T
        unscaled = cls(low, high, knees, np.zeros(len(low)), np.ones(len(low)))
        values = np.ma.masked_invalid(unscaled.apply(raw))
        # A rare flag would otherwise lie many standard deviations out.
        scales = np.maximum(values.std(axis=0).filled(0), value_steps(values.filled(np.nan)) / LEVEL_STEP)
        return replace(unscaled, means=values.mean(axis=0).filled(0), scales=np.where(scales > 0, scales, 1))

    def apply(self, raw: np.ndarray) -> np.ndarray:
        values = np.clip(raw, self.low, self.high) / 2 - self.low / 2  # Halves cannot overflow.
        values /= np.where(self.high > self.low, self.high / 2 - self.low / 2, 1)
        tailed = self.knees > 0
        values[:, tailed] = np.arcsinh(values[:, tailed] / self.knees[tailed])
        return (values - self.means) / self.scales

    def take(self, columns: np.ndarray) -> Self:
        return type(self)(*(values[columns] for values in vars(self).values()))


def _bounds(column: np.ndarray) -> tuple[float, float, float]:
    """The lowest and highest value that count, and the knee of a long tail."""
    values = np.sort(column[~np.isnan(column)]).tolist()
    if not values:
        return 0.0, 0.0, 0.0
    strays = max(len(values) // 200, int(len(values) >= 10))
    low, high = values[strays], values[-1 - strays]
    reach = high / 2 - low / 2
    if reach <= 2 * np.finfo(float).eps * abs(high):
        return low, low, 0.0
    low, high = max(low - reach, -np.finfo(float).max), min(high + reach, np.finfo(float).max)
    bottom, middle, top = (values[round(share * (len(values) - 1))] for share in (0.05, 0.5, 0.95))
    if values[0] < 0 or top <= 5 * bottom or top - middle <= LONG_TAIL * (middle - bottom):
        return low, high, 0.0
    positive = [value for value in values if value > 0]
    return 0.0, high, max(positive[len(positive) // 4] / high, 1e-12)


def value_steps(values: np.ndarray) -> np.ndarray:
    """For each column, the gap between neighbouring values where they repeat; 0 where they do not."""
    steps = np.zeros(values.shape[1])
    for index, column in enumerate(values.T):
        distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if 1 < len(distinct) < counts.sum():
            gaps = np.diff(distinct)
            nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps)) * (counts > 1)
            steps[index] = np.quantile(np.repeat(nearest, counts), 0.9)
    return steps


@dataclass(frozen=True, eq=False)
class TableSpace:
    """A date counts as a number of days. `donors` are scaled rows that lend their values to blank cells."""

    kind: ClassVar[str] = "table"
    numbers: tuple[str, ...]
    dates: tuple[str, ...]
    scales: Scales
    donors: np.ndarray
    levels: tuple[Levels, ...]
    projection: np.ndarray  # (scaled numbers and then flags, dimensions)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.numbers, *self.dates, *(levels.column for levels in self.levels))

    def place(self, frame: pd.DataFrame) -> np.ndarray:
        chunks = in_chunks(len(frame), len(self.projection))
        return np.concatenate([self.features(frame.iloc[rows]) @ self.projection for rows in chunks])

    def features(self, frame: pd.DataFrame) -> np.ndarray:
        values = self.scales.apply(numbers_and_days(frame, self.numbers, self.dates))
        flags = [levels.steps(frame) * flag_height(levels) for levels in self.levels]
        return np.hstack([_filled(values, self.donors), *flags])


def numbers_and_days(frame: pd.DataFrame, numbers: tuple[str, ...], dates: tuple[str, ...]) -> np.ndarray:
    raw = raw_numbers(frame, numbers, dates)
    return np.hstack([raw[:, : len(numbers)], raw[:, len(numbers) :: len(DATE_PARTS)]])


def flag_height(levels: Levels) -> float:
    return LEVEL_STEP if len(levels.levels) == 1 else LEVEL_STEP / np.sqrt(2)


def _filled(values: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """From the most alike donor. A mean would put the row between the groups, and many would form one."""
    incomplete = np.flatnonzero(np.isnan(values).any(axis=1))
    for chunk in in_chunks(len(incomplete), len(donors)):
        rows = values[incomplete[chunk]]
        known = ~np.isnan(rows)
        apart = known @ (donors**2).T - 2 * np.nan_to_num(rows) @ donors.T
        values[incomplete[chunk]] = np.where(known, rows, donors[apart.round(9).argmin(axis=1)])
    return values
