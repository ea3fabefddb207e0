"""From predictions to scores and their 95% intervals."""

from foldwise.metrics.kinds.labels import Confusion, confusion, confusion_matrix, is_imbalanced
from foldwise.metrics.metric import Metric, metric_label
from foldwise.metrics.predictions import Estimate, Predictions, json_number
from foldwise.metrics.registry import get_metric, reported_metrics, usual_metrics
from foldwise.metrics.threshold import best_threshold
from foldwise.metrics.uncertainty.guessing import Cause, baseline, beats_baseline, orders_rows, why_not_better
from foldwise.metrics.uncertainty.intervals import difference, estimate, paired_standard_error, standard_error
from foldwise.metrics.undefined import undefined_notes
from foldwise.metrics.units import Units

__all__ = [
    "Cause",
    "Confusion",
    "Estimate",
    "Metric",
    "Predictions",
    "Units",
    "baseline",
    "beats_baseline",
    "best_threshold",
    "confusion",
    "confusion_matrix",
    "difference",
    "estimate",
    "get_metric",
    "is_imbalanced",
    "json_number",
    "metric_label",
    "orders_rows",
    "paired_standard_error",
    "reported_metrics",
    "standard_error",
    "undefined_notes",
    "usual_metrics",
    "why_not_better",
]
