"""Grows the very trees that an estimator would, one at a time, with the checks of its input made once."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_sample_weight

from foldwise.engine import compat
from foldwise.engine.shortcuts.base import Fold
from foldwise.engine.steps import Step

LARGEST_SEED = np.iinfo(np.int32).max


class Grower(ABC):
    """`checked` is an estimator that has been fitted on the fold, and so has accepted it."""

    checked: Any

    @abstractmethod
    def grow(self, number: int, settings: dict[str, Any]) -> Any:
        """The `tree_` of the estimator's tree of that number, had it these settings."""

    def as_input(self, X: Any) -> Any:
        return compat.tree_input(self.checked, X)


class LoneTreeGrower(Grower):
    def __init__(self, model: Step, fold: Fold) -> None:
        self.model, self.fold = model, fold

    def grow(self, number: int, settings: dict[str, Any]) -> Any:
        self.checked = self.model.build().set_params(**settings)
        return self.checked.fit(self.fold.X, self.fold.y, sample_weight=self.fold.weights).tree_


class ForestGrower(Grower):
    def __init__(self, model: Step, fold: Fold, trees: int) -> None:
        forest = model.build()
        self.seeds = check_random_state(forest.random_state).randint(LARGEST_SEED, size=trees).tolist()
        self.tree_kind = type(forest.estimator)
        self.settings = {name: getattr(forest, name) for name in forest.estimator_params}
        # A forest of one stump checks the table and the settings. Out-of-bag scores change no prediction.
        forest.set_params(n_estimators=1, max_depth=1, n_jobs=None, random_state=0)
        forest.oob_score = forest.oob_score and not forest.bootstrap
        self.checked = forest.fit(fold.X, fold.y, sample_weight=fold.weights)
        self.X = check_array(fold.X, accept_sparse="csc", dtype=np.float32, ensure_all_finite=False)
        # A tree finds the gaps, and orders a sparse table, only while it checks its input.
        self.must_check = sparse.issparse(self.X) or bool(np.isnan(self.X).any())
        self.y = np.asarray(fold.y)
        if hasattr(forest, "classes_"):
            self.y = np.searchsorted(forest.classes_, self.y)
        self.draws, self.chances, self.weights = compat.forest_sampling(forest, fold.y, fold.weights)

    def grow(self, number: int, settings: dict[str, Any]) -> Any:
        seed = self.seeds[number]
        generator = np.random.RandomState(seed)
        weights = self.weights if self.draws is None else self._bootstrap(generator)
        generator.seed(seed)  # The tree starts from its seed again; a second generator would take longer.
        tree = self.tree_kind(**self.settings | settings | {"random_state": generator})
        with config_context(skip_parameter_validation=True):
            return tree.fit(self.X, self.y, sample_weight=weights, check_input=self.must_check).tree_

    def _bootstrap(self, generator: np.random.RandomState) -> np.ndarray:
        """Each row's weight in one tree."""
        rows = len(self.y)
        if self.chances is None:
            drawn = generator.randint(0, rows, self.draws)
        else:
            drawn = generator.choice(rows, self.draws, p=self.chances)
        weights = np.bincount(drawn, minlength=rows).astype(np.float64)
        if self.weights is not None:
            weights *= self.weights
        if getattr(self.checked, "class_weight", None) == "balanced_subsample":
            weights *= compute_sample_weight("balanced", self.y, indices=drawn)
        return weights
