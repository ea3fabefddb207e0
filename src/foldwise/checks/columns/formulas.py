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


def find_formula(values: np.ndarray, target: np.ndarray) -> list[int]:
    """The columns of `values` (rows, columns; NaN where missing) that give the target exactly, if any."""
    if found := _find_sum(values, target):
        return found
    positive = target > 0
    with np.errstate(invalid="ignore", divide="ignore"):
        logarithms = np.log(np.where(values > 0, values, np.nan)[positive])
    return _find_sum(logarithms, np.log(target[positive])) if positive.mean() > 0.5 else []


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
    return centred / np.maximum(np.nanstd(centred, axis=0), np.finfo(float).tiny)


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
