"""Which columns of new rows differ from the training table's, and how much that moves the predictions.

Each comparison is of one share of the rows, such as those above a cut or those with one label, by Fisher's
exact test. The chance of a false alarm is divided among the columns, and in a column among its comparisons.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from foldwise.in_use.monitoring.summaries import Histogram, LevelCounts, Summary, WordCounts, as_numbers
from foldwise.in_use.typical_rows import from_seconds
from foldwise.models.privacy import POOLED
from foldwise.program.delivered import DeliveredModel

FALSE_ALARMS = 0.015  # The promises have the rest of 5%.
# With very many rows every trifle is significant. A share must also move this far: in points, and in
# Cohen's h, which asks more of a share near a half (5 points) than of one near 0.
LEAST_GAP, LEAST_ARC = 0.02, 0.1
MOST_ROWS_PREDICTED = 500

Test = Literal["above", "below", "between", "level", "unseen", "word", "blank"]


@dataclass(frozen=True)
class Share:
    """A set of rows, and how many of the training rows and of the new ones are in it."""

    test: Test
    detail: tuple[float | str, ...]  # Its edges, its level or its word.
    before: int
    now: int


@dataclass(frozen=True)
class Drift:
    summary: Summary
    rows: int
    counts: np.ndarray  # Of the new rows, in the summary's bins.
    clearest: Share
    median: float  # Of the new cells, where they are numbers.
    # How far a prediction is, on average, from where it would be had this column stayed as it was.
    harm: float


def find_drift(
    model: DeliveredModel, summaries: Sequence[Summary], typical: pd.DataFrame, frame: pd.DataFrame
) -> list[Drift]:
    """The most harmful first."""
    sample = frame.take(np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS_PREDICTED])
    outputs, found = model.outputs(sample), []
    for summary in summaries:
        cells = frame[summary.column]
        rows, counts = summary.count(cells)
        shares = list(_shares(summary, counts, cells, model.schema[summary.column].levels))
        level = FALSE_ALARMS / len(summaries) / max(len(shares), _rivals(summary, model))
        if clearest := _clearest(shares, summary, rows, level):
            values = as_numbers(cells.dropna()) if isinstance(summary, Histogram) else ()
            median = float(np.median(values)) if len(values) else np.nan
            harm = _harm(model, summary, typical, sample, outputs)
            found.append(Drift(summary, rows, counts, clearest, median, harm))
    return sorted(found, key=lambda drift: -drift.harm)


def _shares(summary: Summary, now: np.ndarray, cells: pd.Series, known: Sequence[str]) -> Iterator[Share]:
    before = np.array(summary.counts)
    yield Share("blank", (), before[-1], now[-1])
    if isinstance(summary, Histogram):
        for cut, edge in enumerate(summary.edges, 1):
            yield Share("below", (edge,), before[:cut].sum(), now[:cut].sum())
            yield Share("above", (edge,), before[cut:-1].sum(), now[cut:-1].sum())
        for place in range(1, len(summary.edges)):
            yield Share("between", summary.edges[place - 1 : place + 1], before[place], now[place])
    elif isinstance(summary, LevelCounts):
        for place, level in enumerate(summary.levels):
            yield Share("level", (level,), before[place], now[place])
        yield Share("unseen", (), summary.lone, int((cells.notna() & ~cells.isin(known)).sum()))
    elif isinstance(summary, WordCounts):
        for place, word in enumerate(summary.words):
            yield Share("word", (word,), before[place], now[place])


def _rivals(summary: Summary, model: DeliveredModel) -> int:
    """The commonest levels or words are partly so by luck. Counting all that might have been pays for it."""
    return summary.rivals if isinstance(summary, WordCounts) else len(model.schema[summary.column].levels)


def _clearest(shares: list[Share], summary: Summary, rows: int, level: float) -> Share | None:
    counts = np.array([(share.before, share.now) for share in shares])
    before, now = counts.T / np.array([[summary.rows], [rows]])
    # A column with a trend has next to no independent rows. Yet the model has seen nothing like these.
    is_foreign = (before == 0) & (now > 0.5)
    clustering = np.where(is_foreign, 1.0, summary.clustering)
    old_rows, new_rows = (np.maximum(np.rint(total / clustering), 1) for total in (summary.rows, rows))
    old, new = np.rint(before * old_rows), np.rint(now * new_rows)
    draws = hypergeom(old_rows + new_rows, old + new, new_rows)
    # A fall on one side of a cut is a rise on the other, or in the blanks. Fewer unseen levels do no harm.
    may_fall = np.array([share.test not in ("above", "below", "unseen") for share in shares])
    is_clear = np.where(now > before, draws.sf(new - 1), np.where(may_fall, draws.cdf(new), 1.0)) < level / 2
    arcs = 2 * np.abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(before)))
    gaps = np.abs(now - before) * (is_clear & (arcs >= LEAST_ARC))
    if gaps.max() < LEAST_GAP:
        return None
    # Where a level gives way to unseen labels or to blanks, they are the news.
    is_news = np.array([share.test in ("blank", "unseen") for share in shares])
    return shares[int(np.argmax(gaps * (1 + is_news)))]


def _harm(
    model: DeliveredModel, summary: Summary, typical: pd.DataFrame, sample: pd.DataFrame, outputs: np.ndarray
) -> float:
    """For classes, in the probability that changes hands."""
    cells = sample[summary.column]
    restored = sample.copy(deep=False)
    if isinstance(summary, Histogram):
        restored[summary.column] = _restored_numbers(summary, cells)
    elif isinstance(summary, LevelCounts):
        restored[summary.column] = _restored_levels(summary, cells)
    else:
        restored[summary.column] = typical[summary.column].array.take(np.arange(len(sample)) % len(typical))
    moves = model.outputs(restored) - outputs
    if isinstance(summary, WordCounts):  # No text can be moved just a little, so only the mean move counts.
        moves = moves.mean(axis=0, keepdims=True)
    return float(model.task.distances(moves).mean())


def _dealt(counts: Sequence[int], rows: int) -> np.ndarray:
    """A bin for each of so many rows, in order, in the shares that these counts have."""
    return np.cumsum(counts).searchsorted((np.arange(rows) + 0.5) / max(rows, 1) * sum(counts))


def _with_fewest_moves(bins: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """The rows, which are in random order, with those that a bin has too many of moved to where they lack."""
    wanted = np.bincount(_dealt(counts, len(bins)), minlength=len(counts))
    is_spare = pd.Series(bins).groupby(bins).cumcount().to_numpy() >= wanted[bins]
    lacking = np.maximum(wanted - np.bincount(bins, minlength=len(counts)), 0)
    moved = bins.copy()
    moved[is_spare] = np.repeat(np.arange(len(counts)), lacking)
    return moved


def _restored_levels(summary: LevelCounts, cells: pd.Series) -> pd.Categorical:
    bins = summary.bins(cells)
    moved = _with_fewest_moves(bins, summary.counts)
    labels = np.array([*summary.levels, POOLED, None], dtype=object)
    return pd.Categorical(np.where(moved == bins, cells.to_numpy(object), labels[moved]))


def _restored_numbers(summary: Histogram, cells: pd.Series) -> np.ndarray:
    """Each cell at the training table's value of the same rank."""
    values, bins, blank = as_numbers(cells), summary.bins(cells), len(summary.counts) - 1
    filled_and_blank = sum(summary.counts[:blank]), summary.counts[blank]
    filled = np.flatnonzero(_with_fewest_moves((bins == blank).astype(int), filled_and_blank) == 0)
    ranks = pd.Series(values[filled]).rank(pct=True).to_numpy()
    ranks = np.where(np.isnan(ranks), np.random.default_rng(0).random(len(ranks)), ranks)
    moved = np.full(len(cells), blank)
    moved[filled[np.argsort(ranks, kind="stable")]] = _dealt(summary.counts[:blank], len(filled))
    restored = np.where(moved == bins, values, np.array([*summary.means[:blank], np.nan])[moved])
    return from_seconds(restored) if cells.dtype.kind == "M" else restored
