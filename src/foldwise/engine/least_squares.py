"""Unpenalised linear regression that keeps its digits on badly scaled columns."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.engine.compat import check_weights
from foldwise.messages import InputError

EPSILON = float(np.finfo(np.float64).eps)
# Splits a float64 into two halves whose products are exact (Dekker).
_SPLITTER = 2.0**27 + 1


class LeastSquares(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Minimises the squared error, whatever the columns' units.

    The columns are centred and scaled to unit length before they are factored, so only columns that are
    dependent to rounding count as dependent. Those share their weight (the least norm after scaling).
    Fitted, it has `coef_`, `intercept_` and `rank_`.
    """

    def __init__(self, *, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InputError("engine.not-boolean", name="fit_intercept", value=repr(self.fit_intercept))
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, multi_output=True)
        weights = check_weights(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        targets = np.asarray(y, dtype=np.float64).reshape(len(X), -1)
        if not weights.all():
            X, targets, weights = X[weights > 0], targets[weights > 0], weights[weights > 0]
        factored = _Factored(X, weights, self.fit_intercept)
        coef, intercept = factored.solve(targets)
        # One step of refinement wins back the digits that the intercept loses to cancellation.
        coef_step, intercept_step = factored.solve(_residuals(X, targets, coef, intercept))
        coef, intercept = coef + coef_step, intercept + intercept_step
        self.coef_, self.intercept_ = (coef[:, 0], intercept[0]) if y.ndim == 1 else (coef.T, intercept)
        self.rank_ = factored.rank
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_.T + self.intercept_


def varies(spread: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Which columns have a standard deviation beyond the rounding of their values."""
    return spread > 4 * EPSILON * np.abs(mean)


class _Factored:
    """The QR factors of the weighted, centred columns at unit length."""

    def __init__(self, X: np.ndarray, weights: np.ndarray, centred: bool) -> None:
        self.shares = weights / weights.sum() if centred else np.zeros(len(X))
        self.roots = np.sqrt(weights / weights.sum())[:, None]
        self.mean = self.shares @ X
        design = np.subtract(X, self.mean, order="F")
        design -= self.shares @ design
        design *= self.roots
        lengths = np.array([linalg.norm(column) for column in design.T])
        self.scale = np.divide(1, lengths, out=np.zeros_like(lengths), where=varies(lengths, self.mean))
        design *= self.scale
        self.q, self.r = linalg.qr(design, mode="economic", overwrite_a=True, check_finite=False)
        # A column far from zero carries the rounding of its size, not of its spread.
        rounding = EPSILON * (max(X.shape) + np.abs(self.mean * self.scale).max())
        self.inverse, self.rank = linalg.pinv(self.r, atol=rounding, rtol=0, return_rank=True)

    def solve(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        level = self.shares @ targets
        rotated = self.q.T @ ((targets - level) * self.roots)
        if self.rank == len(self.scale):
            coef = linalg.solve_triangular(self.r, rotated) * self.scale[:, None]
        else:
            coef = self.inverse @ rotated * self.scale[:, None]
        return coef, level - self.mean @ coef


def _residuals(X: np.ndarray, targets: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """targets − X·coef − intercept, as if computed with twice the digits."""
    total, lost = _exact_sum(targets, -intercept)
    for column, weight in zip(X.T, -coef, strict=True):
        (a, b), (c, d) = _halves(column[:, None]), _halves(weight)
        product = column[:, None] * weight
        total, rounding = _exact_sum(total, product)
        lost += rounding + (((a * c - product) + a * d + b * c) + b * d)
    return total + lost


def _halves(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scaled = _SPLITTER * values
    high = scaled - (scaled - values)
    return high, values - high


def _exact_sum(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """a + b, and what rounding took from it (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)
