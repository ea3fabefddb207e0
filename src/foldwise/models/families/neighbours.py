"""Nearest neighbours, weighted by their distance."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.messages import say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.family import Family
from foldwise.models.families.grid import FitTime, Grid, Problem, along
from foldwise.models.recipe import Recipe
from foldwise.program.neighbours import Nearest
from foldwise.program.program import Program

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
        estimator = recipe.task.pick(KNeighborsRegressor, KNeighborsClassifier)
        return estimator(**recipe.settings, algorithm="brute")

    def fit(self, recipe: Recipe, X: Any, y: np.ndarray, weights: Weights) -> Program:
        return Program.of(Nearest(X, y, min(recipe.settings["n_neighbors"], len(y))))

    def takes_weights(self) -> bool:
        return False
