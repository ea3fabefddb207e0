"""The rows that a run works on, and its splits as row numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldwise.models.compat import take_rows

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Data:
    """`fit_params` are named as `Pipeline.fit` takes them: `step__sample_weight`."""

    X: Any
    y: Any
    fit_params: dict[str, Any] = field(default_factory=dict)
    score_params: dict[str, Any] = field(default_factory=dict)


def rows_of(values: Any, rows: np.ndarray) -> Any:
    if type(values) is np.ndarray:
        return values[rows]
    return None if values is None else take_rows(values, rows)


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


def leave_one_out(rows: int) -> LeftOut:
    return LeftOut(rows)
