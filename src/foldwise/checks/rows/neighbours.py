"""Rows as points, and each one's nearest others."""

import numpy as np
import pandas as pd

from foldwise.models.encoders.bounds import fit_bounds

MOST_DIMENSIONS = 32  # A random projection to so many keeps near rows near, and far rows far.
MOST_CATEGORIES = 50
CELLS_AT_ONCE = 1_000_000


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
    half_squares = np.einsum("ij,ij->i", points, points) / 2
    distances, positions = [], []
    for part in np.array_split(asked, -(-len(asked) * len(points) // CELLS_AT_ONCE)):
        remoteness = half_squares - points[part] @ points.T
        remoteness[np.arange(len(part)), part] = np.inf
        found = np.argpartition(remoteness, count - 1, axis=1)[:, :count]
        lengths = np.linalg.norm(points[found] - points[part, None], axis=2)
        order = np.argsort(lengths, axis=1, kind="stable")
        distances.append(np.take_along_axis(lengths, order, axis=1))
        positions.append(np.take_along_axis(found, order, axis=1))
    return np.vstack(distances), np.vstack(positions)
