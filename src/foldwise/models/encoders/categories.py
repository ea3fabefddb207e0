"""A category as 0/1 columns, and as what its levels say about the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.models.encoders.cross_fitting import PARTS, centred_on, standardise
from foldwise.models.privacy import LEAST_ROWS, POOLED
from foldwise.program.pieces import ByLevel

MOST_INDICATORS = 30  # A limit on cost.
SMOOTHING = 5.0  # A level's mean is pulled toward the overall mean as if by this many rows.


@dataclass(frozen=True)
class Levels:
    """One 0/1 column for each common level of a category. Missing is a level, written as None."""

    kind: ClassVar[str] = "levels"
    column: str
    levels: tuple[str | None, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, column: str, most: int = MOST_INDICATORS) -> Self:
        levels = repeated_levels(frame[column])
        if len(levels) <= 2 and (level_codes(frame[column], levels) >= 0).all():
            levels = levels[1:]  # The commonest is then implied by the other.
        return cls(column, levels[: min(most, MOST_INDICATORS)])

    @property
    def steps(self) -> ByLevel:
        return ByLevel(self.column, self.levels)


@dataclass(frozen=True)
class LevelScores(ByLevel):
    """Each level's smoothed mean target, as a distance from the overall mean. Unknown levels score 0."""

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, column: str, targets: np.ndarray, parts: np.ndarray, weights: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        levels = repeated_levels(frame[column])
        codes = level_codes(frame[column], levels)
        known = np.flatnonzero(codes >= 0)
        member = sparse.csr_array((np.ones(len(known)), (known, codes[known])), (len(frame), len(levels)))

        def means(rows: np.ndarray) -> np.ndarray:
            counted = weights * rows
            return (member.T @ centred_on(targets, counted)) / (member.T @ counted + SMOOTHING)[:, None]

        encoded = np.empty_like(targets)
        for part in range(PARTS):
            encoded[parts == part] = (member @ means(parts != part))[parts == part]
        encoded, scales = standardise(encoded, weights)
        return cls(column, levels, means(parts >= 0) / scales), encoded


def repeated_levels(column: pd.Series) -> tuple[str | None, ...]:
    """The levels that several rows share, commonest first."""
    values = column.array
    names = np.array([None, *values.categories.tolist()], dtype=object)
    counts = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(names))
    counts[names == POOLED] = 0
    order = np.argsort(-counts, kind="stable")
    return tuple(names[order[counts[order] >= LEAST_ROWS]])


def level_codes(column: pd.Series, levels: Sequence[str | None]) -> np.ndarray:
    """Each row's position in `levels`, or -1."""
    values = column.array
    position = {level: index for index, level in enumerate(levels)}
    known = [position.get(name, -1) for name in (*values.categories.tolist(), None)]
    return np.array(known)[values.codes]  # A missing cell's code is -1, the last entry.
