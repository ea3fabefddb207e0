"""Whether a model is shown to be better than guessing."""

from foldwise.metrics.intervals import difference, estimate
from foldwise.metrics.metric import Metric, Share
from foldwise.metrics.predictions import Predictions


def baseline(metric: Metric, p: Predictions) -> Predictions:
    """The best constant guess for this metric, taken from all the rows.

    Out of fold it would look worse than it is: a balanced table's majority class is then always wrong.
    """
    return metric.best_constant(p)


def beats_baseline(metric: Metric, p: Predictions) -> bool:
    gain = difference(metric, p, baseline(metric, p))
    if not (gain.low > 0 if metric.higher_is_better else gain.high < 0):
        return False
    # Guessing at random beats every constant on some metrics, such as a macro-averaged F1.
    return not isinstance(metric, Share) or bool(estimate(metric, p).low > metric.chance(p))
