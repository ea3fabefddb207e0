"""Tells copies of a row from rows that agree by chance.

Where rows agree by chance, many more agree in all but a few columns. So for each distinct row, find the rows
that equal it outside a set of columns, and multiply their number by the chance of matching inside the set.
That is how many twins chance would give it. Twins far beyond that number are copies.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from foldwise.checks.cells import as_codes, first_of_each

MOST_SINGLE_COLUMNS = 16
CUTS = 6  # 3 or 12 changes the copies of 6 or 5 tables, each by at most 15 rows.
MOST_EXPECTED_TWINS = 0.2  # Half this finds fewer copies in 6 tables, and no limit finds more in 6.
# Of the sets that are called copies. Half this finds fewer in 7 tables, and no limit finds more in 6.
MOST_CHANCE_SHARE = 0.2
SIGNIFICANCE = 0.01  # 0.05 calls one or two chance twins copies in 3 more tables; 0.001 loses 2 tables.
# Among many chance twins, a few unlikely ones are chance too. 0 adds 3 tables; 0.2 loses 2.
LEAST_COPIED_SHARE = 0.1
# One row that fills much of the table is a state such as "nothing measured", not a record entered twice.
STATE_SHARE = 0.05
STATE_TIMES_MEDIAN = 20


def equal_rows(frame: pd.DataFrame, truth: np.ndarray | None = None) -> np.ndarray:
    """A code for each row, shared by the rows that are equal in every cell."""
    ids = np.zeros(len(frame), dtype=np.int64) if truth is None else as_codes(truth)
    tied, unused = np.arange(len(ids)), len(ids)
    for _, column in frame.items():
        codes = as_codes(ids[tied] * len(ids) + as_codes(column.iloc[tied]))
        ids[tied] = unused + codes
        unused += len(tied)
        tied = tied[np.bincount(codes)[codes] > 1]
        if not len(tied):  # Most tables end here, after a column or two.
            return np.arange(len(ids))
    return as_codes(ids)


def distinct_rows(frame: pd.DataFrame) -> np.ndarray:
    return first_of_each(equal_rows(frame))


def find_copies(frame: pd.DataFrame, truth: np.ndarray | None = None) -> np.ndarray | None:
    """An id for each row, from 0, shared only by copies; None if there are no copies."""
    equal = equal_rows(frame, truth)
    sizes = np.bincount(equal)
    if len(sizes) == len(equal):
        return None
    first = first_of_each(equal)
    columns = [column for _, column in frame.items()] + ([] if truth is None else [truth])
    is_copied = _beyond_chance(_expected_twins([as_codes(column)[first] for column in columns], sizes), sizes)
    if not is_copied.any():
        return None
    return as_codes(np.where(is_copied[equal], first[equal], np.arange(len(equal))))


def _expected_twins(columns: list[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """`columns` holds the distinct rows' codes, and `sizes` how often each of those rows occurs."""
    rng = np.random.default_rng(0)
    shares = [np.bincount(codes, sizes) / sizes.sum() for codes in columns]
    salts = [rng.integers(2**63, size=len(share), dtype=np.uint64) for share in shares]
    whole = sum(salt[codes] for salt, codes in zip(salts, columns, strict=True))
    expected = np.zeros(len(sizes))
    for stages in _column_sets(shares):
        outside, chance = whole, np.ones(len(sizes))
        for added in stages:
            for at in added:
                outside = outside - salts[at][columns[at]]
                chance = chance * shares[at][columns[at]]
            cells = as_codes(outside)
            expected = np.maximum(expected, (np.bincount(cells, sizes)[cells] - sizes) * chance)
    return expected


def _column_sets(shares: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Growing sets of columns, each given as the columns that it adds."""
    by_variety = np.argsort([share @ share for share in shares], kind="stable")
    in_place = np.arange(len(shares))
    for at in {*by_variety[:MOST_SINGLE_COLUMNS].tolist(), len(shares) - 1}:
        yield [np.array([at])]
    for order in (by_variety, by_variety[::-1], in_place, in_place[::-1]):
        yield np.array_split(order, min(CUTS, len(order)))


def _beyond_chance(expected: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Takes rows from the least likely to have a twin, for as long as chance explains few of their twins."""
    is_state = (sizes > STATE_SHARE * sizes.sum()) & (sizes > STATE_TIMES_MEDIAN * np.median(sizes))
    has_twin = (sizes > 1) & ~is_state & (expected <= MOST_EXPECTED_TWINS)
    if len(sizes) == 1 or not has_twin.any():
        return np.zeros(len(sizes), dtype=bool)
    limits, ordered = np.sort(expected[has_twin]), np.sort(expected)
    seen = limits.searchsorted(limits, "right")
    by_chance = np.cumsum(ordered)[ordered.searchsorted(limits, "right") - 1]
    holds = (by_chance <= MOST_CHANCE_SHARE * seen) & (pdtrc(seen - 1, by_chance) < SIGNIFICANCE)
    is_copied = has_twin & (expected <= limits[holds].max(initial=-1.0))
    return is_copied & (is_copied.sum() >= LEAST_COPIED_SHARE * np.count_nonzero(sizes > 1))
