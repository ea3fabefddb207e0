"""Between a numeric target's own units and the numbers that a model is fitted to and gives back."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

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

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self == NO_CORRECTION:
            return values
        return np.minimum(np.maximum(values * self.factor + self.shift, self.low), self.high)


NO_CORRECTION = Correction()
