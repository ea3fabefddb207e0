"""Finds a few columns whose weighted sum, or product, is the target."""

import numpy as np

# The share of the variance left over, which allows for rounded cells. From a tenth of this to ten times it,
# the same tables warn.
EXACT = 1e-4
MOST_TERMS = 6
MOST_STEPS = 14
MOST_CANDIDATES = 200
LEAST_ROWS_A_TERM = 4
LEAST_ROWS = 20
MOST_TIED = 0.9
MOST_SLIPS = 0.02  # The share of the rows in which a formula may fail.
# One slip hides a formula from a fit to all rows, so it is also looked for in a few small batches.
BATCHES, MOST_ROWS_A_BATCH = 5, 60
SLIP = 3 * EXACT**0.5  # An error past this share of the target's spread is no rounding.


def find_formula(values: np.ndarray, target: np.ndarray) -> list[int]:
    """The columns of `values` (rows, columns; NaN where missing) that give the target in nearly all rows.

    The rows are in random order.
    """
    if found := _find_sum_despite_slips(values, target):
        return found
    positive = target > 0
    with np.errstate(invalid="ignore", divide="ignore"):
        logarithms = np.log(np.where(values > 0, values, np.nan)[positive])
    return _find_sum_despite_slips(logarithms, np.log(target[positive])) if positive.mean() > 0.5 else []


def _find_sum_despite_slips(values: np.ndarray, target: np.ndarray) -> list[int]:
    if found := _find_sum(values, target):
        return found
    size = min(max(len(target) // BATCHES, LEAST_ROWS), MOST_ROWS_A_BATCH)
    for start in range(0, min(BATCHES, len(target) // size) * size, size):
        batch = slice(start, start + size)
        if (found := _find_sum(values[batch], target[batch])) and _holds(values[:, found], target, batch):
            return found
    return []


def _holds(terms: np.ndarray, target: np.ndarray, batch: slice) -> bool:
    """Whether the sum that is fitted to the batch gives the target in nearly all the rows with its terms."""
    terms = (terms - np.nanmean(terms[batch], axis=0)) / np.nanstd(terms[batch], axis=0)
    design = np.column_stack([np.ones(len(target)), terms])
    is_whole = ~np.isnan(terms).any(axis=1)
    fitted = np.arange(len(target))[batch][is_whole[batch]]
    errors = np.abs(target - design @ np.linalg.lstsq(design[fitted], target[fitted])[0])[is_whole]
    deviations = np.abs(target - np.median(target))[is_whole]
    slips = np.count_nonzero(errors > SLIP * np.quantile(deviations, MOST_TIED))
    # Rows that all have one target, as zeros often do, are no evidence.
    return bool(slips <= max(1, MOST_SLIPS * np.count_nonzero(deviations)))


def _find_sum(values: np.ndarray, target: np.ndarray) -> list[int]:
    """Adds the column that explains most of what is left until nothing is, then drops the needless ones."""
    usable = np.flatnonzero(np.count_nonzero(~np.isnan(values), axis=0) >= max(len(values) / 2, LEAST_ROWS))
    if not len(usable) or not np.ptp(target):
        return []
    values, target = _standardised(values[:, usable]), _standardised(target)
    filled = np.nan_to_num(values)
    candidates = np.argsort(-np.abs(target @ filled), kind="stable")[:MOST_CANDIDATES]
    chosen: list[int] = []
    for _ in range(min(MOST_STEPS, len(candidates), len(target) // LEAST_ROWS_A_TERM)):
        rows, basis = _basis(values, chosen)
        if len(rows) < LEAST_ROWS:
            break
        both = np.column_stack([target[rows], filled[np.ix_(rows, candidates)]])
        left = both - basis @ (basis.T @ both)
        gains = np.square(left[:, 0] @ left[:, 1:]) / (np.square(left[:, 1:]).sum(axis=0) + 1e-9)
        chosen.append(int(candidates[gains.argmax()]))
        if _is_exact(values, target, chosen):
            needed = _needed(values, target, chosen)
            return sorted(usable[needed].tolist()) if len(needed) <= MOST_TERMS else []
    return []


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - np.nanmean(values, axis=0)
    centred /= np.maximum(np.nanmax(np.abs(centred), axis=0), np.finfo(float).tiny)  # Squares stay finite.
    spreads = np.nanstd(centred, axis=0)
    return centred / np.where(spreads > 0, spreads, np.inf)  # A constant's mean may be off by a rounding.


def _basis(values: np.ndarray, chosen: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have all the chosen columns, and an orthonormal basis of those columns and a constant."""
    rows = np.flatnonzero(~np.isnan(values[:, chosen]).any(axis=1))
    return rows, np.linalg.qr(np.column_stack([np.ones(len(rows)), values[:, chosen][rows]]))[0]


def _is_exact(values: np.ndarray, target: np.ndarray, chosen: list[int]) -> bool:
    rows, basis = _basis(values, chosen)
    if len(rows) < max(LEAST_ROWS, LEAST_ROWS_A_TERM * len(chosen)):
        return False
    target = target[rows]
    left = target - basis @ (basis.T @ target)
    # The typical error must be tiny too: one huge row that is fitted well would pass for a formula.
    deviations = np.abs(target - np.median(target))
    typical = np.quantile(deviations, MOST_TIED)
    return bool(left.var() <= EXACT * target.var() and np.median(np.abs(left)) < np.sqrt(EXACT) * typical)


def _needed(values: np.ndarray, target: np.ndarray, chosen: list[int]) -> list[int]:
    for column in list(chosen):
        fewer = [other for other in chosen if other != column]
        if _is_exact(values, target, fewer):
            chosen = fewer
    return chosen
