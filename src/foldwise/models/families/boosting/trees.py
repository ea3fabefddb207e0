"""Grows LightGBM's trees step by step, and predicts with the stored ones."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, softmax

from foldwise.messages import InputError, say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.growing import Growth
from foldwise.models.recipe import Predictor, Recipe

# Predicting by parts has a cost of its own, which is worth paying only for many rows of few columns.
MANY_ROWS, MOST_COLUMNS, ROUNDS_AT_ONCE = 5000, 100, 32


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
        return _as_outputs(seen[0], self._n_classes)

    def predictors(self) -> list[Predictor]:
        zipped = zlib.compress(_without_ranges(self._booster.model_to_string()).encode(), level=1)
        return [BoostedTrees(zipped, self._n_classes, rounds) for rounds in self._rounds]


def _without_ranges(text: str) -> str:
    """LightGBM lists each column's least and greatest cell, and does not need them to predict."""
    return re.sub(r"(?m)^feature_infos=.*", lambda line: re.sub(r"\[\S*\]", "none", line[0]), text, count=1)


@dataclass(frozen=True)
class BoostedTrees(Predictor):
    kind: ClassVar[str] = "boosting"
    zipped: bytes  # LightGBM's own text format, by zlib.
    n_classes: int
    rounds: int | None = None  # How many of its rounds count; None for all.

    def outputs(self, X: np.ndarray) -> np.ndarray:
        if len(X) < MANY_ROWS or X.shape[1] > MOST_COLUMNS:
            return _as_outputs(self._booster.predict(X, num_iteration=self.rounds), self.n_classes)
        X = np.ascontiguousarray(X)
        scores: Any = sum(part.predict(X, raw_score=True) for part in self._parts)
        if self.n_classes:
            predicted = expit(scores) if self.n_classes == 2 else softmax(scores, axis=1)
        else:
            predicted = np.exp(scores) if self._has_log_link else scores
        return _as_outputs(predicted, self.n_classes)

    @cached_property
    def _parts(self) -> list[Any]:
        """A few trees each, which stay in the processor's cache. That is twice as quick on many rows.

        One booster cannot serve them all: it keeps the rounds last asked for where every thread sees them.
        """
        rounds = self.rounds or self._booster.current_iteration()
        texts = [
            self._booster.model_to_string(min(ROUNDS_AT_ONCE, rounds - first), start_iteration=first)
            for first in range(0, rounds, ROUNDS_AT_ONCE)
        ]
        return [import_lightgbm().Booster(model_str=text) for text in texts]

    @cached_property
    def _has_log_link(self) -> bool:
        return b"\nobjective=poisson" in zlib.decompress(self.zipped)

    @cached_property
    def _booster(self) -> Any:
        return import_lightgbm().Booster(model_str=zlib.decompress(self.zipped).decode())


def _as_outputs(predicted: np.ndarray, n_classes: int) -> np.ndarray:
    predicted = predicted.reshape(len(predicted), -1)
    return np.hstack([1 - predicted, predicted]) if n_classes == 2 else predicted


def import_lightgbm() -> ModuleType:
    """Only on first use: some machines lack its OpenMP runtime."""
    try:
        return import_module("lightgbm")
    except (ImportError, OSError) as error:
        raise InputError("select.needs-lightgbm", fix=say("select.install-openmp")) from error
