"""Forests learn from a row's copies as from one heavier row.

A leaf of only copies would hold that row's target, and the path to it would bound that row's cells.
"""

from typing import NamedTuple

import numpy as np

from foldwise.metrics.formulas import Weights
from foldwise.models.recipe import Recipe


class Merged(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: Weights
    places: np.ndarray | slice  # Where each of the given rows now is.


def with_copies_merged(recipe: Recipe, X: np.ndarray, y: np.ndarray, weights: Weights) -> Merged:
    """A table without copies is left alone: rows that are equal by chance are different rows."""
    if not recipe.has_copies:
        return Merged(X, y, weights, slice(None))
    cells = np.ascontiguousarray(np.column_stack([X, y]))
    as_bytes = cells.view(f"V{cells[0].nbytes}").ravel()  # So that blanks are equal too.
    _, firsts, places = np.unique(as_bytes, return_index=True, return_inverse=True)
    return Merged(X[firsts], y[firsts], np.bincount(places, weights).astype(float), places)
