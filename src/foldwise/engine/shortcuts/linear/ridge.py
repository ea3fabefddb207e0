"""Ridge: one decomposition of the Gram matrix serves every penalty."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import Ridge

from foldwise.engine.kernels.left_out import ridge_left_out
from foldwise.engine.kernels.moments import centred
from foldwise.engine.kernels.ridge import ridge_path
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Fitted, Fold, Whole
from foldwise.engine.shortcuts.inputs import dense_numbers, float_type
from foldwise.engine.shortcuts.linear.fitted import LeftOutScores, Linear
from foldwise.engine.shortcuts.linear.squares import MOST_GRAM_COLUMNS, SquaredErrorShortcut, Squares
from foldwise.engine.steps import Step
from foldwise.messages import Message, say

# The rounding error allowed in a prediction, in standard deviations of the target.
STRICT_ERROR, LOOSE_ERROR, FLOAT32_ERROR = 1e-9, 1e-6, 1e-4


def allowed_error(strict: bool, dtype: type) -> float:
    if dtype is np.float32:
        return FLOAT32_ERROR
    return STRICT_ERROR if strict else LOOSE_ERROR


def ill_conditioned(is_exact: np.ndarray, dtype: type) -> dict[int, Message]:
    reason = say("engine.float32") if dtype is np.float32 else say("engine.ill-conditioned")
    return dict.fromkeys(np.flatnonzero(~is_exact).tolist(), reason)


class RidgePath(SquaredErrorShortcut):
    name = "ridge"
    kinds = (Ridge,)
    path = ("alpha",)
    allowed: ClassVar = {
        "alpha": base.is_size,
        "copy_X": base.is_flag,
        "fit_intercept": base.is_flag,
        "max_iter": base.or_none(base.is_count),
        "positive": base.one_of(False),
        "random_state": base.or_none(base.is_seed),
        "solver": base.one_of("auto", "cholesky", "svd"),
        "tol": base.is_size,
    }

    def idle_seeds(self, settings: Mapping[str, Any], y: Any) -> int:
        return 0  # Only the solvers that it declines use `random_state`.

    def position(self, settings: Mapping[str, Any]) -> float:
        return -float(settings["alpha"])

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        shape = np.shape(fold.X)
        if len(shape) == 2 and shape[0] < shape[1] and shape[0] <= MOST_GRAM_COLUMNS:
            return self._fit_dual(models, fold)
        return super().fit(models, fold)

    def solve(self, models: Sequence[Step], squares: Squares) -> Fitted:
        allowed = allowed_error(squares.strict, squares.dtype) * squares.moments.y_deviation
        solutions, is_exact = ridge_path(
            squares.gram, squares.cross, _alphas(models), squares.test_matrix, allowed, squares.dtype
        )
        return squares.fitted(solutions, ill_conditioned(is_exact, squares.dtype))

    def _fit_dual(self, models: Sequence[Step], fold: Fold) -> Fitted:
        """With more columns than rows: coef = Xᵀ(XXᵀ + αI)⁻¹y."""
        X, Y, weights = self.arrays(fold)
        has_intercept = models[0].settings["fit_intercept"]
        X, centre, offset = centred(X, weights, has_intercept)
        Y, y_centre, y_offset = centred(Y, weights, has_intercept)
        total = len(Y) if weights is None else weights.sum()
        dtype = float_type(fold.X)
        allowed = allowed_error(fold.strict, dtype) * np.sqrt(np.square(Y).sum(axis=0) / total)

        def test_products() -> np.ndarray:
            return (dense_numbers(fold.X_test) - centre - offset) @ X.T

        duals, is_exact = ridge_path(X @ X.T, Y, _alphas(models), test_products, allowed, dtype)
        coef = (duals.reshape(-1, len(X)) @ X).reshape(len(models), Y.shape[1], -1)
        level = y_centre + y_offset - coef @ offset
        return Linear(coef, level, centre, declined=ill_conditioned(is_exact, dtype), dtype=dtype)

    def leave_one_out(self, models: Sequence[Step], whole: Whole) -> tuple[Fitted, np.ndarray] | None:
        X = whole.X
        if whole.weights is not None or whole.scaler_weights is not None or X.shape[1] > MOST_GRAM_COLUMNS:
            return None
        if self.is_spoilt_by_float32(models, whole):
            return None
        allowed = allowed_error(whole.strict, whole.dtype)
        scores, left = ridge_left_out(X, self.targets(whole), _alphas(models), whole.scaled, allowed)
        return LeftOutScores(scores, None, whole.dtype), left


def _alphas(models: Sequence[Step]) -> np.ndarray:
    return np.array([model.settings["alpha"] for model in models], dtype=np.float64)
