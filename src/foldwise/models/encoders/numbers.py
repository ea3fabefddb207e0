"""Numbers and dates as standardised columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from foldwise.metrics.formulas import Weights
from foldwise.models.encoders.bounds import Bounds

DATE_PARTS = ("days", "month", "weekday", "hour")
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
    """Standardises numbers and date parts.

    A missing cell gets the mean, and a flag column. A wild one is held within its column's range.
    """

    kind: ClassVar[str] = "numbers"
    numbers: tuple[str, ...]
    dates: tuple[str, ...]
    varying: np.ndarray  # Which of `raw_numbers`' columns are kept: the constant ones say nothing.
    means: np.ndarray
    scales: np.ndarray
    flagged: np.ndarray  # Which of `raw_numbers`' columns get a flag.
    bounds: Bounds | None = None

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, numbers: Sequence[str], dates: Sequence[str] = (), weights: Weights = None
    ) -> tuple[Self, np.ndarray]:
        """The fitted encoder, and the frame's own encoding."""
        raw = raw_numbers(frame, numbers, dates)
        exact = Bounds.fit(raw)
        bounds = exact.rounded()
        raw = bounds.hold(raw)
        missing = np.isnan(raw)
        blanks = missing.sum(axis=0) if missing.any() else np.zeros(raw.shape[1], dtype=int)
        flagged = np.flatnonzero((blanks > 0) & (blanks < len(raw)))
        low, high = exact.low, exact.high
        # Halves, and shares of the range, keep every sum below overflow.
        reach = high / 2 - low / 2
        varying = np.flatnonzero(reach > 2 * np.finfo(float).eps * np.abs(high))
        middle, reach = (low / 2 + high / 2)[varying], reach[varying]

        values = _columns(raw, varying) - middle
        gaps = _columns(missing, varying) if len(flagged) else slice(0)
        values /= reach
        values[gaps] = 0.0
        if weights is None:
            centre = values.sum(axis=0) / (len(raw) - blanks[varying])
        else:
            centre = weights @ values / (weights @ ~_columns(missing, varying))
        values -= centre
        values[gaps] = 0.0
        if weights is None:
            spread = np.sqrt(np.einsum("ij,ij->j", values, values) / len(raw))
        else:
            spread = np.sqrt(np.einsum("i,ij,ij->j", weights, values, values) / weights.sum())
        values /= spread
        fitted = cls(
            tuple(numbers), tuple(dates), varying, middle + centre * reach, spread * reach, flagged, bounds
        )
        return fitted, fitted._with_flags(values, missing)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        return self.from_raw(raw_numbers(frame, self.numbers, self.dates))

    def from_raw(self, raw: np.ndarray) -> np.ndarray:
        if self.bounds is not None:
            raw = self.bounds.hold(raw)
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
