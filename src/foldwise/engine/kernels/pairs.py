"""Kernel matrices between two sets of rows, several from one matrix product."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

# Worked on in pieces of this many cells, which stay in the processor's cache.
PIECE_CELLS = 2**16


class Kernel(NamedTuple):
    """By name: "rbf" is exp(−γ‖a − b‖²), "poly" is (γ a·b + coef0)^degree, and "linear" is a·b."""

    name: str
    gamma: float = 0.0
    degree: int = 1
    coef0: float = 0.0


def kernel_matrices(A: Any, B: Any, kernels: Sequence[Kernel]) -> Iterator[np.ndarray]:
    """For kernels of one name, each matrix (rows of A, rows of B). The next one overwrites it."""
    shared = _squared_distances(A, B) if kernels[0].name == "rbf" else _products(A, B)
    matrix = np.empty_like(shared) if len(kernels) > 1 else shared
    for kernel in kernels:
        for piece in gen_batches(len(shared), PIECE_CELLS // shared.shape[1] + 1):
            _apply(kernel, shared[piece], matrix[piece])
        yield matrix


def _apply(kernel: Kernel, shared: np.ndarray, out: np.ndarray) -> None:
    if kernel.name == "rbf":
        np.multiply(shared, -kernel.gamma, out=out)
        np.minimum(out, 0.0, out=out)  # Rounding can make a squared distance negative.
        with np.errstate(under="ignore"):
            np.exp(out, out=out)
    elif kernel.name == "poly":
        factor = shared * kernel.gamma + kernel.coef0
        out[:] = factor
        for _ in range(kernel.degree - 1):
            out *= factor


def _products(A: Any, B: Any) -> np.ndarray:
    return np.ascontiguousarray(safe_sparse_dot(A, B.T, dense_output=True))


def _squared_distances(A: Any, B: Any) -> np.ndarray:
    a_squares, b_squares = row_norms(A, squared=True), row_norms(B, squared=True)
    if sparse.issparse(A):
        distances = _products(-2 * A, B)
        distances += a_squares[:, None]
        distances += b_squares
    else:  # Two more columns let the product add the squares too.
        left = np.column_stack([-2 * A, a_squares, np.ones(len(A))])
        right = np.column_stack([B, np.ones(len(B)), b_squares])
        distances = left @ right.T
    if A is B:
        np.fill_diagonal(distances, 0.0)
    return distances
