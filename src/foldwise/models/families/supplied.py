"""An estimator and a grid that the user supplied. A fit cannot become plain numbers, so skops stores it."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from foldwise.engine import FoldRows, predict_fold
from foldwise.messages import InputError, say
from foldwise.metrics.formulas import Weights
from foldwise.models.families.family import Family
from foldwise.models.families.grid import FitTime, Grid, Problem
from foldwise.models.recipe import Predictor, Reached, Recipe
from foldwise.models.script import Script
from foldwise.models.simplicity import mixed_units, simplicity_key

TIME_OF_A_POINT = FitTime(5e-3, 1e-5)  # Nothing is known of it.
LONGEST_ERROR = 400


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

    def along(self, recipes: Sequence[Recipe], rows: FoldRows) -> Iterator[Reached]:
        estimators = [self.estimator(recipe) for recipe in recipes]
        if rows.weights is not None:  # A pipeline's `fit` takes them by another name.
            estimators = [Adapted(one) if isinstance(one, Pipeline) else one for one in estimators]
        return map(Reached, predict_fold(estimators, rows))

    def fit(self, recipe: Recipe, X: Any, y: np.ndarray, weights: Weights) -> Predictor:
        estimator = self._configured(recipe)
        with _running(estimator, "select.own-cannot-fit"):
            return FittedEstimator(recipe.n_classes, estimator=_fitted(estimator, X.copy(), y, weights))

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


def in_brief(error: str) -> str:
    """An estimator's error, on one line that fits a message."""
    return " ".join(error.split())[:LONGEST_ERROR]


class SuppliedFailed(InputError):
    """The user's estimator raised. Its own exception is the cause."""


@contextmanager
def _running(estimator: Any, code: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = in_brief(f"{type(error).__name__}: {error}")
        raise SuppliedFailed(code, name=type(estimator).__name__, reason=reason) from error


def dumped(estimator: Any) -> bytes:
    """skops writes a function or a class as its name, so only reading it back shows that it is stored."""
    from skops import io

    try:
        dump = io.dumps(estimator)
        io.loads(dump, trusted=io.get_untrusted_types(data=dump))
    except Exception as error:  # Both run the user's code.
        raise InputError("select.cannot-store-own", reason=in_brief(str(error))) from error
    return dump


def probabilities(classifier: Any, X: Any, n_classes: int) -> np.ndarray:
    """Where it has none, its scores through a softmax: they rank rows rightly, though uncalibrated."""
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(X), dtype=float)
    if hasattr(classifier, "decision_function"):
        scores = np.asarray(classifier.decision_function(X), dtype=float).reshape(len(X), -1)
        scores = np.c_[np.zeros(len(X)), scores] if scores.shape[1] == 1 else scores
        if scores.shape[1] == n_classes:
            return softmax(scores, axis=1)
    classes = getattr(classifier, "classes_", range(n_classes))
    return (np.asarray(classifier.predict(X))[:, None] == classes).astype(float)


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


@dataclass(frozen=True)
class FittedEstimator(Predictor):
    """Holds `estimator` while in use, and `dump` while stored."""

    kind: ClassVar[str] = "supplied"
    n_classes: int
    estimator: Any = None
    dump: bytes = b""

    def outputs(self, X: Any) -> np.ndarray:
        with _running(self.estimator, "select.own-cannot-predict"):
            if not self.n_classes:
                return np.asarray(self.estimator.predict(X), dtype=float).reshape(len(X), 1)
            return probabilities(self.estimator, X, self.n_classes)

    def packed(self) -> Self:
        return replace(self, estimator=None, dump=dumped(self.estimator))

    def types_to_trust(self) -> list[str]:
        from skops import io

        return io.get_untrusted_types(data=self.dump)

    def unpacked(self) -> Self:
        """Runs code that the stored folder names."""
        from skops import io

        try:
            return replace(self, estimator=io.loads(self.dump, trusted=self.types_to_trust()), dump=b"")
        except (ImportError, AttributeError, TypeError, ValueError, KeyError) as error:
            raise InputError("predict.cannot-open-own", reason=str(error)) from error
