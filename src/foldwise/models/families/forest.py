"""Extremely randomised trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from foldwise.messages import say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.family import Family
from foldwise.models.families.grid import FitTime, Grid, Problem, along
from foldwise.models.recipe import Predictor, Recipe
from foldwise.models.script import Script

SIZES, THOROUGH_SIZES = (10, 20, 40), (15, 40, 120)
MOST_CELLS = 400_000  # Leaves times outputs in one tree, which bounds a forest's memory.
LEAF = -1
FEW_ROWS = 10  # Up to here, NumPy's calls cost more than its work, so all the trees are walked at once.


class Forest(Family):
    kind = "forest"
    promise = 5
    losses = ("squared", "log", "poisson")

    def grids(self, problem: Problem) -> Iterator[Grid]:
        view = problem.view()
        width = problem.width(view)
        share = min(1.0, (1.2 if problem.n_classes else 2.5) / width**0.5)
        finest = max(problem.least_leaf, problem.rows * problem.outputs // MOST_CELLS)
        leaves = {"extra-trees": finest}
        if problem.has_few_families:
            leaves = {"extra-trees-coarse": 3 * finest, **leaves}
        sizes = THOROUGH_SIZES if problem.is_thorough else SIZES
        points, trees = along("n_estimators", sizes), sizes[-1]
        fit_time = FitTime(trees * 7.5e-4, trees * (5e-7 + 5e-8 * share * width))
        loss = {"criterion": "poisson"} if problem.objective.loss == "poisson" else {}
        for name, leaf in leaves.items():
            recipe = problem.recipe(
                self, "forest", view, max_features=round(share, 3), min_samples_leaf=leaf, **loss
            )
            yield Grid(
                name, say(f"models.{name}"), recipe, points, fit_time, say("models.setting-n_estimators")
            )

    def estimator(self, recipe: Recipe) -> Any:
        forest = ExtraTreesClassifier if recipe.n_classes else ExtraTreesRegressor
        return forest(**recipe.settings, random_state=recipe.seed)

    def fit(self, recipe: Recipe, X: Any, y: np.ndarray, weights: Weights) -> Predictor:
        forest = self.estimator(recipe).fit(X, y, sample_weight=weights)
        return Trees(tuple(Tree.of(tree.tree_) for tree in forest.estimators_))

    def code(self, recipe: Recipe, script: Script) -> str:
        return script.call(type(self.estimator(recipe)), **recipe.settings, random_state=recipe.seed)

    def is_too_slow(self, problem: Problem) -> bool:
        return not problem.is_small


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
class Trees(Predictor):
    kind: ClassVar[str] = "forest"
    trees: tuple[Tree, ...]

    def outputs(self, X: np.ndarray) -> np.ndarray:
        X = np.ascontiguousarray(X, dtype=np.float32)  # As the trees saw it when they were grown.
        if len(X) <= FEW_ROWS:
            return self._outputs_of_few(X)
        return np.divide(sum(tree.outputs(X) for tree in self.trees), len(self.trees))

    def _outputs_of_few(self, X: np.ndarray) -> np.ndarray:
        roots, children, features, thresholds = self._joined
        rows, nodes = np.arange(len(X)), np.repeat(roots[:, None], len(X), axis=1)
        while ((after := children[nodes, (X[rows, features[nodes]] > thresholds[nodes]) * 1]) != nodes).any():
            nodes = after
        reached = zip(self.trees, nodes - roots[:, None], strict=True)
        return np.divide(sum(tree.values[tree.children[at, 1]] for tree, at in reached), len(self.trees))

    @cached_property
    def _joined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each tree's root, and all the nodes' children, features and thresholds. A leaf is its own child."""
        sizes = [len(tree.children) for tree in self.trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children, features, thresholds = (
            np.concatenate([getattr(tree, name) for tree in self.trees])
            for name in ("children", "features", "thresholds")
        )
        is_leaf = children[:, 0] == LEAF
        children += np.repeat(roots, sizes)[:, None]
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        return roots, children, np.where(is_leaf, 0, features), thresholds
