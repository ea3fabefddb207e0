"""What is independent among some entries, and how much each counts. Every claim counts by this."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from foldwise.metrics.formulas import Weights, effective_rows

UPPER_QUANTILE = 0.975
# Time order: few long blocks keep slow drifts inside one block, and Student's t pays for their fewness.
LEAST_BLOCKS = 5
MOST_BLOCKS = 20
LEAST_TAIL_FREEDOM = 2.0


@dataclass(frozen=True)
class Spread:
    """How much a score varies from one sample of units to another."""

    error: float  # The standard error; NaN with a single unit.
    row_error: float  # What it would be if the rows were independent.
    effective: float  # The effective number of units, which in time order may be blocks.
    kurtosis: float  # Of the units' influences.
    count: float  # Of the units.
    # The excess kurtosis of the score itself: near 0 for a bell curve, near 1 if one row or unit makes it.
    heaviness: float
    is_clustered: bool

    @property
    def freedom(self) -> float:
        """The degrees of freedom. NaN with fewer than two units in effect, which give no interval."""
        return self.effective - 1 if round(self.effective, 6) >= 2 else math.nan

    @property
    def tail_freedom(self) -> float:
        """Fewer, where a few units make most of the variance."""
        by_tails = 2 * self.count / (self.kurtosis - 1) if self.kurtosis > 1 else math.inf
        return float(np.minimum(max(by_tails, LEAST_TAIL_FREEDOM), self.freedom))

    def reach(self, quantile: float = UPPER_QUANTILE) -> float:
        """Half of Student's interval."""
        return float(stdtrit(self.tail_freedom, quantile)) * self.error


@dataclass(frozen=True, eq=False)
class Units:
    """A unit is a row, or the entries that share a number in `groups`: a group, copies, or a repeated row."""

    entries: int
    groups: np.ndarray | None = None
    weights: Weights = None  # Of the entries.
    folds: np.ndarray | None = None  # A unit lies in one fold of each repeat.
    ordered: bool = False  # The entries are in time order, so neighbours may depend on each other too.

    @cached_property
    def shares(self) -> np.ndarray:
        """Each entry's share of all the weight."""
        if self.weights is None:
            return np.full(self.entries, 1 / max(self.entries, 1))
        return self.weights / self.weights.sum()

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each entry's unit, from 0."""
        return np.arange(self.entries) if self.groups is None else _numbered(self.groups)

    @property
    def count(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    @cached_property
    def effective(self) -> float:
        """How many equally weighted units would give as sure a mean: (Σw)² / Σw²."""
        return effective_rows(self.totals(self.shares))

    @cached_property
    def repeats(self) -> float:
        """How many entries each row has."""
        return 1.0 if self._clusters is None else float(self._clusters.max() + 1) / self.count

    @property
    def rows(self) -> float:
        return self.entries / self.repeats

    @property
    def effective_rows(self) -> float:
        """The effective number if groups did not matter. What one row can change is a share of this."""
        return self.rows if self.weights is None else effective_rows(self.shares) / self.repeats

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sum of the entries' values for each unit."""
        return values if self.groups is None else np.bincount(self.numbers, values)

    def spread_of_mean(self, values: np.ndarray) -> Spread:
        """Of the weighted mean of a value for each entry."""
        return self.spread((values - self.shares @ values) * self.shares)

    def spread(self, influence: np.ndarray) -> Spread:
        """Of a score with these influences. In time order, the most cautious of rows, blocks and groups."""
        if not self.ordered:
            return self._spread(influence)
        ways = [None, _blocks(self.entries)] + ([] if self.groups is None else [self.groups])
        spreads = [replace(self, groups=groups, folds=None)._spread(influence) for groups in ways]
        return max(spreads, key=lambda found: np.nan_to_num(found.reach(), nan=-1.0))

    @cached_property
    def _clusters(self) -> np.ndarray | None:
        """Each unit once for each repeat. Averaging its repeats first would hide how much models vary."""
        if self.groups is None or not self.entries:
            return None
        if self.folds is None or self.ordered:
            return self.numbers
        return _numbered(self.numbers * (int(self.folds.max()) + 1) + self.folds)

    def _spread(self, influence: np.ndarray) -> Spread:
        scale = float(np.abs(influence).max()) or 1.0  # Fourth powers overflow early.
        by_row = sums = influence / scale
        shares = self.shares
        if self._clusters is not None:
            sums, shares = np.bincount(self._clusters, by_row), np.bincount(self._clusters, shares)
        squares = np.square(sums) / _variance_left(shares * self.repeats, self.repeats)
        kurtosis, row_kurtosis = _kurtosis(squares), _kurtosis(np.square(by_row))
        return Spread(
            error=scale * math.sqrt(self.repeats * squares.sum()) if self.count > 1 else math.nan,
            row_error=scale * math.sqrt(self.repeats * float(by_row @ by_row)),
            effective=self.effective,
            kurtosis=kurtosis,
            count=self.count,
            heaviness=max((kurtosis - 3) / self.count, (row_kurtosis - 3) / self.rows, 0.0),
            is_clustered=len(sums) < self.entries,
        )


def _variance_left(shares: np.ndarray, repeats: float) -> np.ndarray:
    """The share of each unit's variance that shows in its distance from the mean, which it pulls along.

    With equal units this is Bessel's 1 - 1/n. It is NaN for a unit that has all the weight.
    """
    left = 1 - 2 * shares + float(shares @ shares) / repeats
    return np.where(left > 0, left, np.nan)


def _kurtosis(squares: np.ndarray) -> float:
    total = float(squares.sum())
    return len(squares) * float(squares @ squares) / total**2 if total**2 > 0 else 1.0


def _blocks(entries: int) -> np.ndarray:
    count = min(max(round(entries ** (1 / 3)), LEAST_BLOCKS), MOST_BLOCKS, entries)
    return np.arange(entries) * count // entries


def _numbered(ids: np.ndarray) -> np.ndarray:
    """The same partition, numbered from 0 without gaps."""
    if len(ids) and ids.dtype.kind in "iu" and 0 <= ids.min() <= ids.max() < 16 * len(ids):  # Needs no sort.
        return (np.cumsum(np.bincount(ids) > 0) - 1)[ids]
    return np.unique(ids, return_inverse=True)[1]
