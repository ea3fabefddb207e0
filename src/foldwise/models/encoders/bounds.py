"""Tells a wild cell, such as a slip or a code for no value, from the long tail of a skewed column.

Cells are measured by their distance from the column's median. In a tail that falls as a power or faster,
the farthest distances show by what factor the next one may exceed them (Hill's estimator). A few cells that
lie beyond all the others by more than this factor are wild.
"""

import numpy as np

from foldwise.models.privacy import rounded, rounded_outward
from foldwise.program.columns import Hold

FALSE_ALARMS = 0.002  # For a column with a power's tail. Lighter tails have fewer.
TAIL_CELLS = 20
TAIL_SHARE = 0.25
LEAST_FACTOR, MOST_FACTOR = 4.0, 1000.0
# More far cells than this share are a part of the population. Even a short column may have a few slips.
MOST_WILD_SHARE, FEW_WILD, MOST_WILD = 0.02, 3, 500
ROWS_A_WILD_CELL = 10
# In a column without wild cells, a new row may go at least so many standard deviations from the median.
# An even trend can then be followed for five times its length.
ROOM_TO_EXTRAPOLATE = 20.0
MEDIAN_ROWS = 1000
TINY = float(np.finfo(float).tiny)


def fit_bounds(values: np.ndarray, leniency: float = 1.0, false_alarms: float = FALSE_ALARMS) -> Hold:
    """`values` is (rows, columns), with NaN where missing. Under a `leniency` of 1, more is wild."""
    most_wild = int(np.clip(MOST_WILD_SHARE * len(values), FEW_WILD, MOST_WILD))
    most_wild = min(most_wild, len(values) // ROWS_A_WILD_CELL)
    centre = _medians(values)
    with np.errstate(over="ignore", invalid="ignore"):
        distances = np.subtract(values.T, centre[:, None], order="C")
        np.abs(distances, out=distances)  # In place, since this is as large as the table.
        np.fmax(distances, 0.0, out=distances)  # A missing cell is at no distance.
        distances.sort(axis=1)
        farthest = distances[:, ::-1][:, : most_wild + TAIL_CELLS + 1]
        off_centre = np.count_nonzero(distances, axis=1)
        wild = _count_wild(farthest, off_centre, most_wild, leniency, false_alarms)
        columns = np.arange(len(centre))
        reach = (
            farthest[columns, wild] * _factors(farthest, off_centre, columns, wild, false_alarms) * leniency
        )
        deviation = np.sqrt(np.einsum("ij,ij->i", distances, distances) / len(values))
    reach = np.where(wild > 0, reach, np.maximum(reach, ROOM_TO_EXTRAPOLATE * deviation))
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    for column in np.flatnonzero(wild):
        cells = values[:, column]
        tame = cells[np.abs(cells / 2 - centre[column] / 2) <= reach[column] / 2]
        low[column], high[column] = tame.min(), tame.max()
    return Hold(centre, reach, low, high)


def rounded_bounds(bounds: Hold) -> Hold:
    """For a model to keep: the median and the ends are cells, and the reach tells of one."""
    low, high = rounded_outward(bounds.low, bounds.high)
    with np.errstate(over="ignore"):
        nearer_end = np.minimum(bounds.centre - bounds.low, bounds.high - bounds.centre)
    centre = rounded(bounds.centre, nearer_end)
    is_end = nearer_end == 0
    centre[is_end] = np.where(bounds.centre == bounds.low, low, high)[is_end]
    return Hold(centre, rounded(bounds.reach + np.abs(centre - bounds.centre), 0, np.ceil), low, high)


def _medians(values: np.ndarray) -> np.ndarray:
    """Of evenly spaced rows, or of all the rows where those are blank. Each is one of the cells."""
    medians = _lower_medians(values[:: -(-len(values) // MEDIAN_ROWS)])
    unknown = np.isnan(medians)
    medians[unknown] = _lower_medians(values[:, unknown])
    return medians


def _lower_medians(values: np.ndarray) -> np.ndarray:
    present = np.count_nonzero(~np.isnan(values), axis=0)
    return np.sort(values, axis=0)[np.maximum(present - 1, 0) // 2, np.arange(values.shape[1])]


def _count_wild(
    farthest: np.ndarray, off_centre: np.ndarray, most: int, leniency: float, false_alarms: float
) -> np.ndarray:
    """For each column, how many of its farthest cells lie beyond the last gap that is too wide."""
    outer, inner = farthest[:, :most], farthest[:, 1 : most + 1]
    columns, places = np.nonzero((inner > 0) & (outer > leniency * LEAST_FACTOR * inner))
    factors = leniency * _factors(farthest, off_centre, columns, places + 1, false_alarms)
    is_too_wide = outer[columns, places] > factors * inner[columns, places]
    counts = np.zeros(len(farthest), dtype=int)
    np.maximum.at(counts, columns[is_too_wide], places[is_too_wide] + 1)
    return counts


def _factors(
    farthest: np.ndarray, off_centre: np.ndarray, columns: np.ndarray, skip: np.ndarray, false_alarms: float
) -> np.ndarray:
    """By what factor a tame cell may exceed these columns' distances, less the `skip` farthest of each."""
    cells = np.minimum(TAIL_SHARE * (off_centre[columns] - skip), TAIL_CELLS).astype(int)
    places = skip[:, None] + np.minimum(np.arange(TAIL_CELLS + 1), cells[:, None])
    tail = np.log(np.maximum(farthest[columns[:, None], places], TINY))
    excess = (tail - tail[:, -1:]).sum(axis=1)
    log_factor = np.where(cells > 0, excess * (false_alarms ** (-1 / np.maximum(cells, 1)) - 1), np.inf)
    return np.maximum(np.exp(np.fmin(log_factor, np.log(MOST_FACTOR))), LEAST_FACTOR)
