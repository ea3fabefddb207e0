"""Rows that are almost the same, as after adding noise to copies or measuring one thing twice.

A near copy's nearest neighbour is much nearer than its 20th, and a gap parts its copies from other rows.
In few columns that also happens by chance, so the same columns shuffled apart show how often.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from foldwise.checks import probe
from foldwise.checks.cells import as_codes, first_of_each, some_rows
from foldwise.checks.check import Check, passed, skipped, warned
from foldwise.checks.probe import Effect, Rows
from foldwise.checks.rows.copies import equal_rows
from foldwise.checks.rows.neighbours import as_points, nearest, standardised
from foldwise.messages import say

CODE = "near-copies"
LEAST_ROWS = 40
LEAST_COLUMNS = 2
MOST_COLUMNS = 300
MOST_ROWS = 30_000  # Comparing every row with every other takes seconds from here on.
ASKED_ROWS = 200
NEIGHBOURS = 20
MANY_NEIGHBOURS = 60  # For sets of copies that outnumber `NEIGHBOURS`.
# A looser test must find so many times the rows that a stricter one does. At 1, the sets of 2 of the 20
# `jittered` traps run together.
CLEARLY_MORE = 1.02
# Of the rows with a near one. Round values make clumps too, but ragged ones. 0.5 adds 3 warnings; 0.9 loses
# 2.
LEAST_SHARE_WITH_GAP = 0.75
TIMES_CHANCE = 4  # 2 adds 7 warnings; 8 loses 2.
# Sets can be kept together if none is so large that it would take a fold, or a class, with it.
LARGEST_SET_SHARE = 0.1  # Half this leaves one table's sets parted; twice changes none.


@dataclass(frozen=True)
class _Closeness:
    """A test of which neighbours are copies. It takes each row's rising distances, (rows, neighbours)."""

    nearness: float  # A copy's greatest distance, over the last neighbour's.
    gap: float  # The first stranger's least distance, over the last copy's.
    least_share: float  # Of the rows, that must have a copy.

    def are_near(self, distances: np.ndarray) -> np.ndarray:
        return distances < self.nearness * distances[:, -1:]

    def are_copies(self, distances: np.ndarray) -> np.ndarray:
        ends_set = self.are_near(distances)
        ends_set[:, :-1] &= distances[:, 1:] > self.gap * distances[:, :-1]
        return np.logical_or.accumulate(ends_set[:, ::-1], axis=1)[:, ::-1]


# Few columns need the strict ones, and much noise the loose ones. Without any one of them, a warning is lost
# or the sets of some `jittered` traps run together.
_CLOSENESSES = (
    _Closeness(0.02, 2.0, 0.08),
    _Closeness(0.1, 2.0, 0.08),
    _Closeness(0.3, 2.0, 0.08),
    _Closeness(0.55, 1.35, 0.7),
)


@dataclass(frozen=True)
class _Suspects:
    """Some rows that have near copies, among the `points`."""

    points: np.ndarray
    closeness: _Closeness
    neighbours: int
    share: float
    asked: np.ndarray
    nearest_row: np.ndarray
    nearest_stranger: np.ndarray  # The nearest that is no copy.

    def sets(self) -> np.ndarray | None:
        """Links all that are near; None where that chains too many together."""
        count = len(self.points)
        distances, positions = nearest(self.points, np.arange(count), self.neighbours)
        rows, places = np.nonzero(self.closeness.are_near(distances))
        links = sparse.coo_array((np.ones(len(rows)), (rows, positions[rows, places])), (count, count))
        sets = connected_components(links, directed=False)[1]
        return sets if np.bincount(sets).max() <= LARGEST_SET_SHARE * count else None


@dataclass(frozen=True)
class NearCopies:
    share: float  # Of the rows, those that have one.
    effect: Effect
    sets: np.ndarray | None  # An id for each row, where they matter and can be kept together.


def find_near_copies(rows: Rows, groups: np.ndarray | None = None) -> NearCopies | None:
    """Copies within one of the `groups` do not count: no split parts them."""
    equal = equal_rows(rows.features)
    compared = _compared_rows(equal)
    suspects = _suspect(
        rows.features.iloc[compared], None if groups is None else groups[compared], rows.rng()
    )
    if suspects is None:
        return None
    rows = rows.take(compared)
    by_copy = _only_at(suspects.asked, rows.outputs(), suspects.nearest_row)
    by_stranger = _only_at(suspects.asked, rows.outputs(), suspects.nearest_stranger)
    effect = probe.compare(rows, by_copy, by_stranger)
    sets = _safe_sets(suspects, equal) if effect.matters else None
    return NearCopies(suspects.share, effect, sets)


def near_copy_sets(features: pd.DataFrame, seed: int) -> np.ndarray | None:
    """An id for each row, shared by near copies. The target plays no part, so none is confirmed."""
    equal = equal_rows(features)
    suspects = _suspect(features.iloc[_compared_rows(equal)], None, np.random.default_rng(seed))
    return None if suspects is None else _safe_sets(suspects, equal)


def check_near_copies(rows: Rows, groups: np.ndarray | None) -> tuple[Check, np.ndarray | None]:
    """Also gives the sets to keep together, if any."""
    if len(rows) < LEAST_ROWS:
        return skipped(CODE, say("checks.too-few-to-tell", least=LEAST_ROWS)), None
    if rows.features.select_dtypes("number").shape[1] < LEAST_COLUMNS:
        return skipped(CODE, say("checks.too-few-numbers", least=LEAST_COLUMNS)), None
    found = find_near_copies(rows, groups)
    if found is None:
        return passed(CODE, say("checks.no-near-copies")), None
    evidence = {"share": found.share, **found.effect.shown()}
    if not found.effect.matters:
        return passed(CODE, say("checks.harmless-near-copies", **evidence)), None
    if found.sets is None:
        outcome = say("checks.near-copies-parted")
        return warned(CODE, "flatters", say("checks.near-copies", outcome=outcome, **evidence)), None
    outcome = say("checks.near-copies-kept", sets=int(found.sets.max()) + 1)
    return warned(CODE, "notice", say("checks.near-copies", outcome=outcome, **evidence)), found.sets


def _compared_rows(equal: np.ndarray) -> np.ndarray:
    """Equal rows count once: whether those are copies is another check's question."""
    return first_of_each(equal)[:MOST_ROWS]


def _suspect(features: pd.DataFrame, groups: np.ndarray | None, rng: np.random.Generator) -> _Suspects | None:
    numbers = features.select_dtypes("number")
    if len(features) < LEAST_ROWS or numbers.shape[1] < LEAST_COLUMNS:
        return None
    every = -(-numbers.shape[1] // MOST_COLUMNS)
    values, categories = numbers.iloc[:, ::every].to_numpy(dtype=float), features.select_dtypes("category")
    values = standardised(values)
    points = as_points(values, categories, rng)
    if not points.shape[1]:
        return None
    asked, count = some_rows(len(points), ASKED_ROWS, rng), min(MANY_NEIGHBOURS, len(points) // 2)
    distances, positions = nearest(points, asked, count)
    is_parted = (
        np.ones(positions.shape, dtype=bool) if groups is None else groups[positions] != groups[asked, None]
    )
    by_chance, best = None, None
    for neighbours, closeness in product(sorted({NEIGHBOURS, count}), _CLOSENESSES):
        has_near = closeness.are_near(distances[:, :neighbours])[:, 0]
        is_copy = closeness.are_copies(distances[:, :neighbours])
        share = float((is_copy & is_parted[:, :neighbours]).any(axis=1).mean())
        least_share = max(closeness.least_share, CLEARLY_MORE * best.share if best else 0.0)
        if share < least_share or is_copy[:, 0].sum() < LEAST_SHARE_WITH_GAP * has_near.sum():
            continue
        if by_chance is None:
            by_chance = nearest(as_points(rng.permuted(values, axis=0), categories, rng), asked, count)[0]
        if share >= TIMES_CHANCE * closeness.are_copies(by_chance[:, :neighbours])[:, 0].mean():
            strangers = positions[np.arange(len(asked)), is_copy.sum(axis=1)]
            best = _Suspects(points, closeness, neighbours, share, asked, positions[:, 0], strangers)
    return best


def _only_at(asked: np.ndarray, outputs: np.ndarray, answers: np.ndarray) -> np.ndarray:
    predicted = np.full(outputs.shape, np.nan)
    predicted[asked] = outputs[answers]
    return predicted


def _safe_sets(suspects: _Suspects, equal: np.ndarray) -> np.ndarray | None:
    if equal.max() >= len(suspects.points):  # Only part of the table was compared.
        return None
    of_distinct = suspects.sets()
    if of_distinct is None:
        return None
    # Equal rows without a near copy stay apart, as rows that agree by chance should.
    is_alone = np.bincount(of_distinct)[of_distinct] == 1
    return as_codes(np.where(is_alone[equal], len(equal) + np.arange(len(equal)), of_distinct[equal]))
