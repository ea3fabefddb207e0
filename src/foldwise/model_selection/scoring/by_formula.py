"""scikit-learn's usual metrics for all of a shortcut's models at once.

Wherever scikit-learn has a special rule or a warning the answer is NaN or None, and its own metric decides.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics

from foldwise.metrics import formulas
from foldwise.metrics.formulas import Weights
from foldwise.model_selection.scoring.answers import Answers
from foldwise.model_selection.scoring.scorer import Scorer

Formula = Callable[[np.ndarray, np.ndarray, Weights], np.ndarray]

# Formulas work on this many cells at a time, which stay in the processor's cache.
PIECE_CELLS = 2**16
# Numbers below this power of their type's largest can be squared and summed: up to 7e12 in float32.
TAME_POWER = 1 / 3


def _median_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> np.ndarray:
    medians = np.median(formulas.absolute_errors(y, predicted), axis=-1)
    return medians if weights is None else medians * np.nan


_REGRESSION: dict[Any, Formula] = {
    metrics.mean_squared_error: formulas.mse,
    metrics.root_mean_squared_error: lambda y, p, w: np.sqrt(formulas.mse(y, p, w)),
    metrics.mean_absolute_error: lambda y, p, w: formulas.mean(formulas.absolute_errors(y, p), w),
    metrics.mean_absolute_percentage_error: lambda y, p, w: formulas.mean(formulas.relative_errors(y, p), w),
    metrics.median_absolute_error: _median_error,
    metrics.r2_score: formulas.r2,
    metrics.explained_variance_score: formulas.explained_variance,
}
RECALL_WEIGHTS = {
    metrics.precision_score: 0.0,
    metrics.f1_score: 0.5,
    metrics.recall_score: 1.0,
    metrics.balanced_accuracy_score: 1.0,
}


def by_formula(scorer: Scorer, answers: Answers, params: dict[str, Any]) -> np.ndarray:
    """A score for each model on one fold."""
    unknown = np.full(answers.fitted.count, np.nan)
    if params.keys() - {"sample_weight"}:
        return unknown
    weights = params.get("sample_weight")
    if weights is not None:
        weights = np.asarray(weights, dtype=np.float64)
        if weights.shape != answers.truth.shape[:1] or not (weights.min() >= 0 and weights.sum() > 0):
            return unknown
    score = _regression if answers.fitted.classes is None else _classification
    with np.errstate(all="ignore"):
        scores = score(scorer, answers, weights)
    if scores is None:
        return unknown
    return np.where(_is_tame(scorer, answers) & np.isfinite(scores), scorer.sign * scores, np.nan)


def _is_tame(scorer: Scorer, answers: Answers) -> np.ndarray:
    """For each model, whether its answers and the truth are finite, and far from overflowing a metric.

    scikit-learn's metrics refuse the one, and meet the other in the narrower of the two types.
    """
    is_tame = np.ones(answers.fitted.count, dtype=bool)
    both = [answers.truth[None], answers[str(scorer.method_for(answers.fitted))]]
    if floats := [values for values in both if values.dtype.kind == "f"]:
        largest = min(float(np.finfo(values.dtype).max) for values in floats) ** TAME_POWER
        for values in floats:
            others = tuple(range(1, values.ndim))
            is_tame &= (values.max(axis=others) < largest) & (values.min(axis=others) > -largest)
    return is_tame


def regression_formula(scorer: Scorer, y: np.ndarray) -> Formula | None:
    is_usual = not scorer.keywords and scorer.methods == ("predict",) and y.dtype.kind in "iuf"
    return _REGRESSION.get(scorer.metric_for(False)) if is_usual else None


def _regression(scorer: Scorer, answers: Answers, weights: Weights) -> np.ndarray | None:
    formula = regression_formula(scorer, answers.truth)
    if formula is None or answers["predict"].shape[1:] != answers.truth.shape:
        return None
    y = answers.truth.astype(np.float64, copy=False).T
    predicted = np.moveaxis(answers["predict"], 1, -1)
    size = max(1, PIECE_CELLS // y.size)
    pieces = [formula(y, predicted[at : at + size], weights) for at in range(0, len(predicted), size)]
    scores = np.concatenate(pieces)
    return scores if y.ndim == 1 else scores.mean(axis=1)


def _classification(scorer: Scorer, answers: Answers, weights: Weights) -> np.ndarray | None:
    fitted, metric, keywords = answers.fitted, scorer.metric_for(True), scorer.keywords or {}
    method = scorer.method_for(fitted)
    if answers.truth.ndim != 1 or method is None or fitted.classes is None:
        return None
    if metric is metrics.accuracy_score and method == "predict" and not keywords:
        return formulas.accuracy(answers.truth, answers["predict"], weights)
    y, count = answers.truth_codes, len(fitted.classes)
    # With a class missing on either side, scikit-learn's rules for the list of labels come into play.
    if count < 2 or y.min() < 0 or not np.bincount(y, weights, count).all():
        return None
    if metric in RECALL_WEIGHTS and method == "predict":
        return _by_class(metric, keywords, answers, weights)
    if keywords or method not in ("predict_proba", "decision_function"):
        return None
    if metric is metrics.log_loss and method == "predict_proba":
        return formulas.mean(_log_losses(y, answers[method]), weights)
    if metric is metrics.roc_auc_score and count == 2 and weights is None:
        scores = answers[method][:, :, 1] if method == "predict_proba" else answers[method]
        return np.array([formulas.roc_auc(y, one) for one in scores])
    return None


def _log_losses(y: np.ndarray, proba: np.ndarray) -> np.ndarray:
    """Of two classes, a scorer hands on only the second's probability."""
    if proba.shape[-1] == 2:
        return formulas.log_losses(np.where(y == 1, proba[..., 1], 1 - proba[..., 1]))
    return formulas.log_losses(proba[:, np.arange(len(y)), y])


def _by_class(metric: Any, keywords: dict[str, Any], answers: Answers, weights: Weights) -> np.ndarray | None:
    assert answers.fitted.classes is not None
    classes = answers.fitted.classes.tolist()
    is_balanced = metric is metrics.balanced_accuracy_score
    average = keywords.get("average", "macro" if is_balanced else "binary")
    label = keywords.get("pos_label", 1)
    if average == "binary":
        is_usual = len(classes) == 2 and label in classes
    else:
        label_is_ignored = is_balanced or label is None or (label == 1 and (len(classes) > 2 or 1 in classes))
        is_usual = average in ("macro", "micro", "weighted") and label_is_ignored
    if not is_usual or keywords.keys() - {"average", "pos_label", "zero_division"}:
        return None
    counts = formulas.class_counts(
        answers.truth_codes, answers.codes(answers["predict"]), len(classes), weights
    )
    hits, actual, called = (count.sum(axis=1) for count in counts) if average == "micro" else counts
    scores = formulas.ratio(hits, formulas.hit_sizes(actual, called, RECALL_WEIGHTS[metric]))
    if average == "micro":
        return scores
    if average == "binary":
        return scores[:, classes.index(label)]
    return formulas.mean(scores, actual if average == "weighted" else None)


def left_out_by_formula(scorer: Scorer, answers: Answers) -> np.ndarray | None:
    """Scores (models, rows) of one-row folds."""
    fitted, y = answers.fitted, answers.truth
    if fitted.classes is not None:
        labels = (scorer.keywords or {}).get("labels", ())
        is_log_loss = scorer.metric is metrics.log_loss and scorer.methods == ("predict_proba",)
        if is_log_loss and len(scorer.keywords) == 1 and list(labels) == fitted.classes.tolist():
            return scorer.sign * _log_losses(answers.truth_codes, answers["predict_proba"])
        return None
    formula = regression_formula(scorer, y)
    if formula is None or scorer.metric is metrics.explained_variance_score:
        return None
    scores = np.empty((fitted.count, len(y)))
    for point, predicted in enumerate(answers["predict"]):
        each = formula(y.astype(np.float64, copy=False)[..., None], predicted[..., None], None)
        scores[point] = scorer.sign * (each if y.ndim == 1 else each.mean(axis=1))
    return scores
