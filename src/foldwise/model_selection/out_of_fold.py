"""`cross_val_predict`, and a search's `oof_predictions_`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import model_selection as original
from sklearn.base import clone
from sklearn.preprocessing import LabelEncoder

from foldwise.engine import (
    EVERY_SPLIT,
    FEWEST_SPLITS_TO_CROSS,
    Data,
    Declined,
    Fitted,
    LeftOut,
    Outcome,
    Plan,
    Readings,
    Run,
    Split,
    Workers,
    compat,
    rewinding,
)
from foldwise.messages import InputError
from foldwise.model_selection.cautions import check_order
from foldwise.model_selection.scoring import PREDICTIONS, Answers
from foldwise.model_selection.sharing import plan_for
from foldwise.model_selection.turns import Turns
from foldwise.model_selection.validation import prepare


@compat.validated_like(original.cross_val_predict)
def cross_val_predict(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    method: str = "predict",
) -> Any:
    """As `sklearn.model_selection.cross_val_predict`."""
    arguments = dict(locals())
    (group,) = Plan.of(estimator, [{}], FEWEST_SPLITS_TO_CROSS).groups
    if not (group.across and hasattr(estimator, method) and (method == "predict" or np.ndim(y) == 1)):
        predictions = original.cross_val_predict(**arguments)
        check_order(estimator, cv, y)
        return predictions
    data, splits = prepare("cross_val_predict", estimator, X, y, groups, cv, None, params)
    if not is_partition(splits, compat.count_rows(data.X)):
        raise InputError("model_selection.not-a-partition")
    if method != "predict":
        data = Data(data.X, LabelEncoder().fit_transform(data.y), data.fit_params)
    return predict_partition(
        estimator, data, splits, method, n_jobs, verbose=verbose, pre_dispatch=pre_dispatch
    )


def is_partition(splits: Sequence[Split], rows: int) -> bool:
    if isinstance(splits, LeftOut):
        return True
    tested = np.concatenate([np.arange(rows)[test] for _, test in splits])
    return len(tested) == rows and bool(np.bincount(tested, minlength=rows).all())


@dataclass(frozen=True)
class _Responses:
    method: str
    reads_training: bool = False

    def read(self, fitted: Fitted, parts: Sequence[tuple[Any, np.ndarray]], data: Data) -> Readings:
        # scikit-learn has its own rules, and warnings, for a class that a training fold lacks.
        if self.method != "predict" and fitted.classes is not None and len(fitted.classes) <= data.y.max():
            raise Declined("engine.one-class")
        return {PREDICTIONS: Answers(fitted, parts[0][0], None)[self.method]}

    def read_left_out(self, fitted: Fitted, data: Data) -> Readings:
        return self.read(fitted, [(None, np.empty(0))], data)


def predict_partition(
    estimator: Any, data: Data, splits: Sequence[Split], method: str, n_jobs: int | None, **options: Any
) -> np.ndarray:
    with Workers(data, n_jobs, **options).ready() as workers:
        turns = Turns(workers)
        plan, engine = plan_for(estimator, [{}], workers, splits, turns)
        run = Run(plan, splits, _Responses(method), engine, strict=True, probes=True, only_shared=True)
        with rewinding(turns.generators):
            outcomes = [outcome for outcome in run.outcomes() if outcome.error is None]
        left = np.ones(plan.shape, dtype=bool)
        for outcome in outcomes:
            outcome.strike_off(left)
        tasks = ((index, clone(estimator), splits[index], method) for _, index in turns.each(plan, left))
        pieces = [*pieces_of(outcomes, 0), *workers.run(_predict, tasks)]
    return assemble(pieces, splits, compat.count_rows(data.X))


def _predict(data: Data, index: int, estimator: Any, split: Split, method: str) -> tuple[int, Any]:
    return index, compat.fit_and_predict(estimator, data.X, data.y, *split, data.fit_params, method)


def pieces_of(outcomes: Sequence[Outcome], candidate: int) -> list[tuple[int, Any]]:
    """One candidate's predictions, each with the number of its split."""
    return [
        (outcome.split, outcome.readings[PREDICTIONS][place])
        for outcome in outcomes
        for place in np.flatnonzero(outcome.candidates == candidate)
    ]


def assemble(pieces: Sequence[tuple[int, Any]], splits: Sequence[Split], rows: int) -> np.ndarray:
    """The pieces in the rows' order. A later piece replaces what a piece for every split had in its place."""
    arrays = [(index, np.asarray(values)) for index, values in pieces]
    dtype = np.result_type(*{values.dtype for _, values in arrays})
    whole = np.empty((rows, *arrays[0][1].shape[1:]), dtype=dtype)
    for index, values in arrays:
        whole[slice(None) if index == EVERY_SPLIT else splits[index][1]] = values
    return whole
