"""The built-in candidates, sized by the table's shape and never by its target."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.messages import Message, say
from foldwise.models.learners import Learner, Method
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
TREE_COUNTS = (5, 10, 18, 30, 45, 70, 100, 150, 220, 320, 460, 670, 1000)
COARSE_TREE_COUNTS = TREE_COUNTS[:9]
FOREST_SIZES = (10, 20, 40)
CENTRES = 150
ROWS_A_COLUMN_FOR_WHOLE_PATH = 20  # A lasso path then costs less than the Gram matrix that it starts from.
ROWS_FOR_FINE_BINS = 500
NEIGHBOUR_COUNTS = (50, 35, 25, 18, 13, 9, 7, 5, 3, 2, 1)


@dataclass(frozen=True)
class TableShape:
    rows: int
    columns: int  # About how many there are once encoded.
    n_classes: int
    metric: str
    is_thorough: bool  # Few families were named, so each can afford more settings.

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


def _path(table: TableShape, learner: Learner) -> Line:
    """A penalised linear model on one view of the columns, from the strongest penalty to the weakest."""
    shape, method, columns = learner.shape, learner.method, table.width(learner.keep)
    width = {"plain": columns, "splines": 6 * columns, "kernel": learner.centres}[shape]
    strongest = float(np.ceil(np.log10(table.rows if shape == "kernel" else table.rows * columns**0.5)))
    first_reach = margin = None
    if method == "ridge":
        alphas = _powers(strongest, {"plain": -4, "splines": -2, "kernel": -4}[shape], 0.5)
    elif method == "lasso":
        alphas, first_reach, margin = _powers(-0.5, -4 if shape == "plain" else -3.25, 0.25), 9, 3
        if table.rows > ROWS_A_COLUMN_FOR_WHOLE_PATH * width:
            first_reach = None
    else:  # Weak penalties are the slow ones to fit.
        weakest_at_first = {"plain": 0.1, "splines": 1, "kernel": 0.1}[shape]
        step = 1 if table.n_classes > MANY_CLASSES or table.is_long else 0.5
        alphas = _powers(strongest - (3 if shape == "kernel" else 1), -3, step)
        first_reach, margin = max(3, sum(alpha >= weakest_at_first for alpha in alphas)), 2
    passes = 1 if method == "ridge" else 2 if method == "lasso" else 3 * table.outputs
    cost = Cost(passes * (2e-3 + 2e-7 * min(width, table.rows) ** 2), passes * 8e-8 * width)
    family = "kernel" if shape == "kernel" else "linear"
    return Line(
        *_named(learner), family, learner, "alpha", _along("alpha", alphas), cost, first_reach, margin=margin
    )


def _named(learner: Learner) -> tuple[str, Message]:
    name, label = str(learner.method), say(f"models.{learner.method}")
    if learner.shape == "kernel":
        width = "sharp" if learner.sharpness >= 1 else "smooth"
        return f"kernel-{name}-{width}", say(f"models.{width}", model=say(f"models.kernel-{name}"))
    if learner.shape == "splines":
        name, label = f"{name}-splines", say("models.on-splines", model=label)
    if learner.keep is not None:
        name, label = f"{name}-top{learner.keep}", say("models.on-best", model=label, columns=learner.keep)
    return name, label


def _linear(table: TableShape) -> Iterator[Line]:
    dense: Method = "logistic" if table.n_classes else "ridge"
    methods: list[Method] = [dense] if table.n_classes else ["lasso", dense]
    if table.is_wide:
        yield from (_path(table, Learner(dense, keep=keep)) for keep in FEW_COLUMNS)
    yield from (_path(table, Learner(method, keep=table.keep(MOST_LINEAR_COLUMNS))) for method in methods)
    room = min(FEW_COLUMNS[0] if table.is_wide else 150, MOST_EXPANDED_CELLS // (6 * table.rows))
    if room >= min(table.columns, FEW_COLUMNS[0]) and table.n_classes <= MANY_CLASSES:
        yield from (
            _path(table, Learner(method, shape="splines", keep=table.keep(room))) for method in methods
        )


def _descent(table: TableShape) -> Iterator[Line]:
    keep = table.keep(MOST_LINEAR_COLUMNS)
    cost = Cost(0.05, 1e-6 * table.width(keep) * table.outputs)
    for norm in (1, 1.5, 2, 3, np.inf):
        learner = Learner("descent", {"norm": float(norm)}, keep=keep)
        label = say("models.descent", norm="∞" if norm == np.inf else f"{norm:g}")
        points = _along("alpha", _powers(1, -3 if table.rows < 5000 else -4, 0.5))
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
    centres = CENTRES * (3 if table.is_thorough and not table.is_long else 1)
    method: Method = "logistic" if table.n_classes else "ridge"
    for sharpness in (0.3,) if table.n_classes and not table.is_thorough else (0.2, 1.0):
        yield _path(table, Learner(method, shape="kernel", keep=keep, sharpness=sharpness, centres=centres))


def _forest(table: TableShape) -> Iterator[Line]:
    keep = _nonlinear_keep(table, MOST_TREE_COLUMNS)
    width = table.width(keep)
    share = min(1.0, (1.2 if table.n_classes else 2.5) / width**0.5)
    finest = max(
        1 if table.is_thorough or not table.n_classes else 2, table.rows * table.outputs // FOREST_CELLS
    )
    cost = Cost(0.03, 2e-5 + 2e-6 * share * width)
    for name, leaf in {"extra-trees-coarse": 6 * finest, "extra-trees": finest}.items():
        if table.is_thorough or leaf == finest:
            learner = Learner(
                "forest", {"max_features": round(share, 3), "min_samples_leaf": leaf}, keep=keep
            )
            points = _along("n_estimators", FOREST_SIZES)
            yield Line(name, say(f"models.{name}"), "forest", learner, "n_estimators", points, cost)


def _boosting(table: TableShape) -> Iterator[Line]:
    """Random cuts do better on small, noisy tables, and greedy ones where there is detail to find."""
    keep = _nonlinear_keep(table, MOST_TREE_COLUMNS)
    is_coarse = table.is_very_long or table.n_classes > MANY_CLASSES
    leaf = int(np.clip(table.rows // 500, min(5, max(2, table.rows // 30)), 20))
    common = {"learning_rate": 0.2 if is_coarse else 0.1, "min_child_samples": leaf, "colsample_bytree": 0.7}
    randomised: dict[str, Any] = {"num_leaves": 14, "extra_trees": True, "max_bin": 63, "reg_lambda": 1.0}
    greedy = {
        "num_leaves": int(np.clip(table.rows**0.5 / 3, 16, 63)),
        "feature_fraction_bynode": 0.5,
        "reg_lambda": 3.0,
    }
    if table.is_very_long:  # With so many rows there is little to overfit, and few trees must do.
        del greedy["feature_fraction_bynode"]
    if table.rows < ROWS_FOR_FINE_BINS or table.n_classes > MANY_CLASSES:
        greedy["max_bin"] = 63
    if table.metric == "mae":
        randomised["objective"] = "l1"
    for name, variant in {"boosting-randomised": randomised, "boosting": greedy}.items():
        if variant is greedy or not is_coarse:
            learner = Learner("boosting", common | variant, keep=keep)
            cost = Cost(0.02 * table.outputs, (6e-6 + 2e-7 * table.width(keep)) * table.outputs)
            points = _along("n_estimators", COARSE_TREE_COUNTS if is_coarse else TREE_COUNTS)
            first_reach = 4 if table.n_classes > MANY_CLASSES else len(points) if is_coarse else 7
            yield Line(
                name,
                say(f"models.{name}"),
                "boosting",
                learner,
                "n_estimators",
                points,
                cost,
                first_reach,
                margin=1,
            )
