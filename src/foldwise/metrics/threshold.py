"""Where to cut a probability into a yes or a no."""

import numpy as np

from foldwise.metrics.labels import FMeasure
from foldwise.metrics.metric import Metric

EVEN_ODDS = 0.5


def best_threshold(metric: Metric, is_positive: np.ndarray, proba_positive: np.ndarray) -> float:
    """The cut expected to score best on new rows; a row is positive when its probability is at least that."""
    is_positive = np.asarray(is_positive, dtype=bool)
    actual = int(np.count_nonzero(is_positive))
    if not metric.tunes_threshold or not 0 < actual < len(is_positive) or np.isnan(proba_positive).any():
        return EVEN_ODDS
    ordered, positives = np.sort(proba_positive), np.sort(proba_positive[is_positive])
    cuts = np.unique(positives)  # Lowering a cut past negatives alone never helps.
    below = ordered.searchsorted(cuts)
    hits, called = actual - positives.searchsorted(cuts), len(ordered) - below
    if isinstance(metric, FMeasure):
        scores = hits / metric.sizes(actual, called)
    else:
        scores = hits / actual - (called - hits) / (len(ordered) - actual)
    best = _middle_of_the_best(scores, actual)
    if not below[best]:
        return 0.0
    next_lower = ordered[below[best] - 1]
    return float(max((cuts[best] + next_lower) / 2, np.nextafter(next_lower, 1)))


def _middle_of_the_best(scores: np.ndarray, positives: int) -> int:
    """The top of a flat, jagged curve is luck. Weigh each cut by how many standard errors it is behind."""
    top = float(scores.max())
    if not 0 < top < 1:
        return int(scores.argmax())
    weights = np.cumsum(np.exp((scores - top) / np.sqrt(top * (1 - top) / positives)))
    return int(weights.searchsorted(weights[-1] / 2))
