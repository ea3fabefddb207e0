"""The out-of-fold predictions of every candidate."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from foldwise.engine.compat import count_rows
from foldwise.engine.data import Data, LeftOut, Split
from foldwise.engine.plan import Plan
from foldwise.engine.run import Run
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold
from foldwise.engine.shortcuts.linear.fitted import Linear
from foldwise.engine.tasks import EVERY_SPLIT, Outcome, Readings
from foldwise.engine.workers import Workers


@dataclass(frozen=True)
class Predicted:
    """`values` has shape (candidates, test rows[, classes]). A candidate in `errors` has NaN there."""

    split: int
    candidates: np.ndarray
    values: np.ndarray
    errors: dict[int, str]
    seconds: float


@dataclass(frozen=True)
class PredictionReader:
    method: str = "predict"
    # What follows (models, rows) in the shape of the values.
    tail: tuple[int, ...] = ()
    reads_training: bool = False

    def read(self, fitted: Fitted, parts: Sequence[tuple[Any, np.ndarray]], data: Data) -> Readings:
        X, rows = parts[0]
        if self.method == "predict_proba" and not fitted.has(self.method):
            return {"values": np.eye(self.tail[0])[fitted.respond(X, "predict")]}
        values = np.asarray(fitted.respond(X, self.method), dtype=np.float64)
        if self.method == "predict_proba" and values.shape[2:] != self.tail:
            assert fitted.classes is not None
            known, values = values, np.zeros(values.shape[:2] + self.tail)
            values[:, :, fitted.classes] = known[:, :, : len(fitted.classes)]
        return {"values": values.reshape(fitted.count, len(rows), *self.tail)}

    def read_left_out(self, fitted: Fitted, data: Data) -> Readings:
        return self.read(fitted, [(None, np.arange(len(data.y)))], data)


def predict_folds(
    estimator: Any,
    candidates: Sequence[Mapping[str, Any]],
    X: Any,
    y: Any,
    splits: Sequence[Split],
    *,
    method: str = "predict",
    wanted: np.ndarray | None = None,
    n_jobs: int | None = None,
    fit_params: Mapping[str, Any] | None = None,
) -> Generator[Predicted, None, None]:
    """Fits each candidate on each split's training rows and predicts its test rows, as tasks finish.

    Only the pairs in `wanted`, of shape (splits, candidates), are computed. For "predict_proba", y holds
    codes 0..k-1, and a classifier without probabilities gives 1 to its label.
    `fit_params` are named as `Pipeline.fit` takes them, and cut to each split's training rows.
    Closing the iterator stops the work. Under `LeftOut`, a result whose `split` is -1 holds every
    row, with NaN where a later result supplies it; `predict_left_out` puts those together.
    """
    reader = prediction_reader(method, y)
    data = Data(X, y, dict(fit_params or {}))
    plan = Plan.of(estimator, candidates, len(splits), data.fit_params)
    with (
        Workers(data, n_jobs, batch_size=1).ready() as workers,
        closing(Run(plan, splits, reader, workers).outcomes(wanted)) as outcomes,
    ):
        for outcome in outcomes:
            yield _predicted(outcome, splits, reader)


def predict_left_out(
    estimator: Any,
    candidates: Sequence[Mapping[str, Any]],
    X: Any,
    y: Any,
    *,
    method: str = "predict",
    n_jobs: int | None = None,
    fit_params: Mapping[str, Any] | None = None,
) -> Predicted:
    """Leave-one-out as one result: `values[c, i]` is from candidate c fitted without row i."""
    rows = count_rows(X)
    values = np.empty((len(candidates), rows, *prediction_reader(method, y).tail))
    errors: dict[int, str] = {}
    seconds = 0.0
    settings: dict[str, Any] = {"method": method, "n_jobs": n_jobs, "fit_params": fit_params}
    for part in predict_folds(estimator, candidates, X, y, LeftOut(rows), **settings):
        where = slice(None) if part.split == EVERY_SPLIT else slice(part.split, part.split + 1)
        values[part.candidates, where] = part.values
        errors |= part.errors
        seconds += part.seconds
    return Predicted(EVERY_SPLIT, np.arange(len(candidates)), values, errors, seconds)


def linear_solution(
    estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A linear estimator's coefficients (outputs, columns) and intercepts (outputs,) on these rows, from
    its shortcut where that applies."""
    (group,) = Plan.of(estimator, [{}], 1).groups
    if group.shortcut is not None:
        with suppress(Declined):
            fitted = group.shortcut.fit(group.models, Fold(X, y, weights, (X,), False))
            if isinstance(fitted, Linear) and not fitted.declined:
                return fitted.coef[0], fitted.intercept[0]
    plain = clone(estimator).fit(X, y, sample_weight=weights)
    return np.atleast_2d(plain.coef_), np.atleast_1d(plain.intercept_)


def prediction_reader(method: str, y: Any) -> PredictionReader:
    return PredictionReader(method, (int(np.max(y)) + 1,) if method == "predict_proba" else np.shape(y)[1:])


def _predicted(outcome: Outcome, splits: Sequence[Split], reader: PredictionReader) -> Predicted:
    seconds = outcome.fit_seconds + outcome.read_seconds
    if outcome.error is None:
        values, errors = outcome.readings["values"], {}
        if outcome.left is not None:
            values[outcome.left.T] = np.nan
    else:
        values = np.full((len(outcome.candidates), len(splits[outcome.split][1]), *reader.tail), np.nan)
        errors = dict.fromkeys(outcome.candidates.tolist(), outcome.error)
    return Predicted(outcome.split, outcome.candidates, values, errors, seconds)
