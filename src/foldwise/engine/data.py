"""The rows that a run works on, and its splits as row numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.engine.compat import take_rows
from foldwise.engine.generators import Watch

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Data:
    """`fit_params` are named as `Pipeline.fit` takes them: `step__sample_weight`."""

    X: Any
    y: Any
    fit_params: dict[str, Any] = field(default_factory=dict)
    score_params: dict[str, Any] = field(default_factory=dict)
    # The documents' tokens, for each way of splitting them. It fills as a run goes.
    corpora: dict[Any, Any] = field(default_factory=dict)
    # It stops the fits that must draw their random numbers in scikit-learn's order.
    watch: Watch = field(default_factory=Watch)


def rows_of(values: Any, rows: np.ndarray) -> Any:
    if type(values) is np.ndarray:
        return values[rows]
    return None if values is None else take_rows(values, rows)


def private(values: Any) -> Any:
    """A copy for an estimator that might write into its input. Other objects are taken to be left alone."""
    if isinstance(values, np.ndarray):
        return values.copy(order="K")
    if isinstance(values, pd.DataFrame | pd.Series) or sparse.issparse(values):
        return values.copy()
    return values


@dataclass(frozen=True)
class LeftOut(Sequence[Split]):
    """The splits of leave-one-out, each made when it is asked for: all of them would take n² numbers."""

    rows: int

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, row: Any) -> Any:
        row = range(self.rows)[row]
        train = np.arange(self.rows - 1)
        train[row:] += 1
        return train, np.array([row])
