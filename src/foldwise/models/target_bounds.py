"""The floor and the ceiling of a numeric target, as its rows show them."""

import math
from typing import NamedTuple

import numpy as np

# An end is a bound if so many rows are missing beyond it. Chance leaves out as many once in 150 times.
LEAST_MISSING = 5


class Bounds(NamedTuple):
    low: float = -math.inf
    high: float = math.inf


def target_bounds(y: np.ndarray, groups: np.ndarray) -> Bounds:
    """An end at which the targets pile up, as marks do at 100. Failing that, 0 if none is negative."""
    low = float(y.min()) if _piles_up_at_top(-y, groups) else 0.0 if y.min() >= 0 else -math.inf
    return Bounds(low, float(y.max()) if _piles_up_at_top(y, groups) else math.inf)


def _piles_up_at_top(y: np.ndarray, groups: np.ndarray) -> bool:
    """Counts and rounded values tie at the top too, but they thin out toward it. A group counts once."""
    is_top = y == y.max()
    if is_top.all():
        return False
    at_top, just_below = (len(np.unique(groups[rows])) for rows in (is_top, y == y[~is_top].max()))
    expected_beyond = at_top * min(at_top / just_below, 1.0)
    return expected_beyond >= LEAST_MISSING
