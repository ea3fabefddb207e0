"""The delivered model: how to read a row, the program that gives its outputs, and the decision."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.messages import InputError
from foldwise.metrics.task import Task
from foldwise.program import neighbours  # noqa: F401 (a stored step is found among the imported ones)
from foldwise.program.batches import batches
from foldwise.program.decision import Decision
from foldwise.program.estimator import OwnEstimator
from foldwise.program.program import Program
from foldwise.program.reading import TypedRows
from foldwise.table import Schema


@dataclass(frozen=True)
class DeliveredModel:
    schema: Schema
    classes: tuple[Any, ...]
    program: Program  # Its last mean is over the blend's members, and any before that over a member's fits.
    decision: Decision

    @cached_property
    def task(self) -> Task:
        return Task.of(self.classes)

    def outputs(self, rows: TypedRows) -> np.ndarray:
        """(rows, 1) values, or (rows, classes) probabilities."""
        outputs = np.empty((len(rows), self.task.n_outputs))
        for batch, of_batch in self.in_batches(rows):
            outputs[batch] = of_batch
        return outputs

    def predicted(self, rows: TypedRows) -> np.ndarray:
        """A value or a class's number for each row, without holding all the rows' outputs."""
        predicted = np.empty(len(rows), dtype=np.intp if self.classes else float)
        for batch, outputs in self.in_batches(rows):
            predicted[batch] = self.decision.predicted(outputs)
        return predicted

    def in_batches(self, rows: TypedRows) -> Iterator[tuple[slice, np.ndarray]]:
        """Each batch of the rows, with its outputs."""
        if not isinstance(rows, pd.DataFrame):
            yield slice(None), self.program(rows)
            return
        for batch in batches(len(rows), self.most_cells):
            yield batch, self.program(rows.iloc[batch])

    @cached_property
    def most_cells(self) -> int:
        return self.program.most_cells(len(self.schema.columns))

    def at_threshold(self, threshold: float | None) -> Self:
        """The same model, but for where it cuts the positive class's probability."""
        if threshold is None:
            return self
        if len(self.classes) != 2:
            raise InputError("losses.threshold-of-many" if self.classes else "losses.threshold-of-numbers")
        if isinstance(threshold, bool) or not (isinstance(threshold, numbers.Real) and 0 <= threshold <= 1):
            raise InputError("losses.bad-threshold", value=str(threshold))
        return replace(self, decision=replace(self.decision, threshold=float(threshold)))

    def labels(self, predicted: np.ndarray) -> np.ndarray:
        """In the target's own type."""
        return self.task.decode(predicted)

    def class_labels(self) -> np.ndarray:
        return self.task.decode(np.arange(len(self.classes)))

    def packed(self) -> Self:
        """With nothing in it but plain data."""
        return replace(self, program=self.program.replacing(OwnEstimator, OwnEstimator.packed))

    def unpacked(self) -> Self:
        """Runs code that the stored folder names, if the model holds an estimator of the user's."""
        return replace(self, program=self.program.replacing(OwnEstimator, OwnEstimator.unpacked))
