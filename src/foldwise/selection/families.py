"""The built-in candidates, sized by the table's shape and never by its target."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.messages import say
from foldwise.models.learners import Learner, Method
from foldwise.models.views import CENTRES, Shape
from foldwise.selection.lines import Cost, Line

DEFAULT_FAMILIES = ("linear", "kernel", "knn", "forest", "boosting")
LONG_TABLE = 30_000  # Rows. Past this, neighbours cost too much.
VERY_LONG_TABLE = 250_000  # Past this, linear models and one coarser boosting line are tried.
WIDE_TABLE = 200  # Columns, if also more than the rows. Past this, the best few columns are tried alone.
MOST_LINEAR_COLUMNS = 2000
MOST_EXPANDED_CELLS = 40_000_000
MOST_TREE_COLUMNS = 1000
FEW_COLUMNS = (10, 100)
MANY_CLASSES = 20
FOREST_CELLS = 400_000  # Leaves times outputs in one tree, which bounds a forest's memory.
TREE_COUNTS = (5, 10, 18, 30, 45, 70, 100, 140, 200, 280, 400, 560, 800)
NEIGHBOUR_COUNTS = (100, 70, 50, 35, 25, 18, 13, 9, 7, 5, 3, 2, 1)


@dataclass(frozen=True)
class TableShape:
    rows: int
    columns: int  # About how many there are once encoded.
    n_classes: int
    metric: str

    @property
    def outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def is_wide(self) -> bool:
        return self.columns > max(WIDE_TABLE, self.rows)

    @property
    def is_long(self) -> bool:
        return self.rows > LONG_TABLE

    @property
    def is_very_long(self) -> bool:
        return self.rows > VERY_LONG_TABLE

    def keep(self, most: int) -> int | None:
        return most if self.columns > most else None

    def width(self, keep: int | None) -> int:
        return keep or self.columns


def baseline_line(metric: str) -> Line:
    learner = Learner("median" if metric == "mae" else "mean")
    return Line("baseline", say("models.baseline"), "baseline", learner, None, ({},), Cost(0, 0))


def built_in_lines(families: Iterable[str], table: TableShape) -> list[Line]:
    """Simplest first."""
    makers = {
        "linear": _linear,
        "descent": _descent,
        "knn": _neighbours,
        "kernel": _kernel,
        "forest": _forest,
        "boosting": _boosting,
    }
    return [line for family, make in makers.items() if family in families for line in make(table)]


def _along(setting: str, values: Iterable[Any]) -> tuple[dict[str, Any], ...]:
    return tuple({setting: value} for value in values)


def _powers(highest: float, lowest: float, step: float) -> list[float]:
    return [float(f"{10**power:.2g}") for power in np.arange(highest, lowest - step / 2, -step)]


def _path(table: TableShape, method: Method, shape: Shape, keep: int | None, sharpness: float = 1.0) -> Line:
    """A penalised linear model on one view of the columns, from the strongest penalty to the weakest."""
    width = {"plain": table.width(keep), "splines": 6 * table.width(keep), "kernel": CENTRES}[shape]
    strongest = float(np.ceil(np.log10(table.rows if shape == "kernel" else table.rows * width**0.5)))
    first_reach = margin = None
    if method == "ridge":
        alphas = _powers(strongest, {"plain": -4, "splines": -2, "kernel": -5}[shape], 0.5)
    elif method == "lasso":
        alphas, first_reach, margin = _powers(-0.5, -4 if shape == "plain" else -3.25, 0.25), 9, 3
    else:
        strongest -= 2 if shape == "kernel" else 1
        alphas = _powers(strongest, -3, 1 if table.n_classes > MANY_CLASSES else 0.5)
        first_reach, margin = sum(alpha >= (0.03 if shape == "kernel" else 0.3) for alpha in alphas), 2
    passes = 1 if method == "ridge" else 2 if method == "lasso" else 6 * table.outputs
    cost = Cost(passes * (1e-3 + 1e-7 * min(width, table.rows) ** 2), passes * 2e-8 * width)
    name, label = str(method), say(f"models.{method}")
    if shape == "splines":
        name, label = f"{name}-splines", say("models.on-splines", model=label)
    if shape == "kernel":
        name = f"kernel-{name}-{'sharp' if sharpness >= 1 else 'smooth'}"
        label = say(
            "models.sharp" if sharpness >= 1 else "models.smooth", model=say(f"models.kernel-{method}")
        )
    elif keep is not None:
        name, label = f"{name}-top{keep}", say("models.on-best", model=label, columns=keep)
    learner = Learner(method, shape=shape, keep=keep, sharpness=sharpness)
    family = "kernel" if shape == "kernel" else "linear"
    return Line(name, label, family, learner, "alpha", _along("alpha", alphas), cost, first_reach, margin)


def _linear(table: TableShape) -> Iterator[Line]:
    dense: Method = "logistic" if table.n_classes else "ridge"
    methods: list[Method] = [dense] if table.n_classes else ["lasso", dense]
    if table.is_wide:
        yield from (_path(table, dense, "plain", keep) for keep in FEW_COLUMNS)
    yield from (_path(table, method, "plain", table.keep(MOST_LINEAR_COLUMNS)) for method in methods)
    room = min(FEW_COLUMNS[0] if table.is_wide else 150, MOST_EXPANDED_CELLS // (6 * table.rows))
    if room >= min(table.columns, FEW_COLUMNS[0]) and table.n_classes <= MANY_CLASSES:
        yield from (_path(table, method, "splines", table.keep(room)) for method in methods)


def _descent(table: TableShape) -> Iterator[Line]:
    keep = table.keep(MOST_LINEAR_COLUMNS)
    cost = Cost(0.05, 1e-6 * table.width(keep) * table.outputs)
    for norm in (1, 1.5, 2, 3, np.inf):
        learner = Learner("descent", {"norm": float(norm)}, keep=keep)
        label = say("models.descent", norm="∞" if norm == np.inf else f"{norm:g}")
        points = _along("alpha", _powers(1, -4, 0.5))
        yield Line(f"descent-l{norm:g}", label, "descent", learner, "alpha", points, cost)


def _nonlinear_keep(table: TableShape, most: int) -> int | None:
    return table.keep(FEW_COLUMNS[1] if table.is_wide else most)


def _neighbours(table: TableShape) -> Iterator[Line]:
    keep = _nonlinear_keep(table, MOST_TREE_COLUMNS)
    counts = [count for count in NEIGHBOUR_COUNTS if count <= table.rows // 3]
    learner = Learner("knn", {"weights": "distance"}, "bounded", keep)
    cost = Cost(3e-3, 1e-5 + 3e-11 * table.rows * table.width(keep))
    points = _along("n_neighbors", counts[:: -2 if table.n_classes > MANY_CLASSES else -1][::-1])
    yield Line("knn", say("models.knn"), "knn", learner, "n_neighbors", points, cost)


def _kernel(table: TableShape) -> Iterator[Line]:
    keep = _nonlinear_keep(table, MOST_TREE_COLUMNS)
    for sharpness in (0.2,) if table.n_classes > MANY_CLASSES else (0.2, 1.0):
        yield _path(table, "logistic" if table.n_classes else "ridge", "kernel", keep, sharpness)


def _forest(table: TableShape) -> Iterator[Line]:
    keep = _nonlinear_keep(table, MOST_TREE_COLUMNS)
    width = table.width(keep)
    least_leaf = max(1, table.rows * table.outputs // FOREST_CELLS)
    share = min(1.0, (2.0 if table.n_classes else 3.0) / width**0.5)
    settings = {"n_estimators": 50, "max_features": round(share, 2)}
    cost = Cost(0.04, 2e-5 + 4e-6 * share * width)
    points = _along("min_samples_leaf", (4 * least_leaf, least_leaf))
    learner = Learner("forest", settings, keep=keep)
    yield Line("extra-trees", say("models.forest"), "forest", learner, "min_samples_leaf", points, cost)


def _boosting(table: TableShape) -> Iterator[Line]:
    keep = _nonlinear_keep(table, MOST_TREE_COLUMNS)
    leaf = int(np.clip(table.rows // 50, 2, 20))
    common = {"subsample": 0.8, "subsample_freq": 1, "reg_lambda": 1.0}
    variants: dict[str, dict[str, Any]] = {
        "shallow": {
            "num_leaves": 6,
            "learning_rate": 0.08,
            "colsample_bytree": 0.5,
            "min_child_samples": leaf,
        },
        "deep": {"num_leaves": 31, "learning_rate": 0.06, "colsample_bytree": 0.7, "min_child_samples": leaf},
    }
    for depth, variant in variants.items():
        learner = Learner("boosting", common | variant, keep=keep)
        cost = Cost(
            1e-3 * variant["num_leaves"] * table.outputs, (1e-5 + 5e-7 * table.width(keep)) * table.outputs
        )
        points = _along("n_estimators", TREE_COUNTS)
        label = say(f"models.boosting-{depth}")
        yield Line(f"boosting-{depth}", label, "boosting", learner, "n_estimators", points, cost, 9, 2)
