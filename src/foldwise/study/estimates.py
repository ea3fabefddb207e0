"""Every metric's estimate, with an interval for the model that is delivered."""

import math
from dataclasses import replace

import numpy as np

from foldwise import metrics
from foldwise.messages import Message, say
from foldwise.metrics import Estimate, Predictions
from foldwise.metrics.target import Target
from foldwise.metrics.uncertainty.refitting import Refits
from foldwise.search.dataset import Dataset
from foldwise.search.outcome import SearchOutcome
from foldwise.search.records import OutOfFold
from foldwise.search.scorer import Scorer
from foldwise.study.evaluation import Evaluation

MOST_ROWS_RESCORED, MOST_ROWS_RESCORED_BY_MANY_FITS = 50_000, 2500


def training_score(data: Dataset, outcome: SearchOutcome, seed: int) -> tuple[float, list[Message]]:
    """The delivered model on the rows that it was fitted on, and a note if that was only a sample."""
    rows, notes = data.rows, []
    is_averaged = any(member.fold_fits for member in outcome.model.members)
    most_rows = MOST_ROWS_RESCORED_BY_MANY_FITS if is_averaged else MOST_ROWS_RESCORED
    if len(data) > most_rows:
        rows = rows.take(np.sort(np.random.default_rng(seed).permutation(len(data))[:most_rows]))
        notes.append(say("select.train-sampled", rows=most_rows))
    scorer, model = Scorer(data.target, rows.y, weights=rows.weights), outcome.model
    return scorer.score(model.outputs(rows.features), model.decision), notes


def estimate_metrics(target: Target, evaluation: Evaluation, refits: Refits | None) -> dict[str, Estimate]:
    estimates = {}
    for metric in metrics.reported_metrics(target.metric, target.n_classes):
        predictions = evaluation.for_ranking if metric.compares_rows else evaluation.predictions
        allowance = None if refits is None else refits.allowance(metric)
        estimates[metric.name] = metrics.estimate(metric, predictions, allowance)
        if evaluation.by_final_choice is not None:
            of_final_choice = metrics.estimate(metric, evaluation.by_final_choice)
            estimates[metric.name] = estimates[metric.name].joined(of_final_choice)
    return estimates


def refits_of(data: Dataset, outcome: SearchOutcome) -> Refits | None:
    """From the learning curve's last step, which about doubles the rows."""
    learning = outcome.learning
    if learning is None or len(learning.held_out) < 2:
        return None
    fewer, full = learning.held_out[-2:]
    row_ratio = learning.shown.values[-1] / learning.shown.values[-2]
    if fewer is None or full is None or learning.rows is None or row_ratio <= 1:
        return None
    trained_on = np.mean([len(outer.scored.fit.train) for outer in outcome.resampling.folds.outer])
    doublings = math.log2(len(data) / trained_on)
    nested = _nested(outcome.out_of_fold, learning.rows, full)
    return Refits(full, fewer, nested, row_ratio, doublings, outcome.averaging_gain)


def _nested(out_of_fold: OutOfFold, rows: np.ndarray, of_final_choice: Predictions) -> Predictions:
    """The outer folds' own predictions of these rows, if they made them: their choices differ too."""
    scored, first_entries = np.unique(out_of_fold.rows, return_index=True)
    if not np.isin(rows, scored).all():
        return of_final_choice
    entries = first_entries[scored.searchsorted(rows)]
    proba = None if out_of_fold.proba is None else out_of_fold.proba[entries]
    return replace(of_final_choice, predicted=out_of_fold.predicted[entries], proba=proba)
