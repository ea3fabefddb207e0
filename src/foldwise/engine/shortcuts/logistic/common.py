"""What the shortcuts for `LogisticRegression` share: reading its settings and its fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from foldwise.engine.compat import logistic_alpha
from foldwise.engine.kernels.logistic.loss import LogLoss, with_constant
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold, Load, Shortcut
from foldwise.engine.shortcuts.inputs import class_codes, float_type, numbers, row_weights
from foldwise.engine.shortcuts.responses import from_scores
from foldwise.engine.steps import Step
from foldwise.messages import Message, say

# The distance left to the optimum, in the root mean square of the scores weighted by their curvature.
LOOSEST_TOLERANCE, LOOSEST_STRICT_TOLERANCE, TIGHTEST_TOLERANCE = 1e-5, 1e-7, 1e-10
# In strict runs it goes this much further than the estimator's own `tol`.
STRICT_GAIN = 1e-3

# What one of a solver's iterations costs, by the cell and by the row. liblinear's has an inner loop.
PASS_COSTS = {"liblinear": (700, 5000), "sag": (200, 3000), "saga": (300, 3000)}
OTHER_PASS_COSTS = (500, 5000)
# A product of two sparse cells, against one of two dense cells.
SPARSE_PRODUCT_COST = 200

is_unset = base.one_of("deprecated")


class LogisticShortcut(Shortcut):
    kinds = (LogisticRegression,)
    path = ("C", "alpha")
    iterative = True
    walks_path: ClassVar[bool] = True
    probed: ClassVar[bool] = True
    allowed: ClassVar = {
        # Without a penalty the optimum need not exist.
        "C": lambda value: base.is_positive(value) or is_unset(value),
        "alpha": base.is_positive,
        "class_weight": base.or_none(base.is_class_weight),
        "dual": base.one_of(False, "deprecated"),
        "fit_intercept": base.is_flag,
        "intercept_scaling": lambda value: base.is_positive(value) or is_unset(value),
        "l1_ratio": base.one_of(0),
        "max_iter": base.is_count,
        "n_jobs": base.or_none(lambda value: isinstance(value, int)),
        "penalty": base.one_of("deprecated", "l2"),
        "random_state": base.or_none(base.is_seed),
        "solver": base.one_of("auto", "lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"),
        "tol": base.is_size,
        "verbose": base.one_of(0),
        "warm_start": base.is_flag,
    }

    def refusal(self, model: Step) -> Message | None:
        settings = model.settings
        if reason := super().refusal(model):
            return reason
        if of_other_versions := model.changes.keys() - vars(model.base).keys():
            return say("engine.unknown-setting", name=min(of_other_versions))
        gives_both = not is_unset(settings["C"]) and settings.get("alpha", 1) != 1
        gives_neither = is_unset(settings["C"]) and "alpha" not in settings
        if gives_both or gives_neither:
            return say("engine.setting", name="C", value=str(settings["C"]))
        return None

    def idle_seeds(self, settings: Mapping[str, Any], y: Any) -> int | None:
        if settings["random_state"] is not None:
            return 0
        if settings["solver"] in ("liblinear", "sag", "saga"):
            return 1
        # With an L1 penalty, the others take a seed at each Newton step.
        return None if l1_share(settings) else 0

    def stops_by_optimality(self, settings: Mapping[str, Any]) -> bool:
        # These two stop when the coefficients move slowly, wherever the intercept is.
        return settings["solver"] not in ("sag", "saga") and settings["tol"] <= base.USUAL_TOL

    def position(self, settings: Mapping[str, Any]) -> float:
        return -logistic_alpha(settings)


def l1_share(settings: Mapping[str, Any]) -> Any:
    """The penalty's `l1_ratio`, which the older `penalty` overrules."""
    if base.one_of("l1", "l2")(settings.get("penalty")):
        return float(settings["penalty"] == "l1")
    return settings["l1_ratio"]


def plain_cost(load: Load, settings: Mapping[str, Any]) -> float:
    """That of the probing fit."""
    a_cell, a_row = PASS_COSTS.get(settings["solver"], OTHER_PASS_COSTS)
    return base.FIT_OVERHEAD + (load.iterations + 2) * (
        a_cell * load.cells * load.outputs + a_row * load.rows
    )


def alphas_of(models: Sequence[Step]) -> np.ndarray:
    return np.array([logistic_alpha(model.settings) for model in models])


def tolerance_of(settings: Mapping[str, Any], strict: bool) -> float:
    if strict:
        return float(np.clip(STRICT_GAIN * settings["tol"], TIGHTEST_TOLERANCE, LOOSEST_STRICT_TOLERANCE))
    return float(np.clip(settings["tol"], TIGHTEST_TOLERANCE, LOOSEST_TOLERANCE))


def penalised_constant(settings: Mapping[str, Any]) -> float | None:
    """liblinear's intercept is the coefficient of a constant column, of this value, and so is penalised."""
    if settings["solver"] != "liblinear" or not settings["fit_intercept"]:
        return None
    return 1.0 if is_unset(settings["intercept_scaling"]) else float(settings["intercept_scaling"])


def labelled_rows(
    settings: Mapping[str, Any], fold: Fold, rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The classes, each row's place among them, and each row's weight."""
    classes, codes = class_codes(fold.y, rows)
    if settings["solver"] == "liblinear" and len(classes) > 2:
        raise Declined("engine.setting", name="solver", value="liblinear")
    weights = with_class_weights(row_weights(fold.weights, rows), settings["class_weight"], classes, codes)
    return classes, codes, weights


def with_class_weights(
    weights: np.ndarray | None, class_weight: Any, classes: np.ndarray, codes: np.ndarray
) -> np.ndarray | None:
    totals = np.bincount(codes, weights)
    if not totals.all():
        raise Declined("engine.weights")
    if class_weight is None:
        return weights
    if class_weight == "balanced":
        factors = totals.mean() / totals
    elif class_weight.keys() <= set(classes.tolist()):
        factors = np.array([class_weight.get(label, 1.0) for label in classes.tolist()], dtype=np.float64)
    else:
        raise Declined("engine.setting", name="class_weight", value=str(class_weight))
    return factors[codes] if weights is None else factors[codes] * weights


@dataclass(frozen=True)
class FoldProblem:
    """A fold's loss, in its own columns and, for an intercept, a last one that holds `constant`."""

    loss: LogLoss
    classes: np.ndarray
    constant: float | None
    is_penalised: np.ndarray

    @classmethod
    def of(cls, settings: Mapping[str, Any], fold: Fold) -> "FoldProblem":
        X = numbers(fold.X)
        classes, codes, weights = labelled_rows(settings, fold, X.shape[0])
        constant = penalised_constant(settings)
        is_free = settings["fit_intercept"] and constant is None
        constant = 1.0 if is_free else constant
        Z = X if constant is None else with_constant(X, constant)
        is_penalised = np.ones(Z.shape[1], dtype=bool)
        is_penalised[-1] = not is_free
        return cls(LogLoss(Z, codes, weights), classes, constant, is_penalised)

    def columns_of(self, X: Any) -> Any:
        return numbers(X) if self.constant is None else with_constant(numbers(X), self.constant)


class Solutions(Fitted):
    """`coef` has shape (models, outputs, the problem's columns)."""

    def __init__(self, problem: FoldProblem, coef: np.ndarray, declined: dict[int, Message]) -> None:
        super().__init__(len(coef), problem.classes, declined)
        self.problem, self.coef = problem, coef

    def respond(self, X: Any, method: str) -> np.ndarray:
        Z = self.problem.columns_of(X)
        if sparse.issparse(Z):
            scores = np.stack([Z @ coef.T for coef in self.coef])
        else:
            # Under an L1 penalty many rows tie. BLAS rounds by a row's place, which would rank them.
            scores = np.einsum("rc,moc->mro", np.ascontiguousarray(Z), self.coef)
        return from_scores(scores.astype(float_type(X), copy=False), self.classes, method)


def unsolved(points: Sequence[int]) -> dict[int, Message]:
    return dict.fromkeys(points, say("engine.no-optimum"))
