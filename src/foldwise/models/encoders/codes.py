"""For trees that handle categories and missing cells themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from foldwise.models.encoders.bounds import Bounds
from foldwise.models.encoders.categories import level_codes, repeated_levels
from foldwise.models.encoders.numbers import DATE_PARTS, raw_numbers
from foldwise.models.privacy import rounded


@dataclass(frozen=True)
class Codes:
    """A column of level numbers for each category, and then the numbers and the dates' parts.

    An unknown level and a missing number are NaN.
    """

    kind: ClassVar[str] = "codes"
    levels: dict[str, tuple[str | None, ...]]
    numbers: tuple[str, ...]
    dates: tuple[str, ...]
    # LightGBM takes a number under 1e-35 for 0, so each column is divided by its largest tame cell.
    sizes: np.ndarray

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, categories: Sequence[str], numbers: Sequence[str], dates: Sequence[str]
    ) -> tuple[Self, np.ndarray]:
        bounds = Bounds.fit(raw_numbers(frame, numbers, dates))
        sizes = rounded(np.fmax(np.abs(bounds.low), np.abs(bounds.high)), 0, np.ceil)
        levels = {name: repeated_levels(frame[name]) for name in categories}
        fitted = cls(levels, tuple(numbers), tuple(dates), np.where(sizes > 0, sizes, 1.0))
        return fitted, fitted.transform(frame)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        matrix = np.empty((len(frame), len(self.levels) + len(self.sizes)))
        for place, (name, levels) in enumerate(self.levels.items()):
            codes = level_codes(frame[name], levels)
            matrix[:, place] = np.where(codes >= 0, codes, np.nan)
        self.from_raw(raw_numbers(frame, self.numbers, self.dates), out=matrix[:, len(self.levels) :])
        return matrix

    def from_raw(self, raw: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.divide(raw, self.sizes, out=out)

    def origins(self) -> list[tuple[str, str]]:
        plain = [(name, "") for name in (*self.levels, *self.numbers)]
        return plain + [(name, part) for name in self.dates for part in DATE_PARTS]
