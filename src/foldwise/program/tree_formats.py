"""Reads LightGBM's and scikit-learn's trees as a `Forest`, importing neither.

Each library's own way to compare a cell becomes a threshold that sends every double the same way.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from foldwise.program.trees import Forest

# The bits of LightGBM's `decision_type`, and how near to 0 a cell is read as 0: see its tree.h and meta.h.
HAS_SET, DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
NEARLY_ZERO = float(np.float32(1e-35))
LEAF = -1

_LIGHTGBM_TREE = re.compile(
    r"\nnum_leaves=(?P<n_leaves>.*)\nnum_cat=.*\nsplit_feature=(?P<columns>.*)\nsplit_gain=.*"
    r"\nthreshold=(?P<thresholds>.*)\ndecision_type=(?P<decisions>.*)"
    r"\nleft_child=(?P<left>.*)\nright_child=(?P<right>.*)\nleaf_value=(?P<leaves>.*)"
    r"\nleaf_weight=.*\nleaf_count=.*\ninternal_value=.*\ninternal_weight=.*\ninternal_count=.*"
    r"(?:\ncat_boundaries=0(?P<set_ends>.*)\ncat_threshold=(?P<words>.*))?\nis_linear=0"
)


def from_lightgbm_text(text: str) -> Forest:
    """From `Booster.model_to_string()`. The sums are its raw scores, before any link."""
    header = re.search(r"\nnum_tree_per_iteration=(\d+)\n(?s:.*?)\ntree_sizes=(.*)", text)
    trees = _LIGHTGBM_TREE.findall(text)
    if header is None or len(trees) != len(header[2].split()):
        raise ValueError("this is not LightGBM's text for trees with constant leaves")

    def numbers(name: str, dtype: type = np.int64) -> np.ndarray:
        place = _LIGHTGBM_TREE.groupindex[name] - 1
        return np.fromstring(" ".join(tree[place] for tree in trees).strip(), dtype=dtype, sep=" ")

    n_outputs, sizes = int(header[1]), numbers("n_leaves") - 1
    decisions, thresholds = numbers("decisions"), numbers("thresholds", float)
    if (decisions & ZERO_IS_MISSING).any():
        raise ValueError("trees grown with zero_as_missing cannot be read")
    has_set = (decisions & HAS_SET) > 0
    set_sizes = np.zeros(len(has_set), dtype=np.intp)
    # In a set's place among the thresholds stands its number within the tree.
    set_sizes[has_set], codes = _sets(thresholds[has_set], numbers("set_ends"), numbers("words"))
    thresholds = np.where(has_set, 0.0, _around_zero(thresholds))
    # A column that had no missing cell in training reads one as 0.
    missing_left = np.where(decisions & NAN_IS_MISSING, (decisions & DEFAULT_LEFT) > 0, thresholds >= 0)
    return Forest(
        n_outputs,
        sizes=_narrow(sizes),
        first_outputs=_narrow(np.arange(len(sizes)) % n_outputs),
        columns=_narrow(numbers("columns")),
        thresholds=thresholds,
        missing_left=missing_left & ~has_set,
        set_sizes=_narrow(set_sizes),
        children=_narrow(np.column_stack([numbers("left"), numbers("right")])),
        codes=_narrow(codes),
        leaves=numbers("leaves", float)[:, None],
    )


def _sets(numbers: np.ndarray, ends: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each set's size, and all their codes. A set is some words of 32 bits, counted within its tree."""
    lengths = np.where(numbers == 0, ends, np.diff(ends, prepend=0))
    bits = np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))
    owners = np.repeat(np.arange(len(lengths)), lengths)[bits // 32]
    first_bits = 32 * (np.cumsum(lengths) - lengths)
    return np.bincount(owners, minlength=len(lengths)), bits - first_bits[owners]


def _around_zero(thresholds: np.ndarray) -> np.ndarray:
    """Thresholds that keep together the cells which LightGBM reads as 0."""
    moved = np.where(thresholds < 0, np.nextafter(-NEARLY_ZERO, -1), NEARLY_ZERO)
    return np.where(np.abs(thresholds) <= NEARLY_ZERO, moved, thresholds)


class Nodes(NamedTuple):
    """One of scikit-learn's trees. Formats 1 and 2 store the first four arrays."""

    children: np.ndarray  # (nodes, 2); a leaf holds LEAF, then its row of `values`.
    features: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray  # (leaves, outputs)
    missing_left: np.ndarray | bool = True

    @classmethod
    def of(cls, tree: Any) -> Self:
        """From a fitted estimator's `tree_`, for one target."""
        children = np.column_stack([tree.children_left, tree.children_right])
        leaves = np.flatnonzero(children[:, 0] == LEAF)
        children[leaves, 1] = np.arange(len(leaves))
        return cls(children, tree.feature, tree.threshold, tree.value[leaves, 0], tree.missing_go_to_left > 0)


def from_arrays(trees: Iterable[Nodes]) -> Forest:
    """The sums are the forest's prediction times its number of trees."""
    columns, thresholds, missing_left, children, leaves = [], [], [], [], []
    for tree in trees:
        is_split = tree.children[:, 0] != LEAF
        numbers = np.where(is_split, np.cumsum(is_split) - 1, ~tree.children[:, 1])
        columns.append(tree.features[is_split])
        thresholds.append(tree.thresholds[is_split])
        missing_left.append(np.broadcast_to(tree.missing_left, len(is_split))[is_split])
        children.append(numbers[tree.children[is_split]])
        leaves.append(tree.values)
    sizes = np.array([len(one) for one in columns])
    return Forest(
        leaves[0].shape[1],
        sizes=_narrow(sizes),
        first_outputs=np.zeros(len(sizes), dtype=np.uint8),
        columns=_narrow(np.concatenate(columns)),
        thresholds=_before_rounding(np.concatenate(thresholds)),
        missing_left=np.concatenate(missing_left),
        set_sizes=np.zeros(sizes.sum(), dtype=np.uint8),
        children=_narrow(np.concatenate(children)),
        codes=np.zeros(0, dtype=np.uint8),
        leaves=np.concatenate(leaves),
    )


def _before_rounding(thresholds: np.ndarray) -> np.ndarray:
    """The greatest doubles that are at most these once rounded to float32, as scikit-learn rounds cells."""
    overflow = 2.0**128  # Rounding treats infinity as this number.
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        above = np.nextafter(below, np.float32(np.inf))
        halfway = np.clip(np.array([below, above], dtype=float), -overflow, overflow).mean(axis=0)
        greatest = np.where(halfway.astype(np.float32) == below, halfway, np.nextafter(halfway, -np.inf))
    return np.where(thresholds == np.inf, np.inf, greatest)


def _narrow(integers: np.ndarray) -> np.ndarray:
    """In the smallest signed type that holds them."""
    bound = max(int(integers.max(initial=0)), ~int(integers.min(initial=0)), 0)
    return integers.astype(np.min_scalar_type(~bound))
