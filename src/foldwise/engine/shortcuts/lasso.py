"""Lasso and elastic net: one Gram matrix, then each penalty starts from the last one's solution."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso

from foldwise.engine.kernels.lasso import lasso_path
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Fitted
from foldwise.engine.shortcuts.linear import SquaredErrorShortcut, Squares
from foldwise.engine.steps import Step
from foldwise.messages import say


class LassoPath(SquaredErrorShortcut):
    name = "lasso"
    kinds = (Lasso, ElasticNet)
    path = ("alpha", "l1_ratio")
    iterative = True
    allowed: ClassVar = {
        "alpha": base.is_positive,
        "copy_X": base.is_flag,
        "fit_intercept": base.is_flag,
        "l1_ratio": lambda value: base.is_size(value) and value <= 1,
        "max_iter": base.is_count,
        "positive": base.one_of(False),
        "precompute": base.is_flag,
        "random_state": base.or_none(base.is_seed),
        "selection": base.one_of("cyclic", "random"),
        "tol": base.is_size,
        "warm_start": base.is_flag,
    }

    def position(self, settings: Mapping[str, Any]) -> tuple[float, float]:
        return -float(settings["alpha"]), -float(settings.get("l1_ratio", 1))

    def solve(self, models: Sequence[Step], squares: Squares) -> Fitted:
        alphas, ratios = -np.array([self.position(model.settings) for model in models]).T
        alphas *= squares.moments.weight
        solutions = np.empty((len(models), *squares.cross.T.shape))
        converged = np.ones(len(models), dtype=bool)
        for target, y_squares in enumerate(squares.moments.y_squares):
            for ratio in np.unique(ratios):
                path = ratios == ratio
                l1, l2 = alphas[path] * ratio, alphas[path] * (1 - ratio)
                solutions[path, target], done = lasso_path(
                    squares.gram, squares.cross[:, target], y_squares, l1, l2
                )
                converged[path] &= done
        failed = np.flatnonzero(~converged).tolist()
        return squares.fitted(solutions, dict.fromkeys(failed, say("engine.no-optimum")))
