"""95% intervals for a score and for the difference of two. docs/intervals.md has the recipes."""

import math

import numpy as np
from scipy.special import stdtrit

from foldwise.metrics.metric import Metric, Share
from foldwise.metrics.predictions import Estimate, Predictions
from foldwise.metrics.spread import Spread, spread

UPPER_QUANTILE = 0.975
FORWARD_WIDENING = 1.3  # Forward in time, no two folds are each in the other's training rows.
GROUP_WIDENING = 1.15  # A further factor: a model also learns the accidents of its few groups.
LEAST_GROUP_SIZE = 2
NO_VARIANCE = 1e-12  # A share's standard error below this is rounding.


def standard_error(metric: Metric, p: Predictions) -> float:
    """Not widened for shared training rows."""
    if not math.isfinite(metric.score(p)):
        return math.nan
    return spread(metric.influence(p), p).error


def paired_standard_error(metric: Metric, a: Predictions, b: Predictions) -> float:
    """Of score(a) - score(b) on the same rows; not widened."""
    if not math.isfinite(metric.score(a) - metric.score(b)):
        return math.nan
    return spread(metric.influence(a) - metric.influence(b), a).error


def estimate(metric: Metric, p: Predictions) -> Estimate:
    value = float(metric.score(p))
    if not math.isfinite(value):
        return Estimate(value, math.nan, math.nan)
    found = spread(metric.influence(p), p)
    if math.isnan(found.error):
        return Estimate(value, math.nan, math.nan)
    interval = (
        _share_interval(metric, p, found) if isinstance(metric, Share) else _loss_interval(metric, p, found)
    )
    return Estimate(value, float(min(*interval, value)), float(max(*interval, value)))


def difference(metric: Metric, a: Predictions, b: Predictions) -> Estimate:
    """score(a) - score(b), paired row by row."""
    value = float(metric.score(a) - metric.score(b))
    if not math.isfinite(value):
        return Estimate(value, math.nan, math.nan)
    found = spread(metric.influence(a) - metric.influence(b), a)
    error, limit = found.error, math.inf
    if isinstance(metric, Share):
        unseen = max(_unseen_error(metric, metric.counts(side) / found.repeats) for side in (a, b))
        error, limit = math.hypot(error, unseen), 1.0
    reach = _quantile(found.tail_freedom) * _widening(metric, a, found) * error
    return Estimate(value, max(value - reach, -limit), min(value + reach, limit))


def _quantile(freedom: float) -> float:
    return float(stdtrit(freedom, UPPER_QUANTILE))


def _widening(metric: Metric, p: Predictions, found: Spread) -> float:
    if not p.widened:
        return 1.0
    if p.ordered:
        return FORWARD_WIDENING
    is_grouped = len(p) / found.repeats >= LEAST_GROUP_SIZE * found.units
    return metric.widening * (GROUP_WIDENING if is_grouped else 1.0)


def _loss_interval(metric: Metric, p: Predictions, found: Spread) -> tuple[float, float]:
    """Student's, on the logarithm of the loss: a mean of losses is skewed, and cannot pass 0."""
    reach = _quantile(found.tail_freedom) * _widening(metric, p, found) * found.error
    shortfall = metric.shortfall(p)
    if shortfall > 0 and metric.is_bounded(p):
        factor = math.exp(reach / shortfall)
        best, worst = shortfall / factor, shortfall * factor
    else:
        best, worst = shortfall - reach, shortfall + reach
    return (1 - worst, 1 - best) if metric.higher_is_better else (best, worst)


def _share_interval(metric: Share, p: Predictions, found: Spread) -> tuple[float, float]:
    """Wilson's, with the number of independent trials that would be as uncertain as this score is."""
    share, slope = metric.to_proportion(metric.score(p))
    counts = metric.counts(p) / found.repeats
    row_error = slope * math.hypot(found.row_error, _unseen_error(metric, counts))
    trials = max(share * (1 - share) / row_error**2, len(counts) * float(counts.min()))
    if found.is_clustered and found.row_error > NO_VARIANCE:
        trials /= max(found.error / found.row_error, 1.0) ** 2
    elif found.is_clustered:  # Nothing shows how alike a unit's rows are, so it counts once.
        trials = min(trials, found.units)
    quantile = _quantile(max(found.units - 1, 1.0) if found.is_clustered else math.inf)
    low, high = _wilson(share, trials / _widening(metric, p, found) ** 2, quantile)
    return metric.from_proportion(low), metric.from_proportion(high)


def _unseen_error(metric: Share, counts: np.ndarray) -> float:
    return math.sqrt(metric.unseen_rows * float(np.sum(1.0 / counts**2))) / len(counts)


def _wilson(share: float, trials: float, quantile: float) -> tuple[float, float]:
    pull = quantile**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * max(share * (1 - share), 0.0) + pull**2 / 4) / (1 + pull)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)
