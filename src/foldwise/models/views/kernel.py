"""Columns for models that go by the distances between rows."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from foldwise.program import pieces
from foldwise.program.mixing import GaussianKernel
from foldwise.program.program import Program

BOUND = 4.0  # In standard deviations: past it, one wild cell would decide a whole distance.
JITTER = 1e-9


def fit_kernel(X: np.ndarray, sharpness: float, count: int, seed: int) -> Program:
    """Nyström features: their inner products are the kernel exp(−γ‖a − b‖²), seen through the centres.

    The centres are made-up points, and no row is among them.
    """
    X = pieces.within(BOUND)(X)
    centres = _made_up_points(X, min(count, len(X)), seed)
    kernel = GaussianKernel(centres, sharpness / (float(X.var(axis=0).sum()) or 1.0))
    gram = kernel(centres) + JITTER * np.eye(len(centres))
    return pieces.kernel_features(BOUND, kernel, solve_triangular(cholesky(gram), np.eye(len(centres))))


def _made_up_points(X: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Normal draws with the rows' mean and covariance, which is all that they can tell of the rows."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(X, rowvar=False, bias=True)))
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T  # The one root that no axis's sign changes.
    return X.mean(axis=0) + np.random.default_rng(seed).standard_normal((count, X.shape[1])) @ root
