"""Nearest neighbours: one query for the largest k holds the answer for every smaller one."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold, Shortcut
from foldwise.engine.shortcuts.inputs import class_codes, dense_numbers, numeric_target
from foldwise.engine.steps import Step
from foldwise.messages import say

# Squared distances this close, as a share of the points' squared lengths, may be ordered by rounding.
TIE = 1e-13
# Neighbours asked for beyond the largest k, to see where a tie ends.
SPARE = 2
# scikit-learn's "auto" searches by brute force above this many columns.
MOST_TREE_COLUMNS = 15


class Neighbours(Shortcut):
    name = "neighbours"
    kinds = (KNeighborsClassifier, KNeighborsRegressor)
    path = ("n_neighbors", "weights")
    takes_weights = False
    allowed: ClassVar = {
        **base.unchecked("algorithm leaf_size n_jobs p"),
        "metric": base.one_of("minkowski", "euclidean", "manhattan", "chebyshev", "l1", "l2", "cityblock"),
        "metric_params": base.one_of(None),
        "n_neighbors": base.is_count,
        "weights": base.one_of("uniform", "distance"),
    }

    def position(self, settings: Mapping[str, Any]) -> tuple[int, str]:
        return int(settings["n_neighbors"]), settings["weights"]

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        return _Index(models, fold)


class _Index(Fitted):
    def __init__(self, models: Sequence[Step], fold: Fold) -> None:
        X = (
            fold.X
            if getattr(fold.X, "dtype", None) == np.float32 and not fold.strict
            else dense_numbers(fold.X)
        )
        classes = None
        if models[0].kind is KNeighborsClassifier:
            classes, self.targets = class_codes(fold.y, len(X))
        elif np.asarray(fold.y).dtype == np.float32:
            raise Declined("engine.float32")
        else:
            self.targets = numeric_target(fold.y, len(X))
        self.ks = [int(model.settings["n_neighbors"]) for model in models]
        self.weightings = [model.settings["weights"] for model in models]
        algorithm = models[0].settings["algorithm"]
        self.is_brute = algorithm == "brute" or (algorithm == "auto" and X.shape[1] > MOST_TREE_COLUMNS)
        # From half the rows on, "auto" changes its search, and with it the order of ties.
        most = len(X) // 2 - 1 if algorithm == "auto" and not self.is_brute else len(X)
        too_many = {point: say("engine.many-neighbours") for point, k in enumerate(self.ks) if k > most}
        if len(too_many) == len(models):
            raise Declined("engine.many-neighbours")
        super().__init__(len(models), classes, too_many)
        self.ks = [min(k, most) for k in self.ks]
        self.estimator = models[0].build().fit(fold.X, fold.y)
        self.strict, self.rows = fold.strict, len(X)
        self.reach = float(np.einsum("ij,ij->i", X, X).max()) if self.is_brute else 0.0
        self.asked: tuple[Any, Any] = (None, None)

    def respond(self, X: Any, method: str) -> np.ndarray:
        if self.asked[0] is not X:
            self.asked = X, self.estimator.kneighbors(X, min(max(self.ks) + SPARE, self.rows))
        distances, neighbours = self.asked[1]
        targets = self.targets[neighbours]
        means = {name: self._means(targets, _weights(distances, name)) for name in set(self.weightings)}
        values = np.stack([means[name][k] for k, name in zip(self.ks, self.weightings, strict=True)])
        unsure = self._ties(distances, targets)[:, np.array(self.ks) - 1].T
        if self.classes is not None and method == "predict":
            for point in np.flatnonzero(np.array(self.weightings) == "distance").tolist():
                top = np.sort(values[point], axis=1)
                unsure[point] |= top[:, -1] - top[:, -2] < TIE
            values = self.classes[values.argmax(axis=2)]
        for point in np.flatnonzero(unsure.any(axis=1)).tolist():
            if point not in self.declined:
                self._redo(values[point], point, unsure[point], X, method)
        return values

    def _means(self, targets: np.ndarray, weights: np.ndarray) -> dict[int, np.ndarray]:
        """For each k, the weighted mean of the first k targets, or the classes' shares among them."""
        rows, wanted = np.arange(len(targets)), set(self.ks)
        sums = np.zeros((len(rows), *(targets.shape[2:] if self.classes is None else self.classes.shape)))
        weights = np.ascontiguousarray(weights.T)
        totals, shape = weights.cumsum(axis=0), (-1,) + (1,) * (sums.ndim - 1)
        means = {}
        for k in range(max(wanted)):
            if self.classes is None:
                sums += targets[:, k] * weights[k].reshape(shape)
            else:
                sums[rows, targets[:, k]] += weights[k]
            if k + 1 in wanted:
                means[k + 1] = sums / totals[k].reshape(shape)
        return means

    def _ties(self, distances: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(rows, k − 1): whether the k-th neighbour ties with the next, among rows whose targets differ."""
        squares = np.square(distances, dtype=np.float64)
        tied: np.ndarray = np.zeros(distances.shape, dtype=bool)
        tied[:, :-1] = np.diff(squares, axis=1) <= TIE * (squares[:, 1:] + self.reach)
        rows = np.flatnonzero(tied.any(axis=1))
        if len(rows):
            links, targets = tied[rows], targets[rows].reshape(len(rows), tied.shape[1], -1)
            matters = np.zeros_like(links)
            matters[:, :-1] = links[:, :-1] & (targets[:, 1:] != targets[:, :-1]).any(axis=2)
            # A tie that reaches the end of the query may go on, with any target.
            matters[:, -1] = distances.shape[1] < self.rows
            runs = np.concatenate([[0], np.cumsum(~links.ravel())[:-1]])
            tied[rows] = links & (np.bincount(runs, matters.ravel())[runs] > 0).reshape(links.shape)
        return tied

    def _redo(self, values: np.ndarray, point: int, rows: np.ndarray, X: Any, method: str) -> None:
        self.estimator.n_neighbors, self.estimator.weights = self.ks[point], self.weightings[point]
        # Brute force rounds by a row's place in its batch, so its very choice needs the same batch.
        if (self.is_brute and self.strict) or not isinstance(X, np.ndarray):
            values[:] = getattr(self.estimator, method)(X)
        else:
            values[rows] = getattr(self.estimator, method)(X[rows])


def _weights(distances: np.ndarray, weighting: str) -> np.ndarray:
    if weighting == "uniform":
        return np.ones(distances.shape)
    # A row that coincides with training rows takes its answer from those alone.
    with np.errstate(divide="ignore"):
        return np.where(distances[:, :1] == 0, distances == 0, 1 / distances)
