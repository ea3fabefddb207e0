"""Fitted models as plain numbers, which outlive the library versions that fitted them.

Each `outputs(X)` gives one row for each row of X: a single value, or a probability for each class.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.models.boosting import require_lightgbm

LEAF = -1


@dataclass(frozen=True)
class Constant:
    kind: ClassVar[str] = "constant"
    values: np.ndarray

    def outputs(self, X: Any) -> np.ndarray:
        return np.tile(self.values, (len(X), 1))


@dataclass(frozen=True)
class Linear:
    kind: ClassVar[str] = "linear"
    weights: np.ndarray  # (columns, outputs)
    intercepts: np.ndarray

    @classmethod
    def of(cls, coef: np.ndarray, intercept: Any, n_classes: int) -> Self:
        weights, intercepts = np.atleast_2d(coef).T, np.atleast_1d(intercept).astype(float)
        if n_classes == 2 and weights.shape[1] == 1:  # The first class's score is 0.
            weights, intercepts = np.c_[np.zeros(len(weights)), weights], np.r_[0.0, intercepts]
        return cls(np.ascontiguousarray(weights), intercepts)

    def outputs(self, X: np.ndarray) -> np.ndarray:
        scores = X @ self.weights + self.intercepts
        return scores if scores.shape[1] == 1 else softmax(scores, axis=1)


@dataclass(frozen=True)
class Neighbours:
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


@dataclass(frozen=True)
class Tree:
    """A row goes left where its `feature` is at most `threshold`."""

    children: np.ndarray  # (nodes, 2); a leaf holds LEAF, then its row of `values`.
    features: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray  # (leaves, outputs)

    @classmethod
    def of(cls, tree: Any) -> Self:
        children = np.column_stack([tree.children_left, tree.children_right]).astype(np.int32)
        leaves = np.flatnonzero(children[:, 0] == LEAF)
        children[leaves, 1] = np.arange(len(leaves))
        return cls(children, tree.feature.astype(np.int32), tree.threshold.copy(), tree.value[leaves, 0])

    def outputs(self, X: np.ndarray) -> np.ndarray:
        cells, children = X.ravel(), self.children.ravel().astype(np.intp)
        is_leaf = self.children[:, 0] == LEAF
        reached = np.zeros(len(X), dtype=np.intp)
        rows = np.arange(0 if is_leaf[0] else len(X))
        nodes = np.zeros(len(rows), dtype=np.intp)
        while len(rows):
            goes_right = cells[rows * X.shape[1] + self.features[nodes]] > self.thresholds[nodes]
            nodes = children[2 * nodes + goes_right]
            arrived = is_leaf[nodes]
            if arrived.any():
                reached[rows] = nodes
                rows, nodes = rows[~arrived], nodes[~arrived]
        return self.values[self.children[reached, 1]]


@dataclass(frozen=True)
class Forest:
    kind: ClassVar[str] = "forest"
    trees: tuple[Tree, ...]

    def outputs(self, X: np.ndarray) -> np.ndarray:
        X = np.ascontiguousarray(X, dtype=np.float32)  # As the trees saw it when they were grown.
        return np.divide(sum(tree.outputs(X) for tree in self.trees), len(self.trees))


@dataclass(frozen=True)
class Boosting:
    kind: ClassVar[str] = "boosting"
    text: str  # LightGBM's own model format.
    n_classes: int

    def outputs(self, X: np.ndarray) -> np.ndarray:
        predicted = self._booster.predict(X).reshape(len(X), -1)
        return np.hstack([1 - predicted, predicted]) if self.n_classes == 2 else predicted

    @cached_property
    def _booster(self) -> Any:
        return require_lightgbm().Booster(model_str=self.text)
