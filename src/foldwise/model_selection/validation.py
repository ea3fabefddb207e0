"""`cross_validate` and `cross_val_score`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from sklearn import model_selection as original
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.utils import indexable

from foldwise.engine import Data, Split, compat
from foldwise.model_selection.cautions import check_design, check_weights
from foldwise.model_selection.evaluation import Request, evaluate
from foldwise.model_selection.metadata import route
from foldwise.model_selection.sharing import make_splits
from foldwise.model_selection.turns import SplitsInTurn, ahead_of_fits


def prepare(
    function: str,
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any,
    cv: Any,
    scorer: Any,
    params: Any,
    splits_lazily: bool = False,
) -> tuple[Data, Sequence[Split]]:
    """The data and the splits, from the arguments that all the functions have.

    Where scikit-learn `splits_lazily`, between the fits, this may raise `SplitsInTurn`.
    """
    compat.refuse_routed_groups(groups)
    X, y, groups = indexable(X, y, groups)
    cv = original.check_cv(cv, y, classifier=is_classifier(estimator))
    fit_params, score_params, split_params = route(function, estimator, cv, scorer, groups, params)
    with ahead_of_fits(estimator, cv) if splits_lazily else nullcontext():
        splits = make_splits(cv, X, y, split_params)
        check_design(estimator, cv, splits, y, scorer)
        if scorer is not None:
            check_weights(fit_params, score_params)
    return Data(X, y, fit_params, score_params), splits


@compat.validated_like(original.cross_validate)
def cross_validate(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    return_train_score: bool = False,
    return_estimator: bool = False,
    return_indices: bool = False,
    error_score: Any = np.nan,
) -> dict[str, Any]:
    """As `sklearn.model_selection.cross_validate`. Work that folds share is timed once, and divided."""
    arguments = dict(locals())
    scorer = check_scoring(estimator, scoring=scoring, raise_exc=error_score == "raise")
    try:
        data, splits = prepare(
            "cross_validate", estimator, X, y, groups, cv, scorer, params, splits_lazily=not return_indices
        )
    except SplitsInTurn:
        return original.cross_validate(**arguments)
    request = Request(
        estimator=estimator,
        candidates=[{}],
        data=data,
        splits=splits,
        scorer=scorer,
        error_score=error_score,
        train_scores=return_train_score,
        estimators=return_estimator,
        verbose=verbose,
    )
    evaluation = evaluate(request, n_jobs, verbose=verbose, pre_dispatch=pre_dispatch)
    evaluation.report_failures()
    results: dict[str, Any] = {"fit_time": evaluation.fit_time[0], "score_time": evaluation.score_time[0]}
    if return_estimator:
        results["estimator"] = evaluation.estimators
    if return_indices:
        results["indices"] = dict(zip(("train", "test"), zip(*splits, strict=True), strict=True))
    for name in evaluation.metrics:
        for part in ("test", "train") if return_train_score else ("test",):
            results[f"{part}_{name}"] = evaluation.scores[part, name][0]
    return results


@compat.validated_like(original.cross_val_score)
def cross_val_score(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    error_score: Any = np.nan,
) -> np.ndarray:
    """As `sklearn.model_selection.cross_val_score`."""
    return cross_validate(
        estimator,
        X,
        y,
        groups=groups,
        scoring={"score": check_scoring(estimator, scoring=scoring)},
        cv=cv,
        n_jobs=n_jobs,
        verbose=verbose,
        params=params,
        pre_dispatch=pre_dispatch,
        error_score=error_score,
    )["test_score"]
