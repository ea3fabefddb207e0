"""Grows LightGBM's trees step by step."""

from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from foldwise.messages import InputError, say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.growing import Growth
from foldwise.models.recipe import Recipe
from foldwise.program import pieces
from foldwise.program.program import Program


def _for_counts(y: np.ndarray, weights: Weights) -> np.ndarray:
    """A Poisson loss's curvature is the mean itself. These weights make it 1, whatever the target's unit."""
    weights = np.ones(len(y)) if weights is None else weights
    return weights / (np.average(y, weights=weights) or 1.0)


class GrowingTrees(Growth):
    def __init__(
        self, recipe: Recipe, X: np.ndarray, y: np.ndarray, weights: Weights, X_test: np.ndarray | None
    ) -> None:
        lightgbm, self._n_classes = import_lightgbm(), recipe.n_classes
        objective: dict[str, Any] = {"objective": "binary" if recipe.n_classes else "l2"}
        if recipe.n_classes > 2:
            objective = {"objective": "multiclass", "num_class": recipe.n_classes}
        # One thread and one fixed way to build histograms make a fit the same on every run.
        running = {
            "seed": recipe.seed,
            "num_threads": 1,
            "force_col_wise": True,
            "metric": "None",
            "verbose": -1,
        }
        parameters = objective | recipe.settings | running
        parameters.pop("n_estimators", None)
        if recipe.objective.loss == "poisson":
            weights = _for_counts(y, weights)
            if not y.any():  # LightGBM refuses a mean of 0, which has no logarithm.
                parameters["objective"] = "l2"
        categories = list(range(len(recipe.encoding.coded or ())))
        rows = lightgbm.Dataset(X, y, weight=weights, categorical_feature=categories, params=parameters)
        self._booster = lightgbm.Booster(parameters, rows)
        if X_test is not None:  # It then keeps their scores up to date, tree by tree. It is given no targets.
            self._booster.add_valid(
                rows.create_valid(X_test, np.zeros(len(X_test)), params=parameters), "test"
            )
        self._size, self._rounds = 0, list[int]()

    def grow_to(self, size: int) -> None:
        for _ in range(size - self._size):
            self._booster.update()
        self._size = size
        self._rounds.append(self._booster.current_iteration())  # A step that finds no split adds no tree.

    def test_outputs(self) -> np.ndarray:
        seen = []

        def read(predicted: np.ndarray, rows: Any) -> tuple[str, float, bool]:
            seen.append(predicted.copy())
            return "", 0.0, False

        self._booster.eval_valid(read)
        predicted = seen[0].reshape(len(seen[0]), -1)
        return np.hstack([1 - predicted, predicted]) if self._n_classes == 2 else predicted

    def predictors(self) -> list[Program]:
        return pieces.boosted(self._booster.model_to_string(), self._n_classes, self._rounds)


def import_lightgbm() -> ModuleType:
    """Only on first use: some machines lack its OpenMP runtime."""
    try:
        return import_module("lightgbm")
    except (ImportError, OSError) as error:
        raise InputError("select.needs-lightgbm", fix=say("select.install-openmp")) from error
