"""Whether a model is shown to be better than guessing."""

from dataclasses import replace

import numpy as np

from foldwise.metrics.intervals import difference, estimate
from foldwise.metrics.metric import Metric, Share
from foldwise.metrics.predictions import Predictions


def baseline(metric: Metric, p: Predictions, truth: np.ndarray | None = None) -> Predictions:
    """The best constant guess for this metric, taken from all the rows: `truth`, if `p` scores only some.

    Out of fold it would look worse than it is: a balanced table's majority class is then always wrong.
    From the scored rows alone it would look better: in time order, it would know the future's own level.
    """
    if truth is None:
        return metric.best_constant(p)
    best = metric.best_constant(Predictions(truth, truth, None, p.n_classes, p.positive))
    proba = None if best.proba is None else np.broadcast_to(best.proba[0], (len(p), p.n_classes))
    return replace(p, predicted=np.full(len(p), best.predicted[0]), proba=proba)


def beats_baseline(metric: Metric, p: Predictions, truth: np.ndarray | None = None) -> bool:
    gain = difference(metric, p, baseline(metric, p, truth))
    if not (gain.low > 0 if metric.higher_is_better else gain.high < 0):
        return False
    # Guessing at random beats every constant on some metrics, such as a macro-averaged F1.
    return not isinstance(metric, Share) or bool(estimate(metric, p).low > metric.chance(p))
