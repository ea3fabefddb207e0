"""Nearest neighbours, weighted by their distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.messages import say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.family import Family
from foldwise.models.families.grid import FitTime, Grid, Problem, along
from foldwise.models.recipe import Predictor, Recipe

COUNTS = (50, 35, 25, 18, 13, 9, 7, 5, 3, 2, 1)
FEWER_COUNTS = COUNTS[::2]


class Neighbours(Family):
    kind = "knn"
    least_effort = None  # Its model is the training rows.
    promise = 1

    def grids(self, problem: Problem) -> Iterator[Grid]:
        counts = FEWER_COUNTS if problem.has_many_classes else COUNTS
        points = along("n_neighbors", (count for count in counts if count <= problem.rows // 3))
        recipe = problem.recipe(self, "knn", problem.view(shape="bounded"), weights="distance")
        fit_time = FitTime(3e-3, 1e-5 + 3e-11 * problem.rows * problem.width(recipe.view))
        yield Grid("knn", say("models.knn"), recipe, points, fit_time, say("models.setting-n_neighbors"))

    def estimator(self, recipe: Recipe) -> Any:
        estimator = KNeighborsClassifier if recipe.n_classes else KNeighborsRegressor
        return estimator(**recipe.settings, algorithm="brute")

    def fit(self, recipe: Recipe, X: Any, y: np.ndarray, weights: Weights) -> Predictor:
        return KnownRows(X, y, min(recipe.settings["n_neighbors"], len(y)), recipe.settings["weights"])

    def takes_weights(self) -> bool:
        return False


@dataclass(frozen=True)
class KnownRows(Predictor):
    kind: ClassVar[str] = "neighbours"
    points: np.ndarray
    targets: np.ndarray  # Integers for classes.
    count: int
    weights: Literal["uniform", "distance"]

    def outputs(self, X: np.ndarray) -> np.ndarray:
        if self.targets.dtype.kind == "f":
            return self._index(KNeighborsRegressor).predict(X)[:, None]
        return self._index(KNeighborsClassifier).predict_proba(X)

    def _index(self, estimator: type) -> Any:
        return estimator(self.count, weights=self.weights, algorithm="brute").fit(self.points, self.targets)
