"""Gradient descent: folds, penalties and step sizes are rows of one weight matrix.

Each model is trained by its estimator's own code. It reaches the same minimum, to the estimator's `tol`; with
a fixed step size it takes the very same steps.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from foldwise.descent.base import warn_if_unfinished
from foldwise.descent.columns import Columns
from foldwise.descent.estimators import DescentClassifier, DescentRegressor
from foldwise.descent.forms import pose
from foldwise.descent.losses import Loss, SquaredError, log_loss
from foldwise.descent.settings import Recipe
from foldwise.descent.training import Training
from foldwise.engine.data import Split
from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import CrossFoldShortcut, Declined, Fitted, Fold, Whole
from foldwise.engine.shortcuts.inputs import class_codes, dense_numbers, numeric_target, row_weights
from foldwise.engine.shortcuts.linear.fitted import Linear
from foldwise.engine.steps import Step
from foldwise.messages import InputError, Message, say

# The folds trained together hold about this many numbers: their rows' shares, weights and Gram matrices.
MOST_NUMBERS = 5_000_000
MOST_FOLDS = 40
# A column that varies by under this share of its mean may be constant to a scaler, so a real one decides.
BARELY_VARIES = 1e-8


class DescentMatrix(CrossFoldShortcut):
    name = "descent"
    kinds = (DescentRegressor, DescentClassifier)
    path = ("alpha", "norm", "power", "rule", "learning_rate", "max_iter", "tol")
    allowed: ClassVar = base.unchecked(" ".join(path) + " n_iter_no_change") | {
        "loss": base.one_of("squared_error"),
        "quantile": base.one_of(0.5),
        "epsilon": base.one_of(1.35),
        "batch_size": base.one_of(None),
        "early_stopping": base.one_of(False),
        "validation_fraction": base.one_of(None),
        "random_state": base.or_none(base.is_seed),
    }

    def refusal(self, model: Step) -> Message | None:
        if reason := super().refusal(model):
            return reason
        try:
            Recipe.of(model.settings)
        except InputError as error:
            return error.message
        return None

    def idle_seeds(self, settings: Mapping[str, Any], y: Any) -> int:
        return 0  # Only batches are drawn.

    def position(self, settings: Mapping[str, Any]) -> tuple[Any, ...]:
        recipe = Recipe.of(settings)
        alpha, norm, power = recipe.penalty
        return -alpha, norm, power, recipe.rule, recipe.learning_rate or 0.0, recipe.max_iter, -recipe.tol

    def crosses(self, model: Step) -> bool:
        return True

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        X = dense_numbers(fold.X)
        weights = row_weights(fold.weights, len(X))
        rows = np.ones((1, len(X))) if weights is None else weights[None]
        return _train(models, X, *_target(models[0], fold.y, len(X)), rows, scaled=False)[0]

    def fit_across(
        self, models: Sequence[Step], whole: Whole, splits: Iterable[Split]
    ) -> Iterator[Fitted | None]:
        if whole.scaled and not np.array_equal(whole.weights, whole.scaler_weights):  # type: ignore[arg-type]
            raise Declined("descent.scaler-weights")
        n_rows, width = whole.X.shape
        targets, loss, classes = _target(models[0], whole.y, n_rows)
        per_fold = n_rows + width * (min(width, n_rows) + len(models) * loss.outputs)
        splits = iter(splits)
        while batch := list(islice(splits, int(np.clip(MOST_NUMBERS // per_fold, 1, MOST_FOLDS)))):
            counts = np.array([np.bincount(train, minlength=n_rows) for train, _ in batch], dtype=float)
            rows = counts if whole.weights is None else counts * whole.weights
            usable = rows.sum(axis=1) > 0
            if classes is not None:
                usable &= [np.bincount(targets, fold).all() for fold in counts]
            if whole.scaled and usable.any():
                usable[usable] = _scales_are_clear(whole.X, rows[usable])
            fits: list[Fitted] = []
            if usable.any():
                fits = _train(models, whole.X, targets, loss, classes, rows[usable], whole.scaled)
            for is_usable in usable:
                yield fits.pop(0) if is_usable else None


def _target(model: Step, y: Any, n_rows: int) -> tuple[np.ndarray, Loss, np.ndarray | None]:
    if model.kind is DescentClassifier:
        classes, codes = class_codes(y, n_rows)
        return codes, log_loss(len(classes)), classes
    targets = numeric_target(y, n_rows)
    if targets.ndim > 1:
        raise Declined("engine.target")
    return targets, SquaredError(), None


def _scales_are_clear(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    columns = Columns.measure(X, rows / rows.sum(axis=1, keepdims=True))
    spread = np.sqrt(columns.variance)
    return ((spread == 0) | (spread > BARELY_VARIES * np.abs(columns.mean))).all(axis=1)


def _train(
    models: Sequence[Step],
    X: np.ndarray,
    targets: np.ndarray,
    loss: Loss,
    classes: np.ndarray | None,
    rows: np.ndarray,
    scaled: bool,
) -> list[Fitted]:
    """Every model on every fold. `rows` is (folds, rows): the weight of each row in each fold."""
    recipes = [Recipe.of(model.settings) for model in models]
    shares = rows / rows.sum(axis=1, keepdims=True)
    coef = np.empty((len(rows), len(models), loss.outputs, X.shape[1]))
    intercept = np.empty(coef.shape[:3])
    declined: list[dict[int, Message]] = [{} for _ in rows]
    for family in dict.fromkeys(recipe.family for recipe in recipes):
        members = [point for point, recipe in enumerate(recipes) if recipe.family == family]
        folds, points = np.arange(len(rows)).repeat(len(members)), np.tile(members, len(rows))
        problem = pose(X, targets, shares, loss, recipes[members[0]].may_rotate, scaled)
        training = Training(problem, [recipes[point] for point in points], folds)
        coef[folds, points], intercept[folds, points] = training.run()
        for fold, point, status, is_steady in zip(
            folds, points, training.status, training.always_fell, strict=True
        ):
            # Cut short, a fit is the estimator's own only if its steps were prescribed and never unstable.
            # Steps of unit length do not shrink with the gradient, and so magnify rounding.
            is_replayed = recipes[point].learning_rate is not None and recipes[point].rule != "unit"
            if status == "converged" or (is_steady and is_replayed):
                warn_if_unfinished(status, recipes[point])
            else:
                declined[fold][int(point)] = say("descent.unsteady")
    origin = np.zeros(X.shape[1])
    return [Linear(coef[fold], intercept[fold], origin, classes, left) for fold, left in enumerate(declined)]
