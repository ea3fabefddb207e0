"""Groups that no column names, which show in columns that repeat together, as a person's height and age do.

Starting from one column, rows that agree so far are paired, and the column in which the pairs agree most
beyond chance is added. Of the groupings met on the way, the best saves the most in describing the table:
each constant column is written once a group, at the price of writing each row's group.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.checks.cells import as_codes, is_number
from foldwise.checks.names import CALENDAR

MOST_COLUMNS = 100
MOST_STARTS = 4  # One start loses 2 warnings.
MOST_STEPS = 6
MOST_PAIRS = 3000
LEAST_GROUPS = 10  # 20 loses one warning.
LEAST_MEAN_SIZE = 1.8  # 1.5 loses one warning.
LEAST_STANDARD_ERRORS = 4.0
# Agreement beyond chance, from 0 to 1. A few slips do not unmake a group. 0.9 joins different people in 9 of
# the 20 `visits` traps.
CONSTANT = 0.97
LEAST_SAVING = 0.25  # Over the price. Half this adds 2 warnings; twice loses one.
# Labels that go together, as a town and its county do, are a matter of named groups. 3 loses 2 warnings.
LEAST_NUMBERS = 2


@dataclass(frozen=True)
class UnnamedGroups:
    codes: np.ndarray
    defining: tuple[str, ...]  # Rows that agree in these are one group.
    constant: tuple[str, ...]  # These too are the same within each.
    saving: float


class _Repeats:
    """The columns whose values repeat, as codes."""

    def __init__(self, features: pd.DataFrame, rng: np.random.Generator) -> None:
        coded = {name: as_codes(column) for name, column in features.iloc[:, :MOST_COLUMNS].items()}
        most_values = len(features) / LEAST_MEAN_SIZE
        self.names = np.array(
            [name for name in coded if 1 < coded[name].max() + 1 <= most_values], dtype=object
        )
        self.codes = np.array([coded[name] for name in self.names])
        # A month goes with its season, and is no trait of anybody's.
        self.are_numbers = np.array(
            [is_number(features[name]) and not CALENDAR.within(name) for name in self.names], dtype=bool
        )
        self.entropies = np.array([_entropy(codes) for codes in self.codes])
        self.chances = np.array([_chance_to_agree(codes) for codes in self.codes])
        self._shuffled = rng.permutation(len(features))

    def groupings_from(self, start: int) -> Iterator[UnnamedGroups]:
        defining, groups = [start], self.codes[start]
        for _ in range(MOST_STEPS):
            sizes = np.bincount(groups)
            if len(groups) < LEAST_MEAN_SIZE * len(sizes):
                return
            agreement, is_clear = self._agreement_within(groups)
            is_constant = agreement >= CONSTANT
            if (
                len(sizes) >= LEAST_GROUPS
                and np.count_nonzero(is_constant & self.are_numbers) >= LEAST_NUMBERS
            ):
                saved = self.entropies[is_constant].sum() * (1 - len(sizes) / len(groups))
                names = tuple(self.names[sorted(defining)]), tuple(self.names[is_constant])
                yield UnnamedGroups(groups, *names, saving=saved / _entropy(groups) - 1)
            if not (is_clear & ~is_constant).any():
                return
            defining.append(int(np.where(is_clear & ~is_constant, agreement, -np.inf).argmax()))
            groups = as_codes(groups * len(groups) + self.codes[defining[-1]])

    def _agreement_within(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column, how far beyond chance two rows of a group agree in it, and if clearly so."""
        order = self._shuffled[np.argsort(groups[self._shuffled], kind="stable")]
        pairs = np.flatnonzero(groups[order[1:]] == groups[order[:-1]])
        pairs = pairs[:: -(-len(pairs) // MOST_PAIRS)]
        excess = (
            np.mean(self.codes[:, order[pairs]] == self.codes[:, order[pairs + 1]], axis=1) - self.chances
        )
        noise = np.sqrt(self.chances * (1 - self.chances) / len(pairs))
        return excess / (1 - self.chances), excess > LEAST_STANDARD_ERRORS * noise


def find_unnamed_groups(features: pd.DataFrame, rng: np.random.Generator) -> UnnamedGroups | None:
    repeats = _Repeats(features, rng)
    if np.count_nonzero(repeats.are_numbers) < LEAST_NUMBERS:
        return None
    starts = np.argsort(-repeats.entropies, kind="stable")[:MOST_STARTS]
    found = [grouping for start in starts for grouping in repeats.groupings_from(start)]
    best = max(found, key=lambda grouping: (grouping.saving, -len(grouping.defining)), default=None)
    return best if best is not None and best.saving >= LEAST_SAVING else None


def _entropy(codes: np.ndarray) -> float:
    shares = np.bincount(codes) / len(codes)
    return float(-shares @ np.log(shares))


def _chance_to_agree(codes: np.ndarray) -> float:
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1)) / (len(codes) * (len(codes) - 1))
