"""An estimator and a grid that the user supplied."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from foldwise.engine import FoldRows, predict_fold
from foldwise.messages import InputError, say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.family import Family
from foldwise.models.families.grid import FitTime, Grid, Problem
from foldwise.models.recipe import Reached, Recipe
from foldwise.models.script import Script
from foldwise.models.simplicity import mixed_units, simplicity_key
from foldwise.program.estimator import OwnEstimator, probabilities, running
from foldwise.program.program import Program

TIME_OF_A_POINT = FitTime(5e-3, 1e-5)  # Nothing is known of it.


@dataclass(frozen=True)
class Supplied(Family):
    kind: ClassVar[str] = "supplied"
    promise = 7
    is_supplied = True

    name: str = ""
    prototype: Any = None  # The user's estimator, unfitted.
    points: tuple[dict[str, Any], ...] = ()

    @classmethod
    def of(cls, name: str, entry: Any) -> Self:
        """`entry` is `(estimator, grid)`, or an estimator alone."""
        estimator, grid = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
        has_methods = all(hasattr(estimator, method) for method in ("fit", "predict", "get_params"))
        if isinstance(estimator, type) or not has_methods:
            raise InputError("select.own-not-an-estimator", name=name)
        try:
            points = tuple(ParameterGrid(grid or {}))
            for point in points:
                clone(estimator).set_params(**clone(point, safe=False))
        except (TypeError, ValueError) as error:
            raise InputError("select.own-bad-grid", name=name, reason=str(error)) from error
        return cls(name, clone(estimator), points)

    def grids(self, problem: Problem) -> Iterator[Grid]:
        points, setting_label = self.points, None
        keys = [simplicity_key(self.prototype, point) for point in points]
        if None not in keys and not mixed_units(points):
            order = sorted(range(len(points)), key=lambda index: keys[index] or ())
            points = tuple(points[index] for index in order)
            varied = {setting for point in points for setting in point}
            if len(varied) == 1 and all(points):
                setting_label = say("models.own", name=varied.pop())
        takes_frame = any(
            isinstance(part, ColumnTransformer) for part in self.prototype.get_params().values()
        )
        as_it_is = replace(problem.objective.for_the_mean(), log_offset=None)  # The user chose its loss.
        recipe = replace(problem.recipe(self, "own"), objective=as_it_is, takes_frame=takes_frame)
        fit_time = FitTime(TIME_OF_A_POINT.fixed * len(points), TIME_OF_A_POINT.per_row * len(points))
        yield Grid(
            self.name,
            say("models.own", name=self.name),
            recipe,
            points,
            fit_time,
            setting_label,
            fewest_points=1,
        )

    def estimator(self, recipe: Recipe) -> Any:
        estimator = self._configured(recipe)
        if recipe.n_classes and not hasattr(estimator, "predict_proba"):
            return Adapted(estimator)
        return estimator

    def predict_along(self, recipes: Sequence[Recipe], rows: FoldRows) -> Iterator[Reached]:
        estimators = [self.estimator(recipe) for recipe in recipes]
        if rows.weights is not None:  # A pipeline's `fit` takes them by another name.
            estimators = [Adapted(one) if isinstance(one, Pipeline) else one for one in estimators]
        return map(Reached, predict_fold(estimators, rows))

    def fit(self, recipe: Recipe, X: Any, y: np.ndarray, weights: Weights) -> Program:
        estimator = self._configured(recipe)
        with running(estimator, "select.own-cannot-fit"):
            return Program.of(OwnEstimator(recipe.n_classes, _fitted(estimator, X.copy(), y, weights)))

    def takes_weights(self) -> bool:
        return _weight_keyword(self.prototype) is not None

    def code(self, recipe: Recipe, script: Script) -> str:
        estimator = self._configured(recipe)
        code = estimator.__repr__(N_CHAR_MAX=10**6) if hasattr(estimator, "_repr_html_") else repr(estimator)
        for part in (estimator, *estimator.get_params().values()):
            named = part if callable(part) and hasattr(part, "__name__") else type(part)
            if named.__module__ != "builtins" and named.__name__ in code:
                script.name(named)
        return code

    def _configured(self, recipe: Recipe) -> Any:
        return clone(self.prototype).set_params(**clone(recipe.settings, safe=False))


def _weight_keyword(estimator: Any) -> str | None:
    """The keyword by which its `fit` takes row weights. A pipeline's go to its last step."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := _weight_keyword(last)) and f"{name}__{inner}"
    taken = inspect.signature(estimator.fit).parameters.values()
    is_taken = any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in taken)
    return "sample_weight" if is_taken else None


def _fitted(estimator: Any, X: Any, y: np.ndarray, weights: Weights) -> Any:
    if weights is None:
        return estimator.fit(X, y)
    return estimator.fit(X, y, **{_weight_keyword(estimator) or "sample_weight": weights})


class Adapted(BaseEstimator):
    """Has the engine fit an estimator, and read its `probabilities`, just as the delivered model will."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray, sample_weight: Weights = None) -> Self:
        self.fitted_, self.classes_ = _fitted(clone(self.estimator), X, y, sample_weight), np.unique(y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.fitted_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return probabilities(self.fitted_, X, len(self.classes_))
