"""Whether a model is shown to be better than guessing, and if it is not, why."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from foldwise.metrics.formulas import Weights
from foldwise.metrics.kinds.ranking import RocAuc
from foldwise.metrics.metric import Metric, Share
from foldwise.metrics.predictions import Predictions
from foldwise.metrics.uncertainty.intervals import difference, estimate, loss_ratio

# The predictions have a signal that the metric does not show; or the rows are too few to tell; or neither.
Cause = Literal["other-metric", "too-few-rows", "no-signal"]

ONE_SIDED = 0.95  # The question is only whether the model is better.
LEAST_GAIN = 0.002  # Of the baseline's loss. Two constants can differ by less, with next to no variance.
LEAST_CLASS_ROWS = 5
MOST_ROWS_IN_TINY_CLASSES = 0.1
FAINT_AUC = 0.6  # There is "no signal" where the rows rule out even this.
STANDARD_ERRORS = 1.96


def baseline(
    metric: Metric, p: Predictions, truth: np.ndarray | None = None, weights: Weights = None
) -> Predictions:
    """The best constant guess for this metric, taken from all the rows: `truth`, if `p` scores only some.

    Out of fold it would look worse than it is: a balanced table's majority class is then always wrong.
    From the scored rows alone it would look better: in time order, it would know the future's own level.
    """
    if truth is None:
        return metric.best_constant(p)
    best = metric.best_constant(Predictions(truth, truth, None, p.n_classes, p.positive, weights=weights))
    proba = None if best.proba is None else np.broadcast_to(best.proba[0], (len(p), p.n_classes))
    return replace(p, predicted=np.full(len(p), best.predicted[0]), proba=proba)


def beats_baseline(
    metric: Metric, p: Predictions, truth: np.ndarray | None = None, weights: Weights = None
) -> bool:
    p = _without_tiny_classes(p)
    guess = baseline(metric, p, truth, weights)
    if isinstance(metric, Share):
        # Guessing at random beats every constant on some metrics, such as a macro-averaged F1.
        clears_chance = estimate(metric, p).low > metric.chance(p)
        return bool(clears_chance and difference(metric, p, guess).low > 0)
    if metric.is_bounded(p) and metric.is_bounded(guess):
        return bool(loss_ratio(metric, p, guess, ONE_SIDED).high < 1 - LEAST_GAIN)
    return bool(difference(metric, p, guess, ONE_SIDED).high < -LEAST_GAIN * abs(metric.score(guess)))


def orders_rows(p: Predictions, margin: float = 0.0) -> bool:
    """Whether the predictions are shown to order the rows better than chance, whatever the metric."""
    return bool(estimate(RocAuc(), _as_ranking(p)).low > 0.5 + margin)


def why_not_better(p: Predictions) -> Cause:
    """For predictions that do not beat the baseline."""
    if orders_rows(p):
        return "other-metric"
    ranked = _as_ranking(p)
    area = RocAuc().score(ranked)
    if math.isnan(area):
        return "too-few-rows"
    # A model that gave up and guesses a constant has a narrow interval however few the rows are.
    not_ruled_out = max(area, 0.5) + STANDARD_ERRORS * _error_of_chance(ranked)
    return "no-signal" if not_ruled_out < FAINT_AUC else "too-few-rows"


def _without_tiny_classes(p: Predictions) -> Predictions:
    """A class of a row or two is all noise, yet an average over the classes gives it a full share."""
    if p.n_classes <= 2:
        return p
    is_tiny = _rows_by_class(p) < LEAST_CLASS_ROWS
    kept, others = ~is_tiny[p.truth], np.flatnonzero(~is_tiny)
    if len(others) < 2 or kept.mean() < 1 - MOST_ROWS_IN_TINY_CLASSES:
        return p
    a_wrong_class = np.where(p.truth == others[0], others[1], others[0])
    return replace(p, predicted=np.where(is_tiny[p.predicted], a_wrong_class, p.predicted)).take(kept)


def _rows_by_class(p: Predictions) -> np.ndarray:
    return np.bincount(p.truth, minlength=p.n_classes) / p.units.repeats


def _as_ranking(p: Predictions) -> Predictions:
    """Classes with something to rank them by. A quantity becomes two: above its median or not."""
    if not p.n_classes:
        median = np.median(p.truth)
        is_high = (p.truth > median if p.truth.max() > median else p.truth >= median).astype(np.intp)
        order = np.column_stack([-p.predicted, p.predicted])
        p = replace(p, truth=is_high, predicted=is_high, proba=order, n_classes=2)
    elif p.proba is None:
        p = replace(p, proba=(p.predicted[:, None] == np.arange(p.n_classes)).astype(np.float32))
    p = _without_tiny_classes(p)
    has_pairs = not math.isnan(RocAuc().score(p))  # Not if each fold is one row.
    return p if has_pairs else replace(p, folds=None)


def _error_of_chance(p: Predictions) -> float:
    """The standard error of the ROC AUC of a random order (Mann and Whitney's), counting each unit once."""
    shares = np.bincount(p.truth, minlength=p.n_classes)[p.judged_classes] / len(p)
    shares = shares[shares > 0]
    return math.sqrt(float(np.sum(1 / (12 * p.units.effective * shares * (1 - shares))))) / len(shares)
