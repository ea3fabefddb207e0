"""Each column's mean and spread. Descent steps as if the columns were standardised, without copying them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.messages import InputError

Matrix = Any  # A float64 array, or a CSR matrix.

# Rows are read in blocks of about this many numbers, which stay in the processor's cache.
BLOCK_NUMBERS = 2**16
FEWEST_BLOCK_ROWS = 128
# A column that varies by less than this share of its mean varies by rounding alone.
ROUNDING = 4 * np.finfo(float).eps


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    size = max(BLOCK_NUMBERS // width, FEWEST_BLOCK_ROWS)
    return (slice(start, start + size) for start in range(0, n_rows, size))


@dataclass(frozen=True)
class Columns:
    """`mean` and `variance` are (folds, columns); `covariance`, if asked for, (folds, columns, columns)."""

    mean: np.ndarray
    variance: np.ndarray
    covariance: np.ndarray | None = None

    @classmethod
    def measure(cls, X: Matrix, shares: np.ndarray, *, in_pairs: bool = False) -> "Columns":
        """`shares` is (folds, rows): each row's part in each fold, summing to 1."""
        moments = _sparse_moments if sparse.issparse(X) else partial(_dense_moments, in_pairs=in_pairs)
        with np.errstate(over="ignore", invalid="ignore"):
            mean, spread = map(np.array, zip(*(moments(X, fold) for fold in shares), strict=True))
        if not np.isfinite(spread).all():
            raise InputError("descent.too-large")
        variance = spread.diagonal(axis1=1, axis2=2) if in_pairs else spread
        return cls(mean, np.maximum(variance, 0.0), spread if in_pairs else None)

    def blend(self, other: "Columns", share: float) -> "Columns":
        """The columns of both sets of rows together, where the other's are `share` of all."""
        gap = other.mean - self.mean
        variance = (1 - share) * (self.variance + share * gap**2) + share * other.variance
        return Columns(self.mean + share * gap, variance)

    @cached_property
    def varies(self) -> np.ndarray:
        return np.sqrt(self.variance) > np.maximum(ROUNDING * np.abs(self.mean), 1e-150)

    @cached_property
    def scale(self) -> np.ndarray:
        return np.where(self.varies, np.sqrt(self.variance), 1.0)

    def to_raw(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients (models, outputs, columns) and intercepts, for the columns as given."""
        coef = weights[..., :-1] / self.scale[folds, None]
        return coef, weights[..., -1] - (coef * self.mean[folds, None]).sum(axis=2)

    def from_raw(self, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """The weights of one model on the first fold."""
        return np.column_stack([coef * self.scale[0], intercept + coef @ self.mean[0]])[None]


def _dense_moments(X: np.ndarray, shares: np.ndarray, in_pairs: bool) -> tuple[np.ndarray, np.ndarray]:
    origin = X[shares.argmax()]  # Measured from one of its own values, a constant column is exactly zero.
    mean, square = np.zeros(X.shape[1]), np.zeros((X.shape[1],) * (1 + in_pairs))
    roots = np.sqrt(shares)
    for rows in row_blocks(*X.shape):
        block = X[rows] - origin
        mean += shares[rows] @ block
        if in_pairs:
            block *= roots[rows, None]
            square += block.T @ block
        else:
            square += shares[rows] @ np.square(block, out=block)
    return origin + mean, square - (np.outer(mean, mean) if in_pairs else mean**2)


def _sparse_moments(X: Matrix, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    entry_shares = np.repeat(shares, np.diff(X.indptr))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(X.indices, values, X.shape[1]).astype(float)

    has_zeros = total(entry_shares > 0) < np.count_nonzero(shares)
    origin = np.where(has_zeros, 0.0, X[[shares.argmax()]].toarray()[0])
    values = X.data - origin[X.indices]
    mean = total(entry_shares * values)
    return origin + mean, total(entry_shares * values**2) - mean**2
