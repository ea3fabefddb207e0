"""Solves (G + αI)w = b for many α, and says where rounding leaves the answer in doubt."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import lapack

# By the type that the estimator computes in. Up to this condition number, rounding stays below 1e-10 of the
# solution, or in float32 below 1e-4.
SAFE_CONDITION: dict[type, float] = {np.float64: 1e6, np.float32: 1e3}
# Beyond this one, the smallest eigenvalues are rounding themselves.
HOPELESS_CONDITION: dict[type, float] = {np.float64: 1e13, np.float32: 1e6}
# An eigendecomposition costs about as much as this many Cholesky solves.
CHOLESKYS_AN_EIGH = 8


def ridge_path(
    gram: np.ndarray,
    cross: np.ndarray,
    alphas: np.ndarray,
    test_matrix: Callable[[], np.ndarray],
    allowed_error: np.ndarray,
    dtype: type,
) -> tuple[np.ndarray, np.ndarray]:
    """Solutions (alphas, targets, columns), and which of them predict the test rows to `allowed_error`.

    Cholesky's method does not mind columns in different units; the eigendecomposition does not mind
    collinear columns, as long as the test rows are collinear in the same way. Each backs up the other.
    """
    solutions = np.zeros((len(alphas), *cross.T.shape))
    is_exact = np.full(len(alphas), not len(gram))
    routes = [
        partial(_by_cholesky, dtype=dtype),
        partial(_by_eigenvalues, test_matrix=test_matrix, allowed_error=allowed_error, dtype=dtype),
    ]
    for route in routes if len(alphas) <= CHOLESKYS_AN_EIGH else reversed(routes):
        if (left := ~is_exact).any():
            solutions[left], is_exact[left] = route(gram, cross, alphas[left])
    is_exact &= alphas < np.finfo(dtype).max  # The estimator holds its penalty in that type.
    solutions[~is_exact] = 0
    return solutions, is_exact


def _by_eigenvalues(
    gram: np.ndarray,
    cross: np.ndarray,
    alphas: np.ndarray,
    test_matrix: Callable[[], np.ndarray],
    allowed_error: np.ndarray,
    dtype: type,
) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(gram)
    shifted = np.maximum(values, 0) + alphas[:, None]
    is_solvable = shifted[:, 0] * HOPELESS_CONDITION[dtype] > shifted[:, -1]
    shifted[~is_solvable] = np.inf
    rotated = (cross.T @ vectors) / shifted[:, None, :]
    is_exact = is_solvable & (shifted[:, 0] * SAFE_CONDITION[dtype] >= shifted[:, -1])
    if (is_solvable & ~is_exact).any():
        # A change δG moves the prediction for x by xᵀ(G + αI)⁻¹·δG·w, and ‖δG‖ is about ε‖G‖.
        reach = np.sqrt((np.square(test_matrix() @ vectors) @ shifted.T**-2.0).max(axis=0, initial=0))
        error = np.finfo(dtype).eps * values[-1] * reach[:, None] * np.linalg.norm(rotated, axis=2)
        is_exact |= is_solvable & (error <= allowed_error).all(axis=1)
    return (rotated.reshape(-1, len(gram)) @ vectors.T).reshape(rotated.shape), is_exact


def _by_cholesky(
    gram: np.ndarray, cross: np.ndarray, alphas: np.ndarray, dtype: type
) -> tuple[np.ndarray, np.ndarray]:
    solutions = np.zeros((len(alphas), *cross.T.shape))
    is_exact = np.zeros(len(alphas), dtype=bool)
    for point, alpha in enumerate(alphas):
        diagonal = gram.diagonal() + alpha
        if not diagonal.all():
            continue
        scale = diagonal**-0.5
        unit = gram * scale * scale[:, None]
        np.fill_diagonal(unit, 1.0)
        norm = np.abs(unit).sum(axis=0).max()
        factor, failed = lapack.dpotrf(unit.T, lower=True, overwrite_a=True, clean=False)
        if not failed and lapack.dpocon(factor, norm, uplo="L")[0] * SAFE_CONDITION[dtype] >= 1:
            solutions[point] = lapack.dpotrs(factor, cross * scale[:, None], lower=True)[0].T * scale
            is_exact[point] = True
    return solutions, is_exact
