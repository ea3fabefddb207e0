"""The training table's columns as counts, which new rows are later compared with."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from foldwise.in_use.typical_rows import as_seconds
from foldwise.metrics import Units
from foldwise.metrics.dependence import design_effect
from foldwise.models.encoders.categories import level_codes, repeated_levels
from foldwise.models.privacy import LEAST_ROWS, rounded, rounded_outward
from foldwise.program.terms import terms_of
from foldwise.table import Kind

MOST_BINS, LEAST_ROWS_A_BIN = 20, 10
MOST_LEVELS = 30
MOST_WORDS, LEAST_TEXTS_WITH_A_WORD = 30, 10
MOST_TEXTS_READ, MOST_CHARACTERS_READ = 1000, 1000


@dataclass(frozen=True)
class Summary(ABC):
    kind: ClassVar[str]
    column: str
    rows: int
    counts: tuple[int, ...]  # The last is of the blank cells.
    # How many rows say as much as one independent row: more than 1 where groups or neighbours are alike.
    clustering: float

    @abstractmethod
    def count(self, cells: pd.Series) -> tuple[int, np.ndarray]:
        """The same `rows` and `counts`, of other cells."""


@dataclass(frozen=True)
class Histogram(Summary):
    """Of numbers, or of dates as seconds. The first bin and the last lie outside the training range."""

    kind: ClassVar[str] = "histogram"
    edges: tuple[float, ...]  # A bin holds its lower edge.
    means: tuple[float, ...]  # Of each bin.
    median: float

    @classmethod
    def of(cls, cells: pd.Series, units: Units) -> Self:
        values = as_numbers(cells)
        present = np.sort(values[~np.isnan(values)])
        edges = _edges(present)
        bins = _bins(values, edges)
        counts = np.bincount(bins, minlength=len(edges) + 2)
        means = np.bincount(bins, values / counts[bins], minlength=len(counts))
        lower, median, upper = np.quantile(present, (0.25, 0.5, 0.75)) if len(present) else [np.nan] * 3
        means = np.where(counts < LEAST_ROWS, rounded(means, upper - lower), means)
        return cls(
            str(cells.name),
            len(cells),
            tuple(counts.tolist()),
            _clustering([bins, np.isnan(values)], units),
            tuple(edges.tolist()),
            tuple(means.tolist()),
            float(rounded(median, upper - lower)),
        )

    def bins(self, cells: pd.Series) -> np.ndarray:
        return _bins(as_numbers(cells), np.array(self.edges))

    def count(self, cells: pd.Series) -> tuple[int, np.ndarray]:
        return len(cells), np.bincount(self.bins(cells), minlength=len(self.counts))


@dataclass(frozen=True)
class LevelCounts(Summary):
    """Of the commonest levels, and then of all others together."""

    kind: ClassVar[str] = "levels"
    levels: tuple[str, ...]
    # The rows whose level would be unknown without their group. About as many new ones' will be unknown.
    lone: int

    @classmethod
    def of(cls, cells: pd.Series, units: Units) -> Self:
        levels = tuple(level for level in repeated_levels(cells) if level is not None)[:MOST_LEVELS]
        bins, codes = _level_bins(cells, levels), cells.array.codes
        counts = np.bincount(bins, minlength=len(levels) + 2)
        holders = pd.Series(units.numbers)
        with_level = holders.groupby(codes).transform("size").to_numpy()
        in_own_group = holders.groupby([codes, holders]).transform("size").to_numpy()
        is_lone = (with_level - in_own_group < LEAST_ROWS) & (codes >= 0)
        clustering = _clustering([bins == place for place in range(len(counts))], units)
        return cls(
            str(cells.name), len(cells), tuple(counts.tolist()), clustering, levels, int(is_lone.sum())
        )

    def bins(self, cells: pd.Series) -> np.ndarray:
        return _level_bins(cells, self.levels)

    def count(self, cells: pd.Series) -> tuple[int, np.ndarray]:
        return len(cells), np.bincount(self.bins(cells), minlength=len(self.counts))


@dataclass(frozen=True)
class WordCounts(Summary):
    """Of the texts that hold each of the commonest words."""

    kind: ClassVar[str] = "words"
    words: tuple[str, ...]
    rivals: int  # How many words these were the commonest of.

    @classmethod
    def of(cls, cells: pd.Series, units: Units) -> Self:
        texts = _sets_of_words(cells)
        found_in = Counter(word for text in texts for word in sorted(text))
        words = tuple(word for word, n in found_in.most_common(MOST_WORDS) if n >= LEAST_TEXTS_WITH_A_WORD)
        holds = _holds(texts, words)
        sampled = Units(len(texts), units.numbers[_sample(len(cells))], ordered=units.ordered)
        clustering = _clustering(list(holds), sampled)
        rivals = sum(2 * n >= LEAST_TEXTS_WITH_A_WORD for n in found_in.values())
        return cls(str(cells.name), len(texts), tuple(holds.sum(axis=1).tolist()), clustering, words, rivals)

    def count(self, cells: pd.Series) -> tuple[int, np.ndarray]:
        texts = _sets_of_words(cells)
        return len(texts), _holds(texts, self.words).sum(axis=1)


def summarise(cells: pd.Series, kind: Kind, units: Units) -> Summary:
    if kind == "text":
        return WordCounts.of(cells, units)
    return LevelCounts.of(cells, units) if kind == "category" else Histogram.of(cells, units)


def as_numbers(cells: pd.Series) -> np.ndarray:
    return as_seconds(cells) if cells.dtype.kind == "M" else cells.to_numpy(float)


def _edges(ordered: np.ndarray) -> np.ndarray:
    """Between neighbouring values, near even quantiles. A value that fills a bin gets one of its own."""
    if not len(ordered):
        return np.zeros(1)
    distinct, counts = np.unique(ordered, return_counts=True)
    bins = int(np.clip(len(ordered) // LEAST_ROWS_A_BIN, 2, MOST_BINS))
    at = distinct.searchsorted(ordered[np.arange(1, bins) * len(ordered) // bins])
    firsts = np.r_[at, at[counts[at] * bins >= len(ordered)] + 1]
    firsts = np.unique(firsts[(firsts > 0) & (firsts < len(distinct))])
    between = distinct[firsts - 1] / 2 + distinct[firsts] / 2
    low, high = rounded_outward(distinct[0], distinct[-1])
    if low == high:  # One value fills the column, and must fall between the two.
        low, high = rounded(distinct[0], 0, np.floor), rounded(distinct[0], 0, np.ceil)
    return np.r_[low, between, np.nextafter(high, np.inf)]


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), len(edges) + 1, edges.searchsorted(values, side="right"))


def _level_bins(cells: pd.Series, levels: tuple[str, ...]) -> np.ndarray:
    codes = level_codes(cells, levels)
    return np.where(codes >= 0, codes, len(levels) + cells.isna().to_numpy())


def _sample(rows: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_TEXTS_READ])


def _sets_of_words(cells: pd.Series) -> list[set[str]]:
    return [set(terms_of(text[:MOST_CHARACTERS_READ])) for text in cells.take(_sample(len(cells))).fillna("")]


def _holds(texts: list[set[str]], words: tuple[str, ...]) -> np.ndarray:
    """(words and then blank, texts)"""
    return np.array([*([word in text for text in texts] for word in words), [not text for text in texts]])


def _clustering(measures: list[np.ndarray], units: Units) -> float:
    return max(design_effect(measure.astype(float), units) for measure in measures)
