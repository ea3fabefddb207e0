"""Between a numeric target's own units and the numbers that a model is fitted to and gives back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.program import pieces
from foldwise.program.program import Program

# Trees keep targets as float32 and ignore tiny gains, which is harmless only within these sizes.
EVERYDAY_SPREAD = (1e-3, 1e9)
EVERYDAY_OFFSET = 1e3


@dataclass(frozen=True)
class TargetScale:
    """The scale on which a numeric target is fitted: its own, unless that is extreme.

    No built-in family's answer depends on the scale, so this passes on nothing about any row.
    """

    shift: float = 0.0
    factor: float = 1.0

    @classmethod
    def suiting(cls, y: np.ndarray, may_shift: bool) -> Self:
        if y.dtype.kind != "f":
            return cls()
        mean, spread = float(y.mean()), float(y.std())
        is_everyday = (
            EVERYDAY_SPREAD[0] < spread < EVERYDAY_SPREAD[1] and abs(mean) < EVERYDAY_OFFSET * spread
        )
        if is_everyday or not spread:
            return cls()
        return cls(mean if may_shift else 0.0, spread)

    def apply(self, y: np.ndarray) -> np.ndarray:
        return y if self == TargetScale() else (y - self.shift) / self.factor

    def undo(self, outputs: np.ndarray) -> np.ndarray:
        return outputs if self == TargetScale() else outputs * self.factor + self.shift


@dataclass(frozen=True)
class Correction:
    """The last step of a numeric prediction, in the target's units: a factor, a shift, and bounds."""

    factor: float = 1.0
    shift: float = 0.0
    low: float = -math.inf
    high: float = math.inf
    is_low_a_target: bool = False  # No target lay below it. A floor under `poisson` lies above the zeros.

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self == NO_CORRECTION:
            return values
        return np.minimum(np.maximum(values * self.factor + self.shift, self.low), self.high)

    def program(self) -> Program:
        return pieces.rescaled(self.factor, self.shift, self.low, self.high)

    def suited_to(self, y: np.ndarray) -> Self:
        """Without the bounds that these targets pass."""
        low = 0.0 if self.is_low_a_target and y.min() < self.low else self.low
        if y.min() < min(self.low, 0):
            low = -math.inf
        return replace(self, low=low, high=self.high if y.max() <= self.high else math.inf)


NO_CORRECTION = Correction()


def shared_bounds(members: Sequence[Correction]) -> Correction:
    """For a blend of them. Rounding can take a mean of values at a ceiling just past it."""
    if len(members) == 1:
        return NO_CORRECTION
    return Correction(low=min(one.low for one in members), high=max(one.high for one in members))
