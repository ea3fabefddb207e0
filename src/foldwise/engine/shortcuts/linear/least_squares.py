"""Least squares: folds share blocks of the Gram matrix, and leave-one-out comes from one QR."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from sklearn.linear_model import LinearRegression

from foldwise.engine.kernels.left_out import least_squares_left_out
from foldwise.engine.kernels.ridge import ridge_path
from foldwise.engine.least_squares import LeastSquares, varies
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold, Whole
from foldwise.engine.shortcuts.linear.fitted import LeftOutScores
from foldwise.engine.shortcuts.linear.ridge import allowed_error, ill_conditioned
from foldwise.engine.shortcuts.linear.squares import ROWS_TO_JUDGE_ROUNDING, SquaredErrorShortcut, Squares
from foldwise.engine.steps import Step
from foldwise.messages import say

# How far the smallest singular value must stay from the estimator's cut.
CUT_MARGIN = 2.0
# Below this share of the largest singular value, `LeastSquares` may treat columns as dependent.
DEPENDENT = 1e-11
# Squares of smaller values underflow, and their column would pass for a constant.
SMALLEST_COLUMN = 1e-140


class LeastSquaresFit(SquaredErrorShortcut):
    name = "least squares"
    kinds = (LinearRegression, LeastSquares)
    allowed: ClassVar = {
        "copy_X": base.is_flag,
        "fit_intercept": base.is_flag,
        "n_jobs": base.or_none(lambda value: isinstance(value, int)),
        "positive": base.one_of(False),
        "tol": base.is_size,
    }

    def arrays(self, fold: Fold) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        arrays = super().arrays(fold)
        _refuse_tiny_columns(arrays[0])
        return arrays

    def targets(self, whole: Whole) -> np.ndarray:
        _refuse_tiny_columns(whole.X)
        return super().targets(whole)

    def solve(self, models: Sequence[Step], squares: Squares) -> Fitted:
        if models[0].kind is LeastSquares:  # It computes in float64, whatever it is given.
            squares = replace(squares, dtype=np.float64)
        moments = squares.moments
        allowed = allowed_error(squares.strict, squares.dtype) * moments.y_deviation
        solutions, is_exact = ridge_path(
            squares.gram, squares.cross, np.zeros(1), squares.test_matrix, allowed, squares.dtype
        )
        if models[0].kind is LeastSquares:
            spread = np.sqrt(moments.gram.diagonal() / moments.weight)
            is_exact &= varies(spread, moments.centre + moments.offset)[squares.used].all()
        elif len(squares.used):
            values = np.linalg.eigvalsh(squares.gram)
            if values[0] <= values[-1] * _cut(models[0]) ** 2:
                return squares.fitted(solutions, {0: say("engine.truncates")})
        return squares.fitted(solutions, ill_conditioned(is_exact, squares.dtype))

    def leave_one_out(self, models: Sequence[Step], whole: Whole) -> tuple[Fitted, np.ndarray] | None:
        X = whole.X
        if whole.weights is not None or whole.scaler_weights is not None or X.shape[1] >= len(X) - 1:
            return None
        if self.is_spoilt_by_float32(models, whole):
            return None
        Y = self.targets(whole)
        scaled = whole.scaled or models[0].kind is LeastSquares
        scores, left = least_squares_left_out(X, Y, scaled, _cut(models[0]))
        dtype = np.float64 if models[0].kind is LeastSquares else whole.dtype
        return LeftOutScores(scores[None], None, dtype), left[None]


def _refuse_tiny_columns(X: np.ndarray) -> None:
    sizes = np.abs(X[:: len(X) // ROWS_TO_JUDGE_ROUNDING + 1]).max(axis=0)
    if ((sizes > 0) & (sizes < SMALLEST_COLUMN)).any():
        raise Declined("engine.tiny-column")


def _cut(model: Step) -> float:
    return max(CUT_MARGIN * model.settings.get("tol", 0.0), DEPENDENT)
