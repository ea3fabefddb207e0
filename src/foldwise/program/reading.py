"""The steps that read typed rows: numbers and dates, labels, and texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, TypeAlias

import numpy as np
import pandas as pd

from foldwise.program.step import ReadingStep
from foldwise.program.terms import TermWeights
from foldwise.table.few_rows import FewRows

TypedRows: TypeAlias = pd.DataFrame | FewRows

DATE_PARTS = ("days", "month", "weekday", "hour")
UNSEEN, MISSING = 0, 1


@dataclass(frozen=True, eq=False)
class ReadNumbers(ReadingStep):
    """The number columns, and then four columns for each date. A missing cell gives NaN.

    Those are the days since 1970 with their fraction, the month from 1, the weekday from 0 for Monday, and
    the whole hour.
    """

    kind: ClassVar[str] = "read-numbers"
    numbers: tuple[str, ...]
    dates: tuple[str, ...] = ()

    def __call__(self, rows: TypedRows) -> np.ndarray:
        return raw_numbers(rows, self.numbers, self.dates)

    def owners(self) -> list[str]:
        return [*self.numbers, *(name for name in self.dates for _ in DATE_PARTS)]


def raw_numbers(rows: TypedRows, numbers: Sequence[str], dates: Sequence[str] = ()) -> np.ndarray:
    """What `ReadNumbers` gives. It may be the frame's own memory."""
    if isinstance(rows, FewRows):
        block = np.array([rows[name] for name in numbers], dtype=float).reshape(len(numbers), len(rows)).T
    else:
        is_whole = rows.columns.tolist() == list(numbers)  # Picking by name is slow when they are many.
        block = (rows if is_whole else rows[list(numbers)]).to_numpy(dtype=float)
    if not dates:
        return block
    return np.column_stack([block, *(_date_parts(np.asarray(rows[name])) for name in dates)])


def _date_parts(times: np.ndarray) -> np.ndarray:
    months, days, hours = (times.astype(f"datetime64[{unit}]").astype(np.int64) for unit in "MDh")
    since_1970 = (times - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    parts = np.array([since_1970, months % 12 + 1, (days + 3) % 7, hours % 24]).T  # Day 0 was a Thursday.
    parts[np.isnat(times)] = np.nan
    return parts


@dataclass(frozen=True, eq=False)
class ReadLabels(ReadingStep):
    """Each label's place: 0 if it is unseen, 1 if it is missing, and from 2 on along its column's levels."""

    kind: ClassVar[str] = "read-labels"
    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]

    def __call__(self, rows: TypedRows) -> np.ndarray:
        if isinstance(rows, FewRows):
            found = [[known.get(cell, UNSEEN) for cell in rows[name]] for name, known in self.places.items()]
            return np.array(found, dtype=float).T
        places = np.empty((len(self.columns), len(rows)))
        for column, (name, known) in zip(places, self.places.items(), strict=True):
            cells = rows[name].array
            of_codes = [known.get(label, UNSEEN) for label in cells.categories.tolist()]
            column[:] = np.array([*of_codes, MISSING], dtype=float)[cells.codes]  # A missing cell's is -1.
        return places.T

    def owners(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def places(self) -> dict[str, dict[str | None, int]]:
        """By column and then by label, with None for a missing one."""
        return {
            name: {label: place for place, label in enumerate((None, *levels), MISSING)}
            for name, levels in zip(self.columns, self.levels, strict=True)
        }


@dataclass(frozen=True, eq=False)
class ReadWords(ReadingStep):
    """An affine map of a text's term weights. A missing text, or one of unknown terms, gives the offsets."""

    kind: ClassVar[str] = "read-words"
    column: str
    terms: TermWeights
    weights: np.ndarray  # (terms, columns made)
    offsets: np.ndarray

    def __call__(self, rows: TypedRows) -> np.ndarray:
        return self.terms.transform(rows[self.column]) @ self.weights + self.offsets

    def owners(self) -> list[str]:
        return [self.column] * len(self.offsets)
