"""Linear models fitted by gradient descent, as scikit-learn estimators."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.descent.columns import Matrix
from foldwise.descent.forms import pose
from foldwise.descent.holdout import hold_out
from foldwise.descent.losses import Loss, SquaredError, likeliest, log_loss, probabilities
from foldwise.descent.settings import Recipe, Status
from foldwise.descent.streaming import ONLY, USUAL_BATCH_SIZE, Stream
from foldwise.descent.training import MiniBatchTraining, Training
from foldwise.messages import InputError, say


class _Descent(BaseEstimator):
    def __init__(
        self,
        alpha: float = 1e-4,
        *,
        norm: float = 2,
        power: float | None = None,
        rule: str = "momentum",
        learning_rate: float | str = "auto",
        batch_size: int | None = None,
        max_iter: int = 20_000,
        tol: float = 1e-8,
        early_stopping: bool = False,
        validation_fraction: float | None = None,
        n_iter_no_change: int = 10,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.norm = norm
        self.power = power
        self.rule = rule
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Descends from the best constant guess until the objective stops falling."""
        recipe = Recipe.of(self.get_params())
        X, y, weights = self._read(X, y, sample_weight, reset=True)
        targets, loss = self._encode(y, y)
        random = check_random_state(self.random_state)
        weights, held_out = hold_out(X, targets, weights, loss, recipe.validation_fraction, random)
        problem = pose(X, targets, weights[None] / weights.sum(), loss, recipe.may_rotate)
        if recipe.batch_size is None:
            training = Training(problem, [recipe], ONLY)
        else:
            training = MiniBatchTraining(problem, recipe, recipe.batch_size, random)
        self.history_: dict[str, list[float]] = {}
        for step in range(recipe.max_iter + 1):
            here = training.here
            validation = held_out.score(*problem.to_raw(here.weights, ONLY)) if held_out else None
            self._record(step, here.loss[0], here.objective[0], validation)
            out_of_patience = held_out and recipe.patience and held_out.steps_since_best >= recipe.patience
            if out_of_patience or not training.active[0]:
                break
            training.step()
        self._keep(*(held_out.best if held_out and recipe.patience else training.solution()))
        self._stream = Stream(problem.columns, weights.sum(), updates=step + len(y) // USUAL_BATCH_SIZE)
        self.n_iter_ = step
        self.status_: Status = "converged" if training.active[0] else training.status[0]
        warn_if_unfinished(self.status_, recipe)
        return self

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, classes: Any, sample_weight: ArrayLike | None) -> Self:
        recipe = Recipe.of(self.get_params())
        if recipe.patience:
            raise InputError("descent.streaming-early-stop")
        is_first = not hasattr(self, "coef_")
        X, y, weights = self._read(X, y, sample_weight, reset=is_first)
        targets, loss = self._encode(y, classes if is_first else None)
        # The same seed for every chunk: one that comes round again holds out the same rows.
        seed = self.random_state if isinstance(self.random_state, int) else 0
        weights, held_out = hold_out(
            X, targets, weights, loss, recipe.validation_fraction, check_random_state(seed)
        )
        if is_first:
            self._stream, self.history_, self.n_iter_ = Stream(), {}, 0
        before = self._stream.columns
        problem = self._stream.pose(X, targets, weights, loss)
        if before is None:
            # A first chunk may lack a class, so its shares are no guide to the intercepts.
            start = problem.start(ONLY)[0] * (not is_classifier(self))
        else:
            start = self._stream.resume(np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_), before)
        order = np.random.RandomState([seed, self.n_iter_])
        learned, mean_loss, objective = self._stream.learn(problem, recipe, start, order)
        solution = problem.to_raw(start if learned is None else learned, ONLY)
        self._keep(*solution)
        self.n_iter_ += 1
        self._record(self.n_iter_, mean_loss, objective, held_out.score(*solution) if held_out else None)
        self.status_ = "diverged" if learned is None else "max_steps"
        if learned is None:
            warn_if_unfinished(self.status_, recipe)
        return self

    def _encode(self, y: np.ndarray, classes: Any) -> tuple[np.ndarray, Loss]:
        raise NotImplementedError

    def _keep(self, coef: np.ndarray, intercept: np.ndarray) -> None:
        is_single = not is_classifier(self)
        self.coef_ = coef[0, 0] if is_single else coef[0]
        self.intercept_ = float(intercept[0, 0]) if is_single else intercept[0]

    def _record(self, step: int, loss: float, objective: float, validation: float | None) -> None:
        entry = {"step": step, "loss": float(loss), "objective": float(objective)}
        if validation is not None or "val_loss" in self.history_:
            entry["val_loss"] = np.nan if validation is None else validation
        earlier = len(self.history_.get("step", ()))
        for name, value in entry.items():
            if name not in self.history_:
                self.history_[name] = [np.nan] * earlier
            self.history_[name].append(value)

    def _read(self, X: Any, y: Any, sample_weight: Any, reset: bool) -> tuple[Matrix, np.ndarray, np.ndarray]:
        X, y = validate_data(
            self, X, y, reset=reset, accept_sparse="csr", dtype=np.float64, y_numeric=not is_classifier(self)
        )
        if sparse.issparse(X):
            X = sparse.csr_array(X, copy=not X.has_canonical_format)
            X.sum_duplicates()
        if sample_weight is None or np.isscalar(sample_weight):
            sample_weight = np.full(len(y), 1.0 if sample_weight is None else sample_weight)
        weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
        if weights.shape != y.shape or weights.min() < 0 or not weights.any():
            raise InputError("descent.bad-weights", rows=len(y))
        return X, y, weights

    def _scores(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "coef_")
        rows = validate_data(self, X, reset=False, accept_sparse=("csr", "csc"), dtype=np.float64)
        return rows @ self.coef_.T + self.intercept_


class DescentRegressor(RegressorMixin, _Descent):
    """Minimises `mean squared error + alpha * ‖w‖_norm ** power`, with an unpenalised intercept.

    Parameters
    ----------
    alpha : the penalty's weight, 0 or more.
    norm : its order, from 1 (the lasso, with exact zeros) through 2 (ridge) to `numpy.inf`.
    power : 1 or more. By default `norm`, and 1 for infinity.
    rule : "momentum" (with restarts), "plain", "unit" (steps of a set length) or "adam".
    learning_rate : "auto" finds it from the data. A number applies as if the columns were standardised.
    batch_size : rows in each update. By default `fit` uses all, and `partial_fit` 128.
    max_iter : the most passes over the rows.
    tol : the fit ends when its last third of passes lowered the objective by less than this share.
    early_stopping : ends after `n_iter_no_change` passes with no lower validation loss, and keeps the best.
    validation_fraction : the share of rows held out for `val_loss`. By default none; 0.1 with early stopping.
    random_state : seeds the batches and the validation rows.

    Attributes
    ----------
    coef_, intercept_ : for the columns as given.
    history_ : a dict of lists, `step`, `loss`, `objective` and perhaps `val_loss`, for `foldwise.diagnose`.
    n_iter_, status_ : the passes made, and "converged", "max_steps" or "diverged".

    >>> model = DescentRegressor(alpha=0.5, norm=1).fit([[0, 1], [1, 0], [2, 0], [3, 1]], [0, 2, 4, 6])
    >>> model.coef_.round(3)
    array([1.8, 0. ])
    """

    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """One pass over these rows, from the weights so far."""
        return self._partial_fit(X, y, None, sample_weight)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._scores(X)

    def _encode(self, y: np.ndarray, classes: Any) -> tuple[np.ndarray, Loss]:
        return y.astype(np.float64), SquaredError()


class DescentClassifier(ClassifierMixin, _Descent):
    """Minimises `mean log loss + alpha * ‖w‖_norm ** power`, with unpenalised intercepts.

    With two classes `coef_` has one row. With more it has one for each, and w is all of them as one vector.
    The parameters and attributes are those of `DescentRegressor`, and `classes_`.
    """

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One pass over these rows, from the weights so far. The first call needs all `classes`."""
        if not hasattr(self, "coef_"):
            if classes is None:
                raise InputError("descent.no-classes")
        elif classes is not None and len(changed := np.setxor1d(classes, self.classes_)):
            raise InputError("descent.new-classes", labels=changed.tolist())
        return self._partial_fit(X, y, classes, sample_weight)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return probabilities(self._scores(X))

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = likeliest(self._scores(X))
        return self.classes_[codes]

    def _encode(self, y: np.ndarray, classes: Any) -> tuple[np.ndarray, Loss]:
        check_classification_targets(y)
        if classes is not None:
            self.classes_ = np.unique(classes)
        if len(self.classes_) < 2:
            raise InputError("descent.one-class")
        if classes is not y and not (is_known := np.isin(y, self.classes_)).all():
            raise InputError("descent.new-classes", labels=np.unique(y[~is_known]).tolist())
        return np.searchsorted(self.classes_, y), log_loss(len(self.classes_))


def warn_if_unfinished(status: Status, recipe: Recipe) -> None:
    if status == "diverged":
        warnings.warn(str(say("descent.fit-diverged", rate=recipe.learning_rate)), ConvergenceWarning, 3)
    elif status == "max_steps":
        warnings.warn(str(say("descent.fit-unfinished", steps=recipe.max_iter)), ConvergenceWarning, 3)
