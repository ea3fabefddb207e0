"""Support vector machines: one matrix of distances serves every `gamma`, and one kernel every `C`.

libsvm still does the solving. It is given the kernel whole, which matrix products make many times faster than
its own loop over pairs of rows.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.svm import SVC, SVR
from sklearn.utils import check_array, gen_batches
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import validate_data

from foldwise.engine.kernels.pairs import Kernel, kernel_matrices
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold, Shortcut
from foldwise.engine.shortcuts.inputs import row_weights
from foldwise.engine.steps import Step
from foldwise.messages import Message, say

MEGABYTE = 2**20
# The kernel between new rows and training rows is made in pieces of this many cells.
PIECE_CELLS = 2**22
# The rounding allowed in a kernel's exponent: a thousandth of the solver's usual tolerance.
LARGEST_ROUNDING = 1e-6
# libsvm keeps a kernel in float32, which rounds larger values by more than the margin of 1.
LARGEST_VALUE = 1e7
# A solution whose weights stay under this share of their bound suits any larger `C`. So does one
# nearer the bound, but there the solver would seldom stop at the same digits.
FAR_FROM_BOUND = 0.5
# On fewer rows, a kernel takes no longer than finding out whether it is worth making.
FEWEST_ROWS_TO_SAMPLE, SAMPLE_ROWS = 600, 200
# About the nanoseconds that a pair of rows takes: here, and in libsvm. A product's cost is by the column.
MATRIX_COST, KERNEL_COST, PRODUCT_COST = 3, 3, 0.04
LIBSVM_COST, LIBSVM_PRODUCT_COST = 12, 0.25
SPARSE_VALUE_COST = 10


class SupportVectors(Shortcut):
    name = "support vectors"
    kinds = (SVC, SVR)
    path = ("gamma", "degree", "coef0", "epsilon", "C")
    iterative = True
    allowed: ClassVar = {
        **base.unchecked("break_ties cache_size decision_function_shape probability shrinking tol verbose"),
        "C": base.is_positive,
        "class_weight": base.or_none(base.is_class_weight),
        "coef0": base.is_size,
        "degree": base.is_count,
        "epsilon": base.is_size,
        "gamma": lambda value: base.is_size(value) or base.one_of("scale", "auto")(value),
        # The sigmoid's problem is not convex, so rounding could lead to another solution altogether.
        "kernel": base.one_of("rbf", "linear", "poly"),
        # So could stopping the solver early.
        "max_iter": base.one_of(-1),
        "random_state": base.or_none(base.is_seed),
    }

    def caveat(self, settings: Mapping[str, Any], may_reseed: bool) -> Message:
        return say("engine.shared-kernel")

    def idle_seeds(self, settings: Mapping[str, Any], y: Any) -> int | None:
        if settings.get("random_state") is not None:
            return 0
        # libsvm always takes a seed, and uses it only for the folds that calibrate its probabilities.
        return 1 if base.one_of(False, "deprecated")(settings.get("probability", False)) else None

    def position(self, settings: Mapping[str, Any]) -> tuple[Any, ...]:
        """A setting that the kernel ignores makes no other model."""
        gamma = 0.0 if settings["kernel"] == "linear" else settings["gamma"]
        shape = (settings["degree"], settings["coef0"]) if settings["kernel"] == "poly" else ()
        return isinstance(gamma, str), gamma, shape, settings.get("epsilon", 0.0), settings["C"]

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        X, y = validate_data(models[0].build(), fold.X, fold.y, accept_sparse="csr", dtype=np.float64)
        weights = row_weights(fold.weights, X.shape[0])
        if weights is not None and not weights.all():  # libsvm drops such rows, and loses their places.
            raise Declined("engine.zero-weights")
        users: dict[Kernel, list[int]] = {}
        for point, model in enumerate(models):
            users.setdefault(_kernel(model.settings, X), []).append(point)
        _refuse_large_values(X, list(users))
        batches = _within_memory(list(users), X.shape[0])
        if not _pays(models, len(users), X, y):
            raise Declined("engine.few-support-vectors")
        machines: dict[int, Any] = {}
        for kernels in batches:
            for kernel, matrix in zip(kernels, kernel_matrices(X, X, kernels), strict=True):
                solved = _solve([models[point] for point in users[kernel]], matrix, y, weights)
                machines.update(zip(users[kernel], solved, strict=True))
            del matrix  # Before the next is made.
        return _Machines(machines, users, X)


def _kernel(settings: Mapping[str, Any], X: Any) -> Kernel:
    name, gamma = settings["kernel"], settings["gamma"]
    if name == "linear":
        return Kernel(name)
    if gamma == "auto":
        gamma = 1 / X.shape[1]
    elif gamma == "scale":
        variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        gamma = 1 / (X.shape[1] * variance) if variance else 1.0
    if name == "rbf":
        return Kernel(name, float(gamma))
    return Kernel(name, float(gamma), int(settings["degree"]), float(settings["coef0"]))


def _refuse_large_values(X: Any, kernels: list[Kernel]) -> None:
    """Far from zero, distances are mostly rounding, and products too large for libsvm."""
    square = row_norms(X, squared=True).max()
    for name, gamma, degree, coef0 in kernels:
        if name == "rbf":
            is_safe = gamma * square * np.finfo(np.float64).eps <= LARGEST_ROUNDING
        else:
            largest = gamma * square + coef0 if name == "poly" else square
            is_safe = largest <= LARGEST_VALUE ** (1 / degree)
        if not is_safe:
            raise Declined("engine.large-values")


def _within_memory(kernels: list[Kernel], rows: int) -> list[list[Kernel]]:
    """The kernels to make together. That takes two matrices; one kernel alone takes one."""
    needed, allowed = rows**2 * 8 / MEGABYTE, get_config()["working_memory"]
    if needed > allowed:
        raise Declined("engine.kernel-memory", needed=math.ceil(needed), allowed=int(allowed))
    return [kernels] if 2 * needed <= allowed else [[kernel] for kernel in kernels]


def _pays(models: Sequence[Step], kernels: int, X: Any, y: np.ndarray) -> bool:
    """libsvm computes only the support vectors' rows of a kernel. Fits on a sample tell their share."""
    rows = X.shape[0]
    if rows < FEWEST_ROWS_TO_SAMPLE:
        return True
    sample = np.linspace(0, rows - 1, SAMPLE_ROWS).astype(int)
    if models[0].kind is SVC:
        sample = np.union1d(sample, np.unique(y, return_index=True)[1])
    width = X.nnz / rows * SPARSE_VALUE_COST if sparse.issparse(X) else X.shape[1]
    cost = MATRIX_COST + KERNEL_COST * kernels + PRODUCT_COST * width
    for model in models:
        share = len(model.build().fit(X[sample], y[sample]).support_) / len(sample)
        cost -= share * (LIBSVM_COST + LIBSVM_PRODUCT_COST * width)
        if cost < 0:
            return True
    return False


def _solve(models: list[Step], matrix: np.ndarray, y: Any, weights: np.ndarray | None) -> list[Any]:
    """A fitted estimator for each of the models of one kernel."""
    machines: list[Any] = []
    for model in models:
        machine = model.build().set_params(kernel="precomputed")
        if machines and _also_solves(machines[-1], machine, weights):
            machines.append(machines[-1])
            continue
        with config_context(assume_finite=True):  # Spares a pass over the matrix.
            machines.append(machine.fit(matrix, y, sample_weight=weights))
    return machines


def _also_solves(solved: Any, other: Any, weights: np.ndarray | None) -> bool:
    """Whether the other differs only by a larger `C`, and no weight of this solution comes near its bound."""
    # Probabilities come from further fits, on parts of the rows.
    if solved.epsilon != other.epsilon or solved.C > other.C or hasattr(solved, "predict_proba"):
        return False
    bound = solved.C * np.min(getattr(solved, "class_weight_", 1.0))
    if weights is not None:
        bound *= weights.min()
    return bool(np.abs(solved.dual_coef_).max(initial=0) < FAR_FROM_BOUND * bound)


class _Machines(Fitted):
    def __init__(self, machines: dict[int, Any], users: dict[Kernel, list[int]], X: Any) -> None:
        super().__init__(len(machines), getattr(machines[0], "classes_", None))
        self.machines, self.users, self.X = machines, users, X

    def has(self, method: str) -> bool:
        return hasattr(self.machines[0], method)

    def respond(self, X: Any, method: str) -> np.ndarray:
        X = check_array(X, accept_sparse="csr", dtype=np.float64)
        pieces = gen_batches(X.shape[0], PIECE_CELLS // self.X.shape[0] + 1)
        return np.concatenate([self._respond(X[piece], method) for piece in pieces], axis=1)

    def _respond(self, X: Any, method: str) -> np.ndarray:
        answers: dict[int, np.ndarray] = {}
        matrices = kernel_matrices(X, self.X, list(self.users))
        for points, matrix in zip(self.users.values(), matrices, strict=True):
            with config_context(assume_finite=True):
                answers |= {point: getattr(self.machines[point], method)(matrix) for point in points}
        return np.stack([answers[point] for point in range(self.count)])
