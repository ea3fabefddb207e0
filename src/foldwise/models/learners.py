"""A model and its settings as plain data: builds the estimator, and keeps the numbers of its fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.descent.estimators import DescentClassifier, DescentRegressor
from foldwise.models.boosting import require_lightgbm
from foldwise.models.compat import logistic
from foldwise.models.lasso import RelativeLasso
from foldwise.models.predictors import Boosting, Constant, Forest, Linear, Neighbours, Tree
from foldwise.models.supplied import Supplied
from foldwise.models.views import Shape, ViewStep

Method = Literal[
    "mean", "median", "ridge", "lasso", "logistic", "descent", "knn", "forest", "boosting", "own"
]
Predictor = Constant | Linear | Neighbours | Forest | Boosting | Supplied

# One thread and one fixed way to build histograms make a fit the same on every run.
BOOSTING_SETTINGS = {"n_jobs": 1, "verbose": -1, "force_col_wise": True}
LASSO_SETTINGS = {"max_iter": 10_000, "precompute": True}
DESCENT_SETTINGS: dict[str, Any] = {"max_iter": 2000, "tol": 1e-6}
LOGISTIC_SETTINGS = {"max_iter": 2000, "tol": 1e-5}


# Gives a linear estimator's coefficients and intercepts on some rows.
Solver = Callable[[Any, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def own_solver(estimator: Any, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    estimator.fit(X, y)
    return estimator.coef_, estimator.intercept_


@dataclass(frozen=True)
class Learner:
    method: Method
    settings: dict[str, Any] = field(default_factory=dict)
    shape: Shape = "plain"
    keep: int | None = None
    sharpness: float = 1.0  # Of a kernel: γ times the columns' total variance.
    centres: int = 0
    own: Any = None  # The user's estimator, for the method "own".
    takes_frame: bool = False  # It does its own encoding.

    @property
    def is_constant(self) -> bool:
        return self.method in ("mean", "median")

    def with_settings(self, settings: dict[str, Any]) -> "Learner":
        return replace(self, settings=self.settings | settings)

    def view_step(self, n_classes: int, seed: int) -> ViewStep:
        power = 2.0
        if self.method == "descent" and not n_classes:
            power = 1.0 if self.settings["norm"] == np.inf else self.settings["norm"]
        return ViewStep(
            self.shape, self.keep, self.sharpness, self.centres, (2 - power) / power, n_classes, seed
        )

    def estimator(self, n_classes: int, seed: int) -> Any:
        settings = self.settings
        match self.method:
            case "ridge":
                return Ridge(**settings)
            case "lasso":
                return RelativeLasso(**settings, **LASSO_SETTINGS)
            case "logistic":
                return logistic(**settings, **LOGISTIC_SETTINGS)
            case "descent":
                return (DescentClassifier if n_classes else DescentRegressor)(**settings, **DESCENT_SETTINGS)
            case "knn":
                return (KNeighborsClassifier if n_classes else KNeighborsRegressor)(
                    **settings, algorithm="brute"
                )
            case "forest":
                forest = ExtraTreesClassifier if n_classes else ExtraTreesRegressor
                return forest(**settings, random_state=seed)
            case "boosting":
                lightgbm = require_lightgbm()
                boosting = lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor
                return boosting(**settings, **BOOSTING_SETTINGS, random_state=seed)
        return clone(self.own).set_params(**clone(settings, safe=False))

    def constant(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        if n_classes:
            return np.bincount(y, minlength=n_classes) / len(y)
        return np.array([np.median(y) if self.method == "median" else y.mean()])

    def fit(self, X: Any, y: np.ndarray, n_classes: int, seed: int, solve: Solver = own_solver) -> Predictor:
        """With classes, `y` must hold every one of them."""
        if self.is_constant:
            return Constant(self.constant(y, n_classes))
        if self.method == "knn":
            return Neighbours(X, y, min(self.settings["n_neighbors"], len(y)), self.settings["weights"])
        estimator = self.estimator(n_classes, seed)
        match self.method:
            case "forest":
                return Forest(tuple(Tree.of(tree.tree_) for tree in estimator.fit(X, y).estimators_))
            case "boosting":
                return Boosting(estimator.fit(X, y).booster_.model_to_string(), n_classes)
            case "own":
                return Supplied.fit(estimator, X, y, n_classes)
        return Linear.of(*solve(estimator, X, y), n_classes)
