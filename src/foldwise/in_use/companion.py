"""What is stored beside a model for its ranges, its reasons and `monitor`."""

from dataclasses import dataclass

import numpy as np

from foldwise.in_use.ranges import Ranges, Sets
from foldwise.in_use.summaries import Summary
from foldwise.table.stored_rows import StoredRows


@dataclass(frozen=True)
class Companion:
    ranges: Ranges | Sets
    typical: StoredRows
    summaries: tuple[Summary, ...]
    usual_predictions: tuple[float, ...]  # The `typical_prediction` of the held-out rows.
    time: str | None = None  # The column that put the rows in order. It always moves on, so is not watched.
    # The places of the classes that only one row has. None from a release that kept single rows' values.
    rare_classes: tuple[int, ...] | None = None


def typical_prediction(predicted: np.ndarray, n_classes: int) -> tuple[float, ...]:
    """The mean, or the share of the rows that got each class."""
    if not n_classes:
        return (float(predicted.mean()),)
    return tuple((np.bincount(predicted, minlength=n_classes) / len(predicted)).tolist())
