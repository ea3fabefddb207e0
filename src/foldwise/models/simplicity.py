"""Which way the common settings make a model simpler."""

import math
from collections import ChainMap
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

# Kinds of setting, from the one that limits a model most directly. +1: a larger value is more complex.
_DIRECTIONS: tuple[Mapping[str, int], ...] = (
    {"degree": 1, "n_knots": 1, "n_bins": 1, "k": 1, "percentile": 1, "n_components": 1},
    {"n_features_to_select": 1, "n_nonzero_coefs": 1, "n_clusters": 1, "hidden_layer_sizes": 1},
    {"max_depth": 1, "max_leaf_nodes": 1, "num_leaves": 1, "n_neighbors": -1, "radius": -1},
    {"alpha": -1, "C": 1, "ccp_alpha": -1, "l2_regularization": -1, "reg_alpha": -1, "reg_lambda": -1},
    {"gamma": 1, "l1_ratio": -1, "shrinkage": -1, "reg_param": -1, "var_smoothing": -1},
    {"min_samples_leaf": -1, "min_samples_split": -1, "min_child_samples": -1, "min_child_weight": -1},
    {"min_impurity_decrease": -1, "min_split_gain": -1, "min_weight_fraction_leaf": -1},
    {"n_estimators": 1, "max_iter": 1, "learning_rate": 1},
    {"max_features": 1, "colsample_bytree": 1, "subsample": 1, "max_samples": 1},
)
_KNOWN = {name: sign for kind in _DIRECTIONS for name, sign in kind.items()}
_ORDER = {name: place for place, name in enumerate(_KNOWN)}
# Where a name means something else: a quantile, a false-discovery rate, a least gain.
_OTHER_MEANINGS: Mapping[tuple[str, str], int | None] = {
    ("gradientboostingregressor", "alpha"): None,
    ("lgbmregressor", "alpha"): None,
    ("selectfdr", "alpha"): 1,
    ("selectfpr", "alpha"): 1,
    ("selectfwe", "alpha"): 1,
    ("xgbclassifier", "gamma"): -1,
    ("xgbregressor", "gamma"): -1,
}
_WORDS = {("weights", "uniform"): 0.0, ("weights", "distance"): 1.0, ("k", "all"): math.inf}
# An integer is a count, and a float is a share of the rows, the columns or the variance.
_COUNT_OR_SHARE = (
    "max_features",
    "max_samples",
    "min_samples_leaf",
    "min_samples_split",
    "n_components",
    "n_features_to_select",
)
_UNLIMITED_IF_NONE = ("max_depth", "max_leaf_nodes", "n_components", "max_features", "max_samples")


def complexity(name: str, value: Any, owner: str = "") -> float | None:
    """A number that grows with the model's complexity, or None if that is not known for this setting.

    `name` may be nested (`ridge__alpha`); `owner` is the name of the class that has the setting.
    """
    setting = name.rpartition("__")[2]
    if isinstance(value, str):
        return _WORDS.get((setting, value))
    sign = _OTHER_MEANINGS.get((owner.lower(), setting), _KNOWN.get(setting))
    if sign is None:
        return None
    if setting == "hidden_layer_sizes" and isinstance(value, tuple | list):
        return float(sum(value))
    if (value is None and setting in _UNLIMITED_IF_NONE) or (setting == "max_depth" and value == -1):
        return math.inf
    return sign * float(value) if isinstance(value, Real) else None


def mixed_units(candidates: Sequence[Mapping[str, Any]]) -> str | None:
    """A setting given both as a count and as a share, which cannot be compared without the data."""
    is_count: dict[str, bool] = {}
    for candidate in candidates:
        for name, value in candidate.items():
            if name.rpartition("__")[2] not in _COUNT_OR_SHARE or not isinstance(value, Real):
                continue
            if is_count.setdefault(name, isinstance(value, Integral)) != isinstance(value, Integral):
                return name
    return None


def precedence(name: str) -> tuple[int, str]:
    """Sorts settings so that the one that limits a model most directly comes first."""
    return _ORDER.get(name.rpartition("__")[2], len(_ORDER)), name


def owners(estimator: Any, candidates: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """For each candidate, the class that has each of its settings; failing that, the step's name."""
    parts = {} if estimator is None else estimator.get_params() | {"": estimator}
    return [{name: _owner(name, ChainMap(dict(one), parts)) for name in one} for one in candidates]


def _owner(name: str, parts: Mapping[str, Any]) -> str:
    path = name.rpartition("__")[0]
    return type(parts[path]).__name__ if path in parts else path.rpartition("__")[2]


def simplicity_key(estimator: Any, params: Mapping[str, Any]) -> tuple[float, ...] | None:
    """Sorts candidates that set the same names, simplest first. None if a setting's direction is unknown."""
    (owner,) = owners(estimator, [params])
    key = []
    for name in sorted(params, key=precedence):
        if (size := complexity(name, params[name], owner[name])) is None:
            return None
        key.append(size)
    return tuple(key)
