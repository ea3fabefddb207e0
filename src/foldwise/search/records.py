"""What a search hands on that is also stored with the study. It is plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from foldwise.messages import Message
from foldwise.metrics import Predictions


@dataclass(frozen=True)
class Member:
    name: str
    label: Message
    params: dict[str, Any]
    weight: float


@dataclass(frozen=True)
class Chosen:
    """The delivered model. One member, unless it is a blend."""

    name: str
    label: Message
    params: dict[str, Any]
    members: tuple[Member, ...]
    reason: Message


@dataclass(frozen=True)
class OutOfFold:
    """The nested predictions, one entry for each repeat and validated row. Classes are indices."""

    rows: np.ndarray  # Positions in the table as read, from 0.
    repeats: np.ndarray
    folds: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray  # By each outer fold's own threshold.
    proba: np.ndarray | None
    weights: np.ndarray | None = None  # As the user gave them.
    groups: np.ndarray | None = None  # Rows that were kept together share a number.
    times: np.ndarray | None = None  # Each row's rank in time.

    @property
    def splits(self) -> np.ndarray:
        """A number for each fold of each repeat."""
        return self.repeats * (self.folds.max() + 1) + self.folds

    def without(self, rows: np.ndarray | Sequence[int]) -> Self:
        is_kept = ~np.isin(self.rows, rows)
        return replace(self, **{name: one[is_kept] for name, one in vars(self).items() if one is not None})

    def as_predictions(
        self, n_classes: int, positive: int | None, is_used: np.ndarray | None = None
    ) -> Predictions:
        """All the entries or the used ones, as the metrics take them: in time order if there is one."""
        entries = np.arange(len(self.rows)) if is_used is None else np.flatnonzero(is_used)
        if self.times is not None:
            entries = entries[np.argsort(self.times[entries], kind="stable")]
        every = Predictions(
            self.truth,
            self.predicted,
            self.proba,
            n_classes,
            positive,
            folds=self.splits,
            groups=self.rows if self.groups is None and self.repeats.any() else self.groups,
            ordered=self.times is not None,
            widened=True,  # The folds share their training rows.
            weights=self.weights,
        )
        return every.take(entries)


@dataclass(frozen=True)
class ScoreCurve:
    """Training and validation scores along one setting, from simple to complex, or along the rows."""

    model: Message
    setting: Message
    values: tuple[float, ...]
    train: tuple[float, ...]
    validation: tuple[float, ...]
    chosen: int


@dataclass(frozen=True)
class CoefficientPath:
    """The largest standardised weights of a penalised linear model, as its penalty changes."""

    model: Message
    penalties: tuple[float, ...]
    chosen: int
    columns: tuple[str, ...]
    weights: np.ndarray  # (penalties, columns)
