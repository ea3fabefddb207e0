"""`nested_score`: what a whole search, choice included, will score on new rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from scipy import stats
from sklearn import model_selection as original
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import check_scoring
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from foldwise.engine import Split, compat, rows_of
from foldwise.messages import InputError, say
from foldwise.metrics import Estimate, Predictions, estimate, get_metric
from foldwise.metrics.formulas import Weights, weights_of
from foldwise.metrics.metric import REGRESSION_NAMES
from foldwise.metrics.weights import read_weights
from foldwise.model_selection.cautions import NEED_SEVERAL_ROWS, caution, check_design
from foldwise.model_selection.scoring import METRIC_NAMES, Scorer, scores_as_usual
from foldwise.model_selection.sharing import make_splits
from foldwise.model_selection.turns import SplitsInTurn, ahead_of_fits

CONFIDENCE = 0.95
RESAMPLES = 200
_BY_CLASS = ("f1", "precision", "recall")
_BY_RANK = ("average_precision", "roc_auc")


def nested_score(
    search: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    weight: Any = None,
) -> Estimate:
    """Repeats the search inside each of `cv`'s training sets, and scores its winner on the rows held out.

    `best_score_` is the best of many tries, and so too good. This is an estimate, with a 95% interval, of
    what the search's final model will score, by the search's own scorer and with that scorer's sign.
    `groups` go to the outer splitter, and to the search's if it needs them. `sample_weight` goes to every
    fit and score, the search's own among them; `weight` is its name in `select`, and means the same.
    """
    X, y, groups = indexable(X, y, groups)
    if not getattr(search, "refit", True):
        raise InputError("model_selection.needs-refit")
    weights = _row_weights(sample_weight, weight, compat.count_rows(X))
    cv, scorer = _splitter(search, cv, y, groups), _scorer(search)
    splits, held_out = _outer_fits(search, cv, X, y, groups, weights)
    parts = Scorer.of(scorer)
    name = _pooled_name(search, parts, y) if parts else None
    must_pool = parts is not None and not name and _must_pool(parts, splits)
    check_design(search, cv, splits, y, None if name or must_pool else scorer)
    if parts and name:
        answers = [_answer(fitted, name, rows, y) for fitted, rows, _ in held_out]
        metric, pooled = _pool(search, name, answers, y, splits, groups, cv)
        value = estimate(metric, replace(pooled, weights=_of_tests(weights, splits)))
        return value if parts.sign > 0 else Estimate(-value.value, -value.high, -value.low)
    if parts and must_pool:
        caution(say("model_selection.pooled", metric=parts.metric.__name__))
        truth, predicted = zip(
            *((target, fitted.predict(row)) for fitted, row, target in held_out), strict=True
        )
        return _by_resampling(
            parts, np.concatenate(truth), np.concatenate(predicted), _of_tests(weights, splits)
        )
    scores = [
        scorer(*fold, **_weighting(weights, test)) for fold, (_, test) in zip(held_out, splits, strict=True)
    ]
    if isinstance(scores[0], dict):
        scores = [_deciding(search, several) for several in scores]
    return _from_folds(np.array(scores), splits, compat.count_rows(X))


def _row_weights(sample_weight: Any, weight: Any, rows: int) -> Weights:
    if sample_weight is not None and weight is not None:
        raise InputError("weights.given-twice")
    name, given = ("sample_weight", sample_weight) if weight is None else ("weight", weight)
    return None if given is None else read_weights(given, name, rows)


def _outer_fits(
    search: Any, cv: Any, X: Any, y: Any, groups: Any, weights: Weights
) -> tuple[Sequence[Split], Iterable[tuple[Any, Any, Any]]]:
    """The splits, and for each what `_fit_without` gives. They draw as in `cross_val_score(search)`."""
    fit = partial(_fit_without, search, X, y, groups, weights)
    fits: Iterable[tuple[Any, Any, Any]]
    try:
        with ahead_of_fits(search, cv):
            splits = make_splits(cv, X, y, {"groups": groups})
        if weights is not None:
            splits = list(_scoring_weighty_rows(splits, weights))
        fits = map(fit, splits)
    except SplitsInTurn:
        drawn = cv.split(X, y, groups=groups)
        scored = drawn if weights is None else _scoring_weighty_rows(drawn, weights)
        in_turn = [(split, fit(split)) for split in scored]
        splits, fits = [split for split, _ in in_turn], [fitted for _, fitted in in_turn]
    if not splits:
        raise InputError("weights.all-zero", name="sample_weight")
    return splits, fits


def _scoring_weighty_rows(splits: Iterable[Split], weights: np.ndarray) -> Iterator[Split]:
    """A row of weight 0 says nothing of a score, and would count as a row in its interval."""
    everyone = np.arange(len(weights))
    for train, test in splits:
        if len(weighty := everyone[test][weights[test] > 0]):
            yield train, weighty


def _of_tests(weights: Weights, splits: Sequence[Split]) -> Weights:
    return weights_of(weights, np.concatenate([test for _, test in splits]))


def _weighting(weights: Weights, rows: Any) -> dict[str, np.ndarray]:
    return {} if weights is None else {"sample_weight": weights[rows]}


def _splitter(search: Any, cv: Any, y: Any, groups: Any) -> Any:
    splitter = original.check_cv(cv, y, classifier=is_classifier(search))
    if groups is None or not (cv is None or isinstance(cv, Integral)):
        return splitter
    is_stratified = isinstance(splitter, original.StratifiedKFold)
    return (original.StratifiedGroupKFold if is_stratified else original.GroupKFold)(splitter.n_splits)


def _fit_without(
    search: Any, X: Any, y: Any, groups: Any, weights: Weights, split: Split
) -> tuple[Any, Any, Any]:
    """The search fitted on the training rows, and the test rows' X and y."""
    train, test = split
    params = _groups_for(getattr(search, "cv", None), groups, train)
    params |= _weighting(weights, train)
    fitted = clone(search).fit(*compat.split_rows(search, X, y, train), **params)
    return fitted, *compat.split_rows(search, X, y, test, train)


def _groups_for(cv: Any, groups: Any, rows: np.ndarray) -> dict[str, Any]:
    knows_metadata = hasattr(cv, "get_metadata_routing")
    if groups is None or not hasattr(cv, "split"):
        return {}
    if knows_metadata and not get_routing_for_object(cv).consumes("split", ["groups"]):
        return {}
    return {"groups": rows_of(groups, rows)}


def _scorer(search: Any) -> Any:
    scorer = check_scoring(search, getattr(search, "scoring", None))
    several = compat.named_scorers(scorer)
    return scorer if several is None else _deciding(search, several)


def _deciding(search: Any, several: dict[str, Any]) -> Any:
    """The entry for the metric that picks the search's winner."""
    name = search.refit if isinstance(search.refit, str) else getattr(search.refit, "metric", None)
    if name not in several:
        raise InputError("model_selection.needs-refit")
    return several[name]


def _pooled_name(search: Any, scorer: Scorer, y: Any) -> str | None:
    """foldwise's metric, if it is the scorer's."""
    if np.ndim(y) != 1 or not (is_classifier(search) or is_regressor(search)):
        return None
    if scorer.metric is None and not scores_as_usual(getattr(search, "estimator", search)):
        return None
    name, keywords = METRIC_NAMES.get(scorer.metric_for(is_classifier(search))), scorer.keywords or {}
    if name not in (*_BY_CLASS, *_BY_RANK):
        return None if keywords or (name in REGRESSION_NAMES) == is_classifier(search) else name
    classes = np.unique(y).tolist()
    if len(classes) > 2:
        return name if name in _BY_CLASS and keywords == {"pos_label": None, "average": "macro"} else None
    is_usual = keywords in ({}, {"average": "binary"}) and (name == "roc_auc" or classes[-1] == 1)
    return name if is_usual and (name in _BY_CLASS or hasattr(search, "predict_proba")) else None


def _answer(fitted: Any, name: str, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray | None]:
    if name not in (*_BY_RANK, "log_loss"):
        return fitted.predict(X), None
    classes, known = np.unique(y), fitted.predict_proba(X)
    proba = np.zeros((len(known), len(classes)))
    proba[:, classes.searchsorted(fitted.classes_)] = known
    return fitted.predict(X), proba


def _pool(
    search: Any, name: str, answers: list[Any], y: Any, splits: Sequence[Split], groups: Any, cv: Any
) -> tuple[Any, Predictions]:
    everyone = np.arange(len(y))
    tests = [everyone[test] for _, test in splits]
    rows = np.concatenate(tests)
    truth, predicted = np.asarray(y)[rows], np.concatenate([labels for labels, _ in answers])
    classes = np.unique(y) if is_classifier(search) else np.empty(0)
    if len(classes):
        truth, predicted = classes.searchsorted(truth), classes.searchsorted(predicted)
    else:
        truth = truth.astype(np.float64)
    units = rows if len(np.unique(rows)) < len(rows) else None
    # One row has no AUC, so such folds are ranked together.
    folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    return get_metric(name, len(classes)), Predictions(
        truth,
        predicted,
        None if answers[0][1] is None else np.concatenate([proba for _, proba in answers]),
        len(classes),
        folds=folds if len(tests) < len(rows) else None,
        groups=units if groups is None else np.unique(groups, return_inverse=True)[1][rows],
        ordered=isinstance(cv, original.TimeSeriesSplit),
        widened=len(tests) > 1,
    )


def _must_pool(scorer: Scorer, splits: Sequence[Split]) -> bool:
    needs_several = scorer.metric in NEED_SEVERAL_ROWS and scorer.methods == ("predict",)
    return needs_several and all(np.size(test) == 1 for _, test in splits)


def _by_resampling(scorer: Scorer, truth: np.ndarray, predicted: np.ndarray, weights: Weights) -> Estimate:
    """The metric of all rows together, with the percentiles of a bootstrap over the rows."""
    samples = np.random.default_rng(0).integers(len(truth), size=(RESAMPLES, len(truth)))
    value, *others = (
        scorer.sign
        * float(scorer.metric(truth[rows], predicted[rows], **scorer.keywords, **_weighting(weights, rows)))
        for rows in (slice(None), *samples)
    )
    low, high = np.nanquantile(others, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _from_folds(scores: np.ndarray, splits: Sequence[Split], rows: int) -> Estimate:
    """The folds' mean, with Nadeau and Bengio's correction for the training rows that they share."""
    mean = float(scores.mean())
    if len(scores) < 2:
        return Estimate(mean, np.nan, np.nan)
    everyone = np.arange(rows)
    overlap = np.mean([len(everyone[test]) / len(everyone[train]) for train, test in splits])
    error = scores.std(ddof=1) * np.sqrt(1 / len(scores) + overlap)
    reach = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(scores) - 1) * error)
    return Estimate(mean, mean - reach, mean + reach)
