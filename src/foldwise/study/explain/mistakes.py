"""The held-out rows that were predicted worst: by the metric's own loss, and then by the size of the miss."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.metrics import Predictions
from foldwise.metrics.kinds.losses import MeanLoss
from foldwise.search.dataset import Dataset
from foldwise.search.records import OutOfFold
from foldwise.study.result import Importance, Mistake

MISTAKES, MISTAKE_COLUMNS, LONGEST_CELL = 10, 5, 80


def mistakes(data: Dataset, out_of_fold: OutOfFold, ranked: Sequence[Importance]) -> tuple[Mistake, ...]:
    """`out_of_fold.rows` are positions in the dataset."""
    truth, predicted, proba = out_of_fold.truth, out_of_fold.predicted, out_of_fold.proba
    of_truth = None if proba is None else proba[np.arange(len(truth)), truth]
    target, losses = data.target, np.zeros(len(truth))
    if isinstance(target.metric, MeanLoss):
        losses = target.metric.losses(Predictions(truth, predicted, proba, target.n_classes, target.positive))
    misses = np.abs(truth - predicted) if of_truth is None else 1 - of_truth
    wrong = np.flatnonzero((truth != predicted) & (out_of_fold.repeats == 0))
    columns = [importance.column for importance in ranked] or list(data.features.columns)
    found = []
    for entry in wrong[np.lexsort((-misses[wrong], -losses[wrong]))[:MISTAKES]]:
        row = out_of_fold.rows[entry]
        labels = target.task.decode(np.array([truth[entry], predicted[entry]])).tolist()
        cells = {name: _cell(data.features[name].iloc[row]) for name in columns[:MISTAKE_COLUMNS]}
        chance = None if of_truth is None else float(of_truth[entry])
        found.append(Mistake(int(data.rows.numbers[row]), labels[0], labels[1], chance, cells))
    return tuple(found)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    if isinstance(value, pd.Timestamp):
        return text.removesuffix(" 00:00:00")
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"
