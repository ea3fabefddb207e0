"""Where to cut a probability into a yes or a no."""

import numpy as np

from foldwise.metrics.labels import FMeasure
from foldwise.metrics.metric import Metric

EVEN_ODDS = 0.5


def best_threshold(metric: Metric, is_positive: np.ndarray, proba_positive: np.ndarray) -> float:
    """The cut that scores best on these rows; a row is positive when its probability is at least that."""
    is_positive = np.asarray(is_positive, dtype=bool)
    actual = int(np.count_nonzero(is_positive))
    if not metric.tunes_threshold or not 0 < actual < len(is_positive) or np.isnan(proba_positive).any():
        return EVEN_ODDS
    ordered = np.sort(proba_positive)
    cuts = np.sort(proba_positive[is_positive])  # Lowering a cut past negatives alone never helps.
    below = ordered.searchsorted(cuts, "left")
    hits, called = actual - cuts.searchsorted(cuts, "left"), len(ordered) - below
    if isinstance(metric, FMeasure):
        scores = hits / metric.sizes(actual, called)
    else:
        scores = hits / actual - (called - hits) / (len(ordered) - actual)
    best = int(scores.argmax())
    if not below[best]:
        return 0.0
    next_lower = ordered[below[best] - 1]
    return float(max((cuts[best] + next_lower) / 2, np.nextafter(next_lower, 1)))
