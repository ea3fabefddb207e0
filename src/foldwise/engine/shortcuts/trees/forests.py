"""Trees and forests: the first k trees of a forest are the forest of k, and a deep tree holds shallower ones.

Cutting a tree back gives one that stricter settings could have grown, but not the one of the same seed: a
node that is not split draws no random numbers. So with a seed, a tree is shared only where it needs no cut.
Pruning by `ccp_alpha` comes after growing, and is the same either way.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import joblib
import numpy as np
from sklearn import ensemble, tree
from sklearn.base import is_classifier

from foldwise.engine.compat import count_rows
from foldwise.engine.kernels.pruning import GrownTree, Limits
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold, Shortcut
from foldwise.engine.shortcuts.trees.growing import ForestGrower, Grower, LoneTreeGrower
from foldwise.engine.steps import Step
from foldwise.messages import Message, say


def _is_least_split(value: Any) -> bool:
    return int(value) >= 2 if isinstance(value, Integral) else base.is_positive(value) and value <= 1


class DecisionTree(Shortcut):
    name = "tree"
    kinds: ClassVar[tuple[type, ...]] = (
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        tree.ExtraTreeClassifier,
        tree.ExtraTreeRegressor,
    )
    path: ClassVar[tuple[str, ...]] = ("max_depth", "min_samples_split", "ccp_alpha")
    allowed: ClassVar = {
        **base.unchecked(
            "class_weight criterion max_features max_leaf_nodes min_impurity_decrease min_samples_leaf "
            "min_weight_fraction_leaf monotonic_cst splitter"
        ),
        "categorical_features": base.one_of(None),
        "ccp_alpha": base.is_size,
        "max_depth": base.or_none(base.is_count),
        "min_samples_split": _is_least_split,
        "random_state": base.or_none(base.is_seed),
    }

    def caveat(self, settings: Mapping[str, Any], may_reseed: bool) -> Message | None:
        if settings["random_state"] is None:
            return say("engine.no-seed")
        return say("engine.reseeded") if _may_cut_back(settings, may_reseed) else None

    def position(self, settings: Mapping[str, Any]) -> tuple[Any, ...]:
        # A `min_samples_split` is a count from 2 on, and a share up to 1, so no two are mixed up.
        depth = settings["max_depth"] or math.inf
        return _tree_count(settings), depth, -settings["min_samples_split"], -settings["ccp_alpha"]

    def grower(self, models: Sequence[Step], fold: Fold) -> Grower:
        return LoneTreeGrower(models[0], fold)

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        if np.ndim(fold.y) != 1 and is_classifier(models[0].base):
            raise Declined("engine.target")
        grower = self.grower(models, fold)
        means = _Ensembles(models, fold, grower).means()
        return _Answers(fold.parts, means, getattr(grower.checked, "classes_", None))


class Forest(DecisionTree):
    name = "forest"
    kinds = (
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
    )
    path = ("n_estimators", *DecisionTree.path)
    pays_alone = True
    allowed: ClassVar = {
        **{name: condition for name, condition in DecisionTree.allowed.items() if name != "splitter"},
        **base.unchecked("bootstrap max_samples verbose warm_start"),
        "n_estimators": base.is_count,
        "n_jobs": base.or_none(lambda value: isinstance(value, Integral) and value != 0),
        "oob_score": lambda value: base.is_flag(value) or callable(value),
    }

    def refusal(self, model: Step) -> Message | None:
        # A classifier's tree negates such an array in place, and a forest's trees all hold the same one.
        if is_classifier(model.base) and getattr(model.settings["monotonic_cst"], "dtype", None) == np.int8:
            return say("engine.int8-constraints")
        return super().refusal(model)

    def grower(self, models: Sequence[Step], fold: Fold) -> Grower:
        return ForestGrower(models[0], fold, _tree_count(models[-1].settings))


def _tree_count(settings: Mapping[str, Any]) -> int:
    return int(settings.get("n_estimators", 1))


def _may_cut_back(settings: Mapping[str, Any], may_reseed: bool) -> bool:
    # With a budget of leaves, what one branch may not use goes to another.
    return (may_reseed or settings["random_state"] is None) and settings["max_leaf_nodes"] is None


class _Cut(NamedTuple):
    """How far a model's trees go."""

    limits: Limits
    alpha: float

    @classmethod
    def of(cls, settings: Mapping[str, Any], rows: int) -> "_Cut":
        least = settings["min_samples_split"]
        least = least if isinstance(least, Integral) else max(2, math.ceil(least * rows))
        leaf = settings["min_samples_leaf"]
        if base.is_count(leaf):
            least = max(least, 2 * leaf)
        return cls(Limits(settings["max_depth"] or math.inf, int(least)), float(settings["ccp_alpha"]))


class _Ensembles:
    """Grows the models' trees in order, and keeps of each only what it predicts for the fold's parts."""

    def __init__(self, models: Sequence[Step], fold: Fold, grower: Grower) -> None:
        settings = models[0].settings
        self.grower, self.parts, self.threads = grower, fold.parts, settings.get("n_jobs") or 1
        self.may_cut_back = _may_cut_back(settings, fold.may_reseed)
        self.cuts = [_Cut.of(model.settings, count_rows(fold.X)) for model in models]
        self.counts = [_tree_count(model.settings) for model in models]
        # The models come by rising count, so this leaves each cut with its largest.
        self.trees_needed = dict(zip(self.cuts, self.counts, strict=True))
        self.inputs: list[Any] = []

    def means(self) -> list[np.ndarray]:
        """For each part, the mean of each model's trees: (models, rows, outputs, classes)."""
        totals: dict[tuple[_Cut, int], Any] = {}
        means: list[list[np.ndarray]] = [[] for _ in self.parts]
        for grown, predictions in enumerate(self._predictions(), 1):
            for key, values in predictions.items():
                totals[key] = totals.get(key, 0.0) + values
            for cut, count in zip(self.cuts, self.counts, strict=True):
                if count == grown:
                    for part, found in enumerate(means):
                        found.append(totals[cut, part] / count)
        return [np.stack(found) for found in means]

    def _predictions(self) -> Iterator[dict[tuple[_Cut, int], np.ndarray]]:
        numbers = range(self.counts[-1])
        if self.threads == 1:
            return map(self._predict, numbers)
        in_order = joblib.Parallel(self.threads, backend="threading", return_as="generator")
        return in_order(joblib.delayed(self._predict)(number) for number in numbers)

    def _predict(self, number: int) -> dict[tuple[_Cut, int], np.ndarray]:
        """What each cut's tree of this number predicts for each part."""
        cuts = [cut for cut, needed in self.trees_needed.items() if needed > number]
        predictions = {}
        for grown, masks in self._trees(number, cuts):
            self.inputs = self.inputs or [self.grower.as_input(X) for X in self.parts]
            for part, X in enumerate(self.inputs):
                for cut, leaves in zip(masks, grown.leaves(X, list(masks.values())), strict=True):
                    predictions[cut, part] = grown.nodes.value.take(leaves, axis=0)
        return predictions

    def _trees(self, number: int, cuts: list[_Cut]) -> Iterator[tuple[GrownTree, dict[_Cut, Any]]]:
        """As few trees as serve the cuts, each with the splits that its cuts keep."""
        while cuts:
            if self.may_cut_back:
                depths, sizes = zip(*(cut.limits for cut in cuts), strict=True)
                grown, served = self._grow(number, Limits(max(depths), min(sizes))), cuts
            else:
                loosest = max((cut.limits for cut in cuts), key=lambda limits: (limits.depth, -limits.rows))
                grown = self._grow(number, loosest)
                served = [cut for cut in cuts if cut.limits == loosest or grown.is_also_grown_by(cut.limits)]
            masks, tied = _masks(grown, served)
            yield grown, masks
            for cut in tied:  # Left to scikit-learn's own rounding.
                yield self._grow(number, cut.limits, cut.alpha), {cut: None}
            cuts = [cut for cut in cuts if cut not in masks and cut not in tied]

    def _grow(self, number: int, limits: Limits, alpha: float = 0.0) -> GrownTree:
        depth = None if limits.depth == math.inf else limits.depth
        settings = {"max_depth": depth, "min_samples_split": limits.rows, "ccp_alpha": alpha}
        return GrownTree(self.grower.grow(number, settings), limits)


def _masks(grown: GrownTree, cuts: list[_Cut]) -> tuple[dict[_Cut, np.ndarray | None], list[_Cut]]:
    """The splits that each cut keeps, None for all; and apart, the cuts whose pruning hangs on rounding."""
    masks = {
        cut: None if cut.limits == grown.limits else grown.splits(cut.limits) for cut in cuts if not cut.alpha
    }
    pruning = [cut for cut in cuts if cut.alpha]
    if not pruning:
        return masks, []
    splits = np.stack([grown.splits(cut.limits) for cut in pruning])
    splits, is_tied = grown.pruned(splits, np.array([cut.alpha for cut in pruning]))
    masks |= {cut: kept for cut, kept, tied in zip(pruning, splits, is_tied, strict=True) if not tied}
    return masks, [cut for cut in pruning if cut not in masks]


class _Answers(Fitted):
    def __init__(self, parts: Sequence[Any], means: list[np.ndarray], classes: np.ndarray | None) -> None:
        super().__init__(len(means[0]), classes)
        self.parts, self.means = parts, means

    def respond(self, X: Any, method: str) -> np.ndarray:
        values = next(means for part, means in zip(self.parts, self.means, strict=True) if part is X)
        if self.classes is None:
            return values[:, :, 0, 0] if values.shape[2] == 1 else values[:, :, :, 0]
        shares = values[:, :, 0]
        return self.classes[shares.argmax(axis=2)] if method == "predict" else shares
