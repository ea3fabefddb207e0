"""The delivered model: an encoder, and a weighted mean of one or more fitted members."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from foldwise.models.encoding import Encoder
from foldwise.models.learners import Learner, Predictor, Solver, own_solver
from foldwise.models.supplied import Supplied
from foldwise.models.views import View
from foldwise.table import Schema

CELLS_AT_ONCE = 4_000_000
LEAST_ROWS_AT_ONCE, MOST_ROWS_AT_ONCE = 100, 20_000
# Trees keep targets as float32 and ignore tiny gains, which is harmless only within these sizes.
EVERYDAY_SPREAD = (1e-3, 1e9)
EVERYDAY_OFFSET = 1e3


@dataclass(frozen=True)
class TargetUnit:
    """The unit in which a numeric target is fitted: its own, unless that is extreme.

    No built-in learner's answer depends on the unit, so this passes on nothing about any row.
    """

    shift: float = 0.0
    scale: float = 1.0

    @classmethod
    def suiting(cls, y: np.ndarray, learners: Sequence[Learner]) -> Self:
        if y.dtype.kind != "f" or any(learner.method == "own" for learner in learners):
            return cls()
        mean, spread = float(y.mean()), float(y.std())
        is_everyday = (
            EVERYDAY_SPREAD[0] < spread < EVERYDAY_SPREAD[1] and abs(mean) < EVERYDAY_OFFSET * spread
        )
        return cls() if is_everyday or not spread else cls(mean, spread)

    def apply(self, y: np.ndarray) -> np.ndarray:
        return y if self == TargetUnit() else (y - self.shift) / self.scale

    def undo(self, outputs: np.ndarray) -> np.ndarray:
        return outputs if self == TargetUnit() else outputs * self.scale + self.shift


@dataclass(frozen=True)
class Decision:
    """How outputs become predictions: the value, the likeliest class, or a cut on the positive one."""

    n_classes: int = 0
    positive: int | None = None
    threshold: float | None = None

    def predicted(self, outputs: np.ndarray) -> np.ndarray:
        if not self.n_classes:
            return outputs[:, 0]
        if self.positive is None or self.threshold is None:
            return outputs.argmax(axis=1)
        return np.where(outputs[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)


@dataclass(frozen=True)
class FittedMember:
    weight: float
    learner: Learner
    view: View
    predictor: Predictor


@dataclass(frozen=True)
class Model:
    schema: Schema
    classes: tuple[Any, ...]
    decision: Decision
    seed: int
    unit: TargetUnit
    encoder: Encoder
    members: tuple[FittedMember, ...]
    # Which classes the members were fitted on: part of a table may lack some.
    seen: np.ndarray

    @classmethod
    def fit(
        cls,
        blend: Sequence[tuple[float, Learner]],
        frame: pd.DataFrame,
        y: np.ndarray,
        *,
        schema: Schema,
        classes: tuple[Any, ...],
        decision: Decision,
        seed: int,
        solve: Solver = own_solver,
    ) -> Self:
        """`frame` is typed, and its index gives each row's unit. Classes in `y` are indices."""
        unit = TargetUnit.suiting(y, [learner for _, learner in blend])
        seen, y = np.unique(y, return_inverse=True) if classes else (np.arange(0), unit.apply(y))
        if len(seen) == 1:
            blend = [(1.0, Learner("mean"))]
        encoder, matrix = Encoder.fit(frame, schema, y, len(seen))
        members = []
        for weight, learner in blend:
            view = learner.view_step(len(seen), seed).fit(matrix, y).view_
            X = frame if learner.takes_frame else view.transform(matrix)
            members.append(FittedMember(weight, learner, view, learner.fit(X, y, len(seen), seed, solve)))
        return cls(schema, classes, decision, seed, unit, encoder, tuple(members), seen)

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """For typed rows: (rows, 1) values, or (rows, classes) probabilities."""
        outputs = np.zeros((len(frame), len(self.classes) or 1))
        step = int(np.clip(CELLS_AT_ONCE // frame.shape[1], LEAST_ROWS_AT_ONCE, MOST_ROWS_AT_ONCE))
        for start in range(0, len(frame), step):
            part = frame.iloc[start : start + step]
            matrix = self.encoder.transform(part)
            for member in self.members:
                X = part if member.learner.takes_frame else member.view.transform(matrix)
                columns = self.seen if self.classes else slice(None)
                outputs[start : start + step, columns] += member.weight * member.predictor.outputs(X)
        return self.unit.undo(outputs)

    def labels(self, outputs: np.ndarray) -> np.ndarray:
        """Predictions in the target's own type."""
        predicted = self.decision.predicted(outputs)
        return self.class_labels()[predicted] if self.classes else predicted

    def class_labels(self) -> np.ndarray:
        return np.array(self.classes, dtype=object if isinstance(self.classes[0], str) else None)

    @property
    def supplied(self) -> Supplied | None:
        """The user's own estimator, which is never blended."""
        predictor = self.members[0].predictor
        return predictor if isinstance(predictor, Supplied) else None

    def packed(self) -> Self:
        """With nothing in it but plain data."""
        return self if self.supplied is None else self._with_supplied(self.supplied.packed(), None)

    def unpacked(self) -> Self:
        if self.supplied is None or self.supplied.estimator is not None:
            return self
        supplied = self.supplied.unpacked()
        return self._with_supplied(supplied, clone(supplied.estimator))

    def _with_supplied(self, supplied: Supplied, own: Any) -> Self:
        member = self.members[0]
        learner = replace(member.learner, settings={}, own=own)
        return replace(self, members=(replace(member, learner=learner, predictor=supplied),))
