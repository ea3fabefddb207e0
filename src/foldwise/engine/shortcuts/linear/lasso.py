"""Lasso and elastic net: one Gram matrix, then each penalty starts from the last one's solution."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso

from foldwise.engine.kernels.lasso import has_one_prediction, lasso_path
from foldwise.engine.relative_lasso import RelativeLasso
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Fitted, Fold, Load
from foldwise.engine.shortcuts.linear.squares import SquaredErrorShortcut, Squares
from foldwise.engine.steps import Step
from foldwise.messages import Message, say

TALL, FEWEST_CELLS_FOR_GRAM = 10, 100_000


class LassoPath(SquaredErrorShortcut):
    name = "lasso"
    kinds = (Lasso, ElasticNet, RelativeLasso)
    path = ("alpha", "l1_ratio")
    iterative = probed = True
    # Centring gives the intercept, and fewer columns in use are no worse conditioned than more.
    eased_by_penalty = True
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

    def refusal(self, model: Step) -> Message | None:
        # Its penalty goes by the target's deviation from the mean, and without an intercept none is taken.
        if model.kind is RelativeLasso and not model.settings["fit_intercept"]:
            return say("engine.setting", name="fit_intercept", value="False")
        return super().refusal(model)

    def idle_seeds(self, settings: Mapping[str, Any], y: Any) -> int:
        targets = math.prod(np.shape(y)[1:])
        return targets if settings["random_state"] is None else 0

    def position(self, settings: Mapping[str, Any]) -> tuple[float, float]:
        return -float(settings["alpha"]), -float(settings.get("l1_ratio", 1))

    def pays(self, load: Load, settings: Mapping[str, Any]) -> bool:
        """Gram matrices, and a few copies of each, against coordinate descent's passes over the rows."""
        plain = load.models * (base.FIT_OVERHEAD + (4 * load.iterations + 100) * load.rows * load.columns)
        shared = load.splits if load.across and load.columns < load.rows else 1
        return load.columns**2 * (load.rows / shared + 400) < plain

    def lines(self, models: Sequence[Step]) -> list[list[int]]:
        ratios = np.array([self.position(model.settings)[1] for model in models])
        return [np.flatnonzero(ratios == ratio).tolist() for ratio in np.unique(ratios)]

    def stops_by_optimality(self, settings: Mapping[str, Any]) -> bool:
        return settings["tol"] <= base.USUAL_TOL

    def for_probing(self, model: Step, fold: Fold) -> Step:
        # Coordinate descent makes the same updates from the Gram matrix as from the rows.
        is_tall = getattr(fold.X, "dtype", None) == np.float64 and fold.X.shape[0] > TALL * fold.X.shape[1]
        if is_tall and isinstance(fold.X, np.ndarray) and fold.X.size > FEWEST_CELLS_FOR_GRAM:
            return replace(model, changes=model.changes | {"precompute": True})
        return model

    def solve(self, models: Sequence[Step], squares: Squares) -> Fitted:
        alphas, ratios = -np.array([self.position(model.settings) for model in models]).T
        alphas *= squares.moments.weight
        if models[0].kind is RelativeLasso:
            alphas *= squares.moments.y_deviation[0] or 1.0
        solutions = np.empty((len(models), *squares.cross.T.shape))
        declined: dict[int, Message] = {}
        for target, y_squares in enumerate(squares.moments.y_squares):
            gram, cross = squares.gram, squares.cross[:, target]
            for ratio in np.unique(ratios):
                path = np.flatnonzero(ratios == ratio)
                l1, l2 = alphas[path] * ratio, alphas[path] * (1 - ratio)
                solutions[path, target], converged = lasso_path(gram, cross, y_squares, l1, l2)
                if squares.strict and ratio == 1:
                    unique = has_one_prediction(gram, cross, solutions[path, target], l1, squares.test_matrix)
                    declined |= dict.fromkeys(path[~unique].tolist(), say("engine.not-unique"))
                declined |= dict.fromkeys(path[~converged].tolist(), say("engine.no-optimum"))
        return squares.fitted(solutions, declined)
