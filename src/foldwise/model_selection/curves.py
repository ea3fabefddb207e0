"""`validation_curve` and `learning_curve`."""

import sys
from typing import Any

import numpy as np
from sklearn import model_selection as original
from sklearn.metrics import check_scoring
from sklearn.utils import check_random_state

from foldwise.engine import compat
from foldwise.model_selection.cautions import check_design, check_weights
from foldwise.model_selection.evaluation import Request, evaluate
from foldwise.model_selection.turns import SplitsInTurn
from foldwise.model_selection.validation import prepare

DEFAULT_SIZES = np.linspace(0.1, 1.0, 5)


@compat.validated_like(original.validation_curve)
def validation_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    param_name: str,
    param_range: Any,
    groups: Any = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    error_score: Any = np.nan,
    params: dict[str, Any] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """As `sklearn.model_selection.validation_curve`."""
    arguments = dict(locals())
    scorer = check_scoring(estimator, scoring=scoring)
    try:
        data, splits = prepare(
            "validation_curve", estimator, X, y, groups, cv, scorer, params, splits_lazily=True
        )
    except SplitsInTurn:
        return original.validation_curve(**arguments)
    candidates = [{param_name: value} for value in param_range]
    request = Request(estimator, candidates, data, splits, scorer, error_score, True, verbose=verbose)
    scores = evaluate(request, n_jobs, verbose=verbose, pre_dispatch=pre_dispatch).scores
    return scores["train", "score"], scores["test", "score"]


@compat.validated_like(original.learning_curve)
def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    train_sizes: Any = DEFAULT_SIZES,
    cv: Any = None,
    scoring: Any = None,
    exploit_incremental_learning: bool = False,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    shuffle: bool = False,
    random_state: Any = None,
    error_score: Any = np.nan,
    return_times: bool = False,
    params: dict[str, Any] | None = None,
) -> tuple[np.ndarray, ...]:
    """As `sklearn.model_selection.learning_curve`."""
    if exploit_incremental_learning:  # The sizes already share their work.
        answer = original.learning_curve(**locals())
        check_design(estimator, cv, (), y, check_scoring(estimator, scoring=scoring))
        check_weights(params or {}, {})
        return answer
    scorer = check_scoring(estimator, scoring=scoring)
    data, folds = prepare("learning_curve", estimator, X, y, groups, cv, scorer, params)
    sizes = compat.absolute_train_sizes(train_sizes, len(folds[0][0]))
    if verbose > 0:
        sys.stdout.write(f"[learning_curve] Training set sizes: {sizes}\n")
    if shuffle:
        generator = check_random_state(random_state)
        folds = [(generator.permutation(train), test) for train, test in folds]
    splits = [(train[:size], test) for train, test in folds for size in sizes]
    request = Request(estimator, [{}], data, splits, scorer, error_score, True, verbose=verbose)
    evaluation = evaluate(request, n_jobs, verbose=verbose, pre_dispatch=pre_dispatch)
    evaluation.report_failures()
    curves = [evaluation.scores["train", "score"], evaluation.scores["test", "score"]]
    if return_times:
        curves += [evaluation.fit_time, evaluation.score_time]
    return sizes, *(curve.reshape(-1, len(sizes)).T for curve in curves)
