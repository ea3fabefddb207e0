"""What an interval must allow for when the model that is delivered is not one of those that were scored."""

import math
from dataclasses import dataclass, replace

from foldwise.metrics.metric import Metric
from foldwise.metrics.predictions import Predictions
from foldwise.metrics.uncertainty.intervals import Allowance, paired_standard_error, standard_error

# Of the rows' variance. Where the models are all noise, sharing training rows doubles it, and no more.
MOST_DISAGREEMENT = 1.0
LEAST_DISAGREEMENT = 0.1  # The measure is itself uncertain.


@dataclass(frozen=True)
class Refits:
    """The same held-out rows as predicted by the final choice, and by it with fewer training rows."""

    full: Predictions
    fewer: Predictions
    nested: Predictions  # By the outer folds' own choices, which differ too.
    row_ratio: float  # How many times as many training rows `full` had.
    doublings: float  # Of the rows, from the folds' models to the delivered one.
    averaging_gain: float = 0.0  # The share of the squared error that the delivered average of fits lacks.

    def allowance(self, metric: Metric) -> Allowance | None:
        """None where it cannot be measured."""
        before, after = metric.shortfall(self.fewer), metric.shortfall(self.full)
        error = standard_error(metric, self.nested)
        if not (before > 0 and after > 0 and error > 0 and metric.is_bounded(self.full)):
            return None
        # A fit's variance falls as 1 / rows, so two nested fits differ by (ratio - 1) times the larger's.
        disagreement = (paired_standard_error(metric, self.fewer, self.nested) / error) ** 2
        disagreement = min(max(disagreement / (self.row_ratio - 1), LEAST_DISAGREEMENT), MOST_DISAGREEMENT)
        gain_a_doubling = max(math.log(before / after), 0.0) / math.log2(self.row_ratio)
        left = math.exp(-gain_a_doubling * self.doublings)
        widening = math.sqrt(1 + disagreement)
        if self.full.n_classes:  # Steadier probabilities need not make fewer mistakes of each kind.
            return Allowance(widening, 1 - left * (1 - self.averaging_gain))
        p = self.full
        closer = p.truth + math.sqrt(1 - self.averaging_gain) * (p.predicted - p.truth)
        by_averaging = 1 - metric.shortfall(replace(p, predicted=closer)) / after
        return Allowance(widening, 1 - left, max(0.0, by_averaging))
