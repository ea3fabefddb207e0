"""Numbers, dates and categories as standardised columns. None of these looks at a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

DATE_PARTS = ("days", "month", "weekday", "hour")
MOST_INDICATORS = 30
# Standardised values stop here, so that any new row fits the float32 that trees use.
FARTHEST = 1e12


def _date_parts(column: pd.Series) -> list[np.ndarray]:
    days = (column - pd.Timestamp("1970-01-01").as_unit("s")) / pd.Timedelta(days=1).as_unit("s")
    parts = (days, column.dt.month, column.dt.day_of_week, column.dt.hour)
    return [part.to_numpy(dtype=float, na_value=np.nan) for part in parts]


def raw_numbers(frame: pd.DataFrame, numbers: Sequence[str], dates: Sequence[str] = ()) -> np.ndarray:
    """The number columns and then each date's parts, with NaN where missing. It may be the frame's memory."""
    is_whole = frame.columns.tolist() == list(numbers)  # Picking columns by name is slow when they are many.
    block = (frame if is_whole else frame[list(numbers)]).to_numpy(dtype=float)
    if not dates:
        return block
    return np.column_stack([block, *(part for name in dates for part in _date_parts(frame[name]))])


@dataclass(frozen=True)
class Numbers:
    """Standardises numbers and date parts. A missing cell gets the mean, and a flag column."""

    kind: ClassVar[str] = "numbers"
    numbers: tuple[str, ...]
    dates: tuple[str, ...]
    varying: np.ndarray  # Which of `raw_numbers`' columns are kept: the constant ones say nothing.
    means: np.ndarray
    scales: np.ndarray
    flagged: np.ndarray  # Which of `raw_numbers`' columns get a flag.

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, numbers: Sequence[str], dates: Sequence[str] = ()
    ) -> tuple[Self, np.ndarray]:
        """The fitted encoder, and the frame's own encoding."""
        raw = raw_numbers(frame, numbers, dates)
        missing = np.isnan(raw)
        blanks = missing.sum(axis=0) if missing.any() else np.zeros(raw.shape[1], dtype=int)
        flagged = np.flatnonzero((blanks > 0) & (blanks < len(raw)))
        low, high = np.fmin.reduce(raw, axis=0), np.fmax.reduce(raw, axis=0)
        # Halves, and shares of the range, keep every sum below overflow.
        reach = high / 2 - low / 2
        varying = np.flatnonzero(reach > 2 * np.finfo(float).eps * np.abs(high))
        middle, reach = (low / 2 + high / 2)[varying], reach[varying]

        values = _columns(raw, varying) - middle
        gaps = _columns(missing, varying) if len(flagged) else slice(0)
        values /= reach
        values[gaps] = 0.0
        centre = values.sum(axis=0) / (len(raw) - blanks[varying])
        values -= centre
        values[gaps] = 0.0
        spread = np.sqrt(np.einsum("ij,ij->j", values, values) / len(raw))
        values /= spread
        fitted = cls(tuple(numbers), tuple(dates), varying, middle + centre * reach, spread * reach, flagged)
        return fitted, fitted._with_flags(values, missing)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        raw = raw_numbers(frame, self.numbers, self.dates)
        missing = np.isnan(raw)
        with np.errstate(over="ignore"):
            values = _columns(raw, self.varying) - self.means
            values /= self.scales
        values[_columns(missing, self.varying)] = 0.0
        return self._with_flags(np.clip(values, -FARTHEST, FARTHEST, out=values), missing)

    def origins(self) -> list[tuple[str, str]]:
        """For each encoded column, the table's column and which aspect of it."""
        raw = [(name, "") for name in self.numbers]
        raw += [(name, part) for name in self.dates for part in DATE_PARTS]
        return [raw[i] for i in self.varying] + [(raw[i][0], "?") for i in self.flagged]

    def _with_flags(self, values: np.ndarray, missing: np.ndarray) -> np.ndarray:
        return np.hstack([values, missing[:, self.flagged]]) if len(self.flagged) else values


def _columns(matrix: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return matrix if len(chosen) == matrix.shape[1] else matrix[:, chosen]


@dataclass(frozen=True)
class Levels:
    """One 0/1 column for each common level of a category. Missing is a level, written as None."""

    kind: ClassVar[str] = "levels"
    column: str
    levels: tuple[str | None, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, column: str, most: int = MOST_INDICATORS) -> tuple[Self, np.ndarray]:
        levels = repeated_levels(frame[column])
        if len(levels) <= 2 and (level_codes(frame[column], levels) >= 0).all():
            levels = levels[1:]  # The commonest is then implied by the other.
        fitted = cls(column, levels[: min(most, MOST_INDICATORS)])
        return fitted, fitted.transform(frame)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        codes = level_codes(frame[self.column], self.levels)
        return (np.arange(len(self.levels))[:, None] == codes).T.astype(float)

    def origins(self) -> list[tuple[str, str]]:
        return [(self.column, "?" if level is None else level) for level in self.levels]


def repeated_levels(column: pd.Series) -> tuple[str | None, ...]:
    """The levels seen at least twice, commonest first. One seen once is as good as unknown."""
    values = column.array
    names = np.array([None, *values.categories.tolist()], dtype=object)
    counts = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(names))
    order = np.argsort(-counts, kind="stable")
    return tuple(names[order[counts[order] >= 2]])


def level_codes(column: pd.Series, levels: Sequence[str | None]) -> np.ndarray:
    """Each row's position in `levels`, or -1."""
    values = column.array
    position = {level: index for index, level in enumerate(levels)}
    known = [position.get(name, -1) for name in (*values.categories.tolist(), None)]
    return np.array(known)[values.codes]  # A missing cell's code is -1, the last entry.
