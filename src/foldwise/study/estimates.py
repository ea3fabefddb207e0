"""Every metric's estimate, with an interval for the model that is delivered."""

import math
from dataclasses import replace

import numpy as np

from foldwise import metrics
from foldwise.metrics import Estimate, Predictions
from foldwise.metrics.target import Target
from foldwise.metrics.uncertainty.refitting import Refits
from foldwise.search.search import Search
from foldwise.study.delivery import Delivery
from foldwise.study.evaluation import Evaluation
from foldwise.study.result import OutOfFold


def estimate_metrics(target: Target, evaluation: Evaluation, refits: Refits | None) -> dict[str, Estimate]:
    estimates = {}
    for metric in metrics.reported_metrics(target.metric, target.n_classes):
        predictions = evaluation.for_ranking if metric.compares_rows else evaluation.predictions
        allowance = None if refits is None else refits.allowance(metric)
        if allowance is not None and evaluation.why_not_better is not None:
            # The choice is then arbitrary, so the chosen model's steadiness says little of the procedure's.
            allowance = replace(allowance, widening=max(allowance.widening, metric.widening))
        estimates[metric.name] = metrics.estimate(metric, predictions, allowance)
    return estimates


def refits_of(search: Search, out_of_fold: OutOfFold, delivery: Delivery) -> Refits | None:
    """From the learning curve's last step, which about doubles the rows."""
    learning = delivery.learning
    if learning is None or len(learning.held_out) < 2:
        return None
    fewer, full = learning.held_out[-2:]
    row_ratio = learning.shown.values[-1] / learning.shown.values[-2]
    if fewer is None or full is None or learning.rows is None or row_ratio <= 1:
        return None
    trained_on = np.mean([len(outer.scored.fit.train) for outer in search.folds.outer])
    averaged = sum(member.weight for member in delivery.model.members if member.fold_fits)
    doublings = math.log2(len(search.cache.data) / trained_on)
    return Refits(_nested(out_of_fold, learning.rows, full), fewer, row_ratio, doublings, averaged)


def _nested(out_of_fold: OutOfFold, rows: np.ndarray, of_final_choice: Predictions) -> Predictions:
    """The outer folds' own predictions of these rows, if they made them: their choices differ too."""
    scored, first_entries = np.unique(out_of_fold.rows, return_index=True)
    if not np.isin(rows, scored).all():
        return of_final_choice
    entries = first_entries[scored.searchsorted(rows)]
    proba = None if out_of_fold.proba is None else out_of_fold.proba[entries]
    return replace(of_final_choice, predicted=out_of_fold.predicted[entries], proba=proba)
