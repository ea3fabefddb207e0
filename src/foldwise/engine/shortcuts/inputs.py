"""The arrays that the shortcuts compute on. Whatever an estimator would reject is declined."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.engine.shortcuts.base import Declined

# A sparse matrix up to this size is cheaper to work on densely.
MOST_CELLS_DENSIFIED = 20_000_000
MOST_COLUMNS_DENSIFIED = 300


def dense_numbers(X: Any, densify: bool = False) -> np.ndarray:
    """X as finite float64 of shape (rows, columns), copied only if it is not that already."""
    if sparse.issparse(X):
        if not densify or np.prod(X.shape) > MOST_CELLS_DENSIFIED or X.shape[-1] > MOST_COLUMNS_DENSIFIED:
            raise Declined("engine.sparse")
        X = X.toarray()
    elif isinstance(X, pd.DataFrame):
        X = _frame_numbers(X)
    elif isinstance(X, np.matrix | np.ma.MaskedArray):
        raise Declined("engine.not-numbers")
    try:
        values = np.asarray(X)
    except ValueError as ragged:
        raise Declined("engine.not-numbers") from ragged
    if values.ndim != 2 or not values.size:
        raise Declined("engine.not-numbers")
    return _finite(values)


def _frame_numbers(frame: pd.DataFrame) -> np.ndarray:
    kinds = {type(name) is str for name in frame.columns}
    dtypes = set(frame.dtypes)
    if len(kinds) != 1 or not frame.columns.is_unique or any(dtype.kind not in "biuf" for dtype in dtypes):
        raise Declined("engine.not-numbers")
    if any(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        raise Declined("engine.sparse")
    common = np.result_type(*(getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes))
    return frame.to_numpy(dtype=common if common.kind == "f" else np.float64, na_value=np.nan)


def _finite(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        raise Declined("engine.not-numbers")
    if values.dtype.kind == "f" and values.dtype != np.float64:
        raise Declined("engine.float32")
    values = values.astype(np.float64, copy=False)
    flat = values.ravel(order="K")
    # One BLAS pass, which also finds values whose squares would overflow.
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(flat @ flat):
            raise Declined("engine.not-numbers")
    return values


def numeric_target(y: Any, rows: int) -> np.ndarray:
    """y as finite float64 of shape (rows,) or (rows, several)."""
    values = np.asarray(y)
    if values.shape[:1] != (rows,) or values.ndim > 2 or values.shape[1:] in ((0,), (1,)):
        raise Declined("engine.target")
    return _finite(values.astype(np.float64) if values.dtype.kind == "f" else values)


def class_codes(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, of which there are at least two, and each row's place among them."""
    labels = np.asarray(y)
    if labels.shape != (rows,) or not _are_labels(labels):
        raise Declined("engine.target")
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) < 2:
        raise Declined("engine.one-class")
    return classes.astype(labels.dtype), codes


def _are_labels(labels: np.ndarray) -> bool:
    if labels.dtype.kind == "f":
        return bool(np.isfinite(labels).all() and (labels == np.round(labels)).all())
    if labels.dtype.kind == "O":
        return pd.api.types.infer_dtype(labels, skipna=False) == "string"
    return labels.dtype.kind in "biuU"


def row_weights(weights: Any, rows: int) -> np.ndarray | None:
    if weights is None:
        return None
    values = np.asarray(weights)
    if values.shape != (rows,) or values.dtype.kind not in "biuf":
        raise Declined("engine.weights")
    values = values.astype(np.float64, copy=False)
    if not (values.min() >= 0 and 0 < values.sum() < np.inf):
        raise Declined("engine.weights")
    return values
