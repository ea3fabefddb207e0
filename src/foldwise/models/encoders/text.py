"""Free text as what its terms say about the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.models.encoders.cross_fitting import PARTS, centred_on, standardise
from foldwise.models.encoders.terms import fit_terms
from foldwise.program.reading import ReadWords

TEXT_PENALTY = 1.0  # scikit-learn's default for a ridge.
# Limits on time and memory.
MOST_TERMS = 30_000
TEXT_STEPS = 20
COLUMNS_AT_ONCE = 16


def fit_text_scores(
    frame: pd.DataFrame, column: str, targets: np.ndarray, parts: np.ndarray, row_weights: np.ndarray
) -> tuple[ReadWords, np.ndarray]:
    """A ridge regression of the target columns on the text's TF-IDF weights, and the rows' own scores."""
    terms, matrix = fit_terms(frame[column], most_terms=MOST_TERMS)
    # A fit without each part, and last a fit on all the rows.
    fits = _ridge_fits(matrix, targets, [row_weights * (parts != part) for part in range(PARTS + 1)])
    encoded = np.empty_like(targets)
    for part in range(PARTS):
        weights, offsets = next(fits)
        encoded[parts == part] = matrix[parts == part] @ weights + offsets
    encoded, scales = standardise(encoded, row_weights)
    weights, offsets = next(fits)
    return ReadWords(column, terms, weights / scales, offsets / scales), encoded


def _ridge_fits(
    matrix: sparse.csr_array, targets: np.ndarray, row_sets: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Weights and offsets on each set of row weights. One pass over the matrix serves several sets."""
    width = targets.shape[1]
    at_once = max(1, COLUMNS_AT_ONCE // width)
    for start in range(0, len(row_sets), at_once):
        batch = row_sets[start : start + at_once]
        centred = np.hstack([centred_on(targets, rows) for rows in batch])
        weights, offsets = _ridge(matrix, centred, np.repeat(np.transpose(batch), width, axis=1))
        yield from zip(np.hsplit(weights, len(batch)), np.split(offsets, len(batch)), strict=True)


def _ridge(X: sparse.csr_array, Y: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Conjugate gradients on (XᵀUX + αI)W = XᵀY. A column of Y is centred and weighted by its `used`."""
    tiny = np.finfo(float).tiny
    means = X.T @ (used / np.maximum(used.sum(axis=0), tiny))
    residual = X.T @ Y
    weights, direction = np.zeros_like(residual), residual.copy()
    size = np.einsum("ij,ij->j", residual, residual)
    for _ in range(TEXT_STEPS):
        scores = X @ direction - np.einsum("ij,ij->j", means, direction)
        image = X.T @ (scores * used) + TEXT_PENALTY * direction
        step = size / (np.einsum("ij,ij->j", direction, image) + tiny)
        weights += step * direction
        residual -= step * image
        previous, size = size, np.einsum("ij,ij->j", residual, residual)
        direction = residual + size / (previous + tiny) * direction
    return weights, -np.einsum("ij,ij->j", means, weights)
