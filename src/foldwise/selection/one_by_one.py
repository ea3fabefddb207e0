"""Leave-one-out: which lines have an exact shortcut, and which others are worth a fit for every row."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from foldwise.messages import Message, say
from foldwise.models.columns import raw_numbers
from foldwise.selection.dataset import Dataset
from foldwise.selection.layout import LOO_STAND_IN_FOLDS, MOST_SINGLE_ROW_FOLDS
from foldwise.selection.lines import Line
from foldwise.selection.nesting import INNER_FOLDS
from foldwise.selection.splits import Split

AFFORDABLE_SECONDS = 20.0
ENCODING_SECONDS = 4e-3


class UnitsLeftOut(Sequence[Split]):
    """A split for each unit among the rows, made when asked for: all at once they would fill the memory."""

    def __init__(self, rows: np.ndarray, units: np.ndarray | None) -> None:
        self._rows = rows
        self._numbers = np.unique(rows if units is None else units[rows], return_inverse=True)[1]
        self._count = int(self._numbers.max()) + 1

    def positions(self, index: int) -> np.ndarray:
        return self._numbers == range(self._count)[index]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        held = self.positions(index)
        return Split(self._rows[~held], self._rows[held])


def is_exact(data: Dataset, line: Line) -> bool:
    """On complete numbers the encoder is a standard scaler, which the engine's shortcuts see through."""
    learner = line.learner
    has_shortcut = learner.method == "ridge" or (learner.method == "logistic" and data.target.n_classes == 2)
    return (
        has_shortcut
        and (learner.shape, learner.keep, data.units is None) == ("plain", None, True)
        and all(column.kind in ("number", "date") for column in data.schema.columns)
        and not data.features.isna().any(axis=None)
    )


def numeric_matrix(data: Dataset) -> np.ndarray:
    kinds = ("number", "date")
    return raw_numbers(data.features, *([c.name for c in data.schema.columns if c.kind == k] for k in kinds))


def affordable_lines(
    data: Dataset, lines: Sequence[Line], named: Collection[str]
) -> tuple[list[Line], list[Line], list[Message]]:
    """The lines to run, those left out, and what to tell the user. Each named family keeps a line."""
    folds = len(data) if data.units is None else len(np.unique(data.units))
    fits = folds * (INNER_FOLDS + 1) if folds <= MOST_SINGLE_ROW_FOLDS else folds + LOO_STAND_IN_FOLDS**2 // 2

    def seconds(line: Line) -> float:
        is_free = line.learner.is_constant or is_exact(data, line)
        return 0.0 if is_free else fits * (ENCODING_SECONDS + line.effort(len(data), line.reach))

    kept: list[Line] = []
    spent = 0.0
    for line in sorted(lines, key=seconds):
        is_needed = line.is_own or (line.family in named and all(k.family != line.family for k in kept))
        if is_needed or not seconds(line) or spent + seconds(line) <= AFFORDABLE_SECONDS:
            kept.append(line)
            spent += seconds(line)
    left_out = [line for line in lines if line not in kept]
    notes = []
    if spent:
        refitted = [line.label for line in lines if line in kept and seconds(line)]
        notes.append(say("select.loo-cost", models=refitted, fits=fits))
    if left_out:
        notes.append(say("select.loo-left-out", models=[line.label for line in left_out], fits=fits))
    return [line for line in lines if line in kept], left_out, notes
