"""Rows as points, and each one's nearest others."""

import numpy as np
import pandas as pd

from foldwise.models.encoders.bounds import fit_bounds

MOST_DIMENSIONS = 32  # A random projection to so many keeps near rows near, and far rows far.
MOST_CATEGORIES = 50
ROUNDING = 1e-5  # Distances come from sums of squares, so a zero is only near 0.


def standardised(values: np.ndarray) -> np.ndarray:
    """The columns that vary, with wild cells held and missing ones at the mean."""
    bounds = fit_bounds(values)
    varies = bounds.high > bounds.low
    halves = bounds(values)[:, varies] / 2 - bounds.low[varies] / 2
    shares = halves / (bounds.high[varies] / 2 - bounds.low[varies] / 2)  # Their squares stay finite.
    centred = np.nan_to_num(shares - np.nanmean(shares, axis=0), copy=False)
    return centred / centred.std(axis=0)


def as_points(numbers: np.ndarray, categories: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """`numbers` are standardised. Rows that differ in a category are as far apart as in a typical number."""
    blocks = [numbers]
    for _, column in categories.iloc[:, :MOST_CATEGORIES].items():
        places = rng.normal(size=(len(column.cat.categories) + 1, 3)) / np.sqrt(3)
        blocks.append(places[column.cat.codes.to_numpy()])
    points = np.hstack(blocks)
    if points.shape[1] <= MOST_DIMENSIONS:
        return points
    return points @ rng.normal(size=(points.shape[1], MOST_DIMENSIONS))


def nearest(points: np.ndarray, asked: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and positions, (asked, count), of the nearest other points, the nearest first."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(points)
    distances, positions = search.kneighbors(points[asked])
    distances[distances < ROUNDING] = 0
    # The first is the point itself, or a twin of it, which then takes its place further on.
    others = np.where(positions == asked[:, None], positions[:, :1], positions)
    return distances[:, 1:], others[:, 1:]
