"""The best constant guess, which every study tries."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.messages import say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.family import Family
from foldwise.models.families.grid import FitTime, Grid, Problem
from foldwise.models.objective import EVERY_LOSS
from foldwise.models.recipe import Recipe
from foldwise.models.script import Script
from foldwise.program import pieces
from foldwise.program.program import Program


class Baseline(Family):
    kind = "baseline"
    is_constant = True
    losses = EVERY_LOSS

    def grids(self, problem: Problem) -> Iterator[Grid]:
        yield Grid("baseline", say("models.baseline"), problem.recipe(self, "constant"), ({},), FitTime(0, 0))

    def estimator(self, recipe: Recipe) -> Any:
        if recipe.n_classes:
            return DummyClassifier(strategy="prior")
        if recipe.objective.aims_at_quantile:
            return DummyRegressor(strategy="quantile", quantile=recipe.objective.level)
        return DummyRegressor(strategy="mean")

    def fit(self, recipe: Recipe, X: Any, y: np.ndarray, weights: Weights) -> Program:
        return pieces.constant(recipe.objective.best_constant(y, weights))

    def code(self, recipe: Recipe, script: Script) -> str:
        estimator = self.estimator(recipe)
        level = {"quantile": estimator.quantile} if recipe.objective.aims_at_quantile else {}
        return script.call(type(estimator), strategy=estimator.strategy, **level)
