"""A table's rows as points: numbers on one scale, categories as flags, and blank cells filled in."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from foldwise.clustering.chance import stream
from foldwise.clustering.cloud import Cloud
from foldwise.clustering.relevance import informative
from foldwise.clustering.rules import in_chunks
from foldwise.models.columns import DATE_PARTS, Levels, level_codes, raw_numbers, repeated_levels

MOST_DIMENSIONS = 30
MOST_LEVELS = 12
# The distance between two levels of a category: the usual one between two values of a number.
LEVEL_STEP = np.sqrt(2)
# A column is long-tailed if its top twentieth lies this many times farther from the median than its bottom.
LONG_TAIL = 4.0
IN_STEP = 0.75
MOST_ROUNDED = 1000
MOST_DONORS = 500
MOST_DONOR_CELLS = 200_000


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
        scales = np.maximum(values.std(axis=0).filled(0), steps_of(values.filled(np.nan)) / LEVEL_STEP)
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


def steps_of(values: np.ndarray) -> np.ndarray:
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
        return np.concatenate([self._features(frame.iloc[rows]) @ self.projection for rows in chunks])

    def _features(self, frame: pd.DataFrame) -> np.ndarray:
        values = self.scales.apply(numbers_and_days(frame, self.numbers, self.dates))
        flags = [levels.transform(frame) * _flag_height(levels) for levels in self.levels]
        return np.hstack([_filled(values, self.donors), *flags])


def numbers_and_days(frame: pd.DataFrame, numbers: tuple[str, ...], dates: tuple[str, ...]) -> np.ndarray:
    raw = raw_numbers(frame, numbers, dates)
    return np.hstack([raw[:, : len(numbers)], raw[:, len(numbers) :: len(DATE_PARTS)]])


def _flag_height(levels: Levels) -> float:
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


@dataclass(frozen=True)
class Layout:
    """`unrelated` columns were left out as noise. If all are like that, none is, and `related` is false."""

    space: TableSpace
    cloud: Cloud
    unrelated: tuple[str, ...]
    related: bool


def lay_out(frame: pd.DataFrame, seed: int) -> Layout:
    """Fits the space to these rows. It has no columns if nothing varies."""
    numbers, dates, categories = (
        tuple(frame.select_dtypes(kind).columns) for kind in ("number", "datetime", "category")
    )
    raw = numbers_and_days(frame, numbers, dates)
    scales = Scales.fit(raw)
    values = scales.apply(raw)
    steps = steps_of(values)
    codes = [level_codes(frame[name], repeated_levels(frame[name])) for name in categories]
    table = np.column_stack([values, *(np.where(code < 0, code.max() + 1, code) for code in codes)])
    names = np.array([*numbers, *dates, *categories], dtype=object)
    varies = np.fmax.reduce(table, axis=0) > np.fmin.reduce(table, axis=0)
    used = varies.copy()
    if varies.any():
        is_category = np.arange(len(names)) >= len(steps)
        all_steps = np.pad(steps, (0, len(categories)))
        used[varies] = informative(table[:, varies], is_category[varies], all_steps[varies], seed)
    related = bool(used.any())
    used = used if related else varies
    kept, kept_numbers = set(names[used]), used[: len(steps)]
    space = TableSpace(
        numbers=tuple(name for name in numbers if name in kept),
        dates=tuple(name for name in dates if name in kept),
        scales=scales.take(kept_numbers),
        donors=_donors(values[:, kept_numbers], seed),
        levels=tuple(Levels.fit(frame, name, MOST_LEVELS)[0] for name in categories if name in kept),
        projection=np.zeros((0, 0)),
    )
    features = space._features(frame)
    space = replace(space, projection=_projection(features))
    cloud = Cloud(features @ space.projection, *_grain(space, steps[kept_numbers], features))
    return Layout(space, cloud, tuple(names[varies & ~used]), related)


def _donors(values: np.ndarray, seed: int) -> np.ndarray:
    """The fullest rows. A blank of their own is filled from the most alike row that has the column."""
    count = np.clip(MOST_DONOR_CELLS // max(1, values.shape[1]), 20, MOST_DONORS)
    known = ~np.isnan(values)
    order = np.argsort(stream("donors", seed).random(len(values)) - known.sum(axis=1))[:count]
    donors, has, zeroed = values[order], known[order].astype(float), np.nan_to_num(values)
    if has.all():
        return donors
    squares = zeroed[order] ** 2 @ known.T + has @ (zeroed**2).T - 2 * zeroed[order] @ zeroed.T
    # A column that the other row lacks counts as far apart as two rows at random are.
    apart = squares + 2 * has @ ~known.T
    for column in np.flatnonzero(~has.all(axis=0)):
        blank, lenders = np.flatnonzero(has[:, column] == 0), np.flatnonzero(known[:, column])
        donors[blank, column] = values[lenders[apart[np.ix_(blank, lenders)].argmin(axis=1)], column]
    return donors


def _projection(features: np.ndarray) -> np.ndarray:
    """The leading principal axes, where there are many columns."""
    if features.shape[1] <= MOST_DIMENSIONS:
        return np.eye(features.shape[1])
    axes = randomized_svd(features - features.mean(axis=0), MOST_DIMENSIONS, random_state=0)[2]
    return np.ascontiguousarray(axes.T)


def _grain(
    space: TableSpace, number_steps: np.ndarray, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cloud's `steps` and `blur`. An even spread over a step has a twelfth of its square as variance."""
    start = len(number_steps)
    steps = [(space.projection[:start] * number_steps[:, None])[number_steps > 0]]
    blur = steps[0].T @ steps[0] / 12
    # Two rounded measures of one thing step together, so the diagonal between values is no gap either.
    values = features[:, :start][:, number_steps > 0]
    rounded = np.flatnonzero([len(np.unique(column)) > 2 for column in values.T])[:MOST_ROUNDED]
    if len(rounded) > 1:
        correlations = np.corrcoef(values[:, rounded].T)
        steps.append(np.sign(correlations) * (np.abs(correlations) > IN_STEP) @ steps[0][rounded])
    for levels in space.levels:
        places = space.projection[start : start + len(levels.levels)] * _flag_height(levels)
        start += len(places)
        moves = np.array([a - b for a, b in combinations(places, 2)]) if len(places) > 1 else places
        steps.append(moves)
        blur += moves.T @ moves / (6 * max(len(places), 2))
    return np.concatenate(steps), blur
