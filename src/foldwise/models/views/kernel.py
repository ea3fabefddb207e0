"""Columns for models that go by the distances between rows."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

BOUND = 4.0  # In standard deviations: past it, one wild cell would decide a whole distance.
JITTER = 1e-9


@dataclass(frozen=True)
class Bounded:
    kind: ClassVar[str] = "bounded"
    bound: float = BOUND

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.clip(X, -self.bound, self.bound)


@dataclass(frozen=True)
class Kernel:
    """Nyström features: their inner products are the kernel exp(−γ‖a − b‖²), seen through the centres.

    The centres are made-up points, and no row is among them.
    """

    kind: ClassVar[str] = "kernel"
    bounded: Bounded
    centres: np.ndarray
    gamma: float
    whitening: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, sharpness: float, count: int, seed: int) -> Self:
        bounded = Bounded()
        X = bounded.transform(X)
        centres = _made_up_points(X, min(count, len(X)), seed)
        gamma = sharpness / (float(X.var(axis=0).sum()) or 1.0)
        gram = _gaussian(centres, centres, gamma) + JITTER * np.eye(len(centres))
        whitening = solve_triangular(cholesky(gram), np.eye(len(centres)))
        return cls(bounded, centres, gamma, whitening)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return _gaussian(self.bounded.transform(X), self.centres, self.gamma) @ self.whitening


def _made_up_points(X: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Normal draws with the rows' mean and covariance, which is all that they can tell of the rows."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(X, rowvar=False, bias=True)))
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T  # The one root that no axis's sign changes.
    return X.mean(axis=0) + np.random.default_rng(seed).standard_normal((count, X.shape[1])) @ root


def _gaussian(rows: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    exponent = rows @ (2 * gamma * centres.T)
    exponent -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
    exponent -= gamma * np.einsum("ij,ij->i", centres, centres)
    return np.exp(exponent, out=exponent)
