"""The columns that `predict` writes, and those of `oof.csv`. `classes` is empty for regression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.in_use.ranges.conformal import Ranges, Sets, likeliest_first

if TYPE_CHECKING:
    from foldwise.search.records import OutOfFold


def predicted_columns(labels: np.ndarray, classes: np.ndarray, proba: Any) -> dict[str, np.ndarray]:
    return {"prediction": labels} | {f"proba_{label}": proba[:, code] for code, label in enumerate(classes)}


def range_columns(
    ranges: Ranges | Sets,
    typed: pd.DataFrame,
    outputs: np.ndarray,
    predicted: np.ndarray,
    level: float,
    classes: np.ndarray,
) -> dict[str, Any]:
    if isinstance(ranges, Sets):
        return {"set": likeliest_first(outputs, ranges.possible(outputs, predicted, level), classes)}
    low, high = ranges.bounds(typed, predicted, level).T
    return {"low": low, "high": high}


def reason_columns(shares: np.ndarray, names: Sequence[str], count: int) -> dict[str, np.ndarray]:
    """The `count` largest of each row's `shares`, which are (rows, names). A share of 0 is no reason."""
    largest_first = np.argsort(-np.abs(shares), axis=1, kind="stable")
    columns = {}
    for number, places in enumerate(largest_first.T[:count], 1):
        effects = shares[np.arange(len(shares)), places]
        named: np.ndarray = np.array(names, dtype=object)[places]
        named[effects == 0] = None
        columns[f"reason_{number}"] = named
        columns[f"effect_{number}"] = effects
    return columns


def out_of_fold_frame(found: "OutOfFold", classes: np.ndarray) -> pd.DataFrame:
    truth, predicted = found.truth, found.predicted
    if len(classes):
        truth, predicted = classes[truth], classes[predicted]
    columns = {"row": found.rows + 1, "repeat": found.repeats + 1, "fold": found.folds + 1, "truth": truth}
    if found.weights is not None:
        columns["weight"] = found.weights
    return pd.DataFrame(columns | predicted_columns(predicted, classes, found.proba))
