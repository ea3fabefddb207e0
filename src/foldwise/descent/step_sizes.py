"""Step sizes: given by the user, or found from the data as descent goes."""

from dataclasses import dataclass

import numpy as np

from foldwise.descent.problem import Minimisation
from foldwise.descent.rules import TINY, inner


@dataclass(frozen=True)
class Point:
    """Where each model stands. `gradient` is the loss's alone; `objective` adds the penalty to `loss`."""

    weights: np.ndarray
    gradient: np.ndarray
    loss: np.ndarray
    objective: np.ndarray

    def copy(self) -> "Point":
        return Point(*(values.copy() for values in vars(self).values()))

    def take(self, other: "Point", models: np.ndarray) -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine[models] = theirs[models]


class FixedRate:
    def __init__(self, rate: np.ndarray) -> None:
        self.rate = rate

    def accepts(self, here: Point, trial: Point, fell: np.ndarray) -> np.ndarray:
        """Which models take the step just tried, given where the objective `fell`. Sets the next `rate`."""
        return np.ones(len(self.rate), dtype=bool)


class TrialAndError(FixedRate):
    """Takes back a step that raised the objective and halves the rate; otherwise raises it a little."""

    GROWTH = 1.1

    def accepts(self, here: Point, trial: Point, fell: np.ndarray) -> np.ndarray:
        self.rate = self.rate * np.where(fell, self.GROWTH, 0.5)
        return fell


class FromCurvature(FixedRate):
    """One over the sharpest curvature met so far, as the change of gradient along each step shows it.

    Losses other than the squared error can flatten as they fall, so there the rate is let grow again.
    """

    GROWTH = 1.02
    # The most that one step cuts the rate by. Far up an exponential, the curvature says nothing of here.
    DEEPEST_CUT = 100

    def __init__(self, rate: np.ndarray, flattens: bool) -> None:
        super().__init__(rate)
        self.flattens = flattens
        self.rose = np.zeros(len(rate), dtype=bool)

    def accepts(self, here: Point, trial: Point, fell: np.ndarray) -> np.ndarray:
        rate = np.where(self.rose & ~fell, self.rate / 2, self.rate)
        self.rose = ~fell
        if self.flattens:
            gain = np.clip(here.loss / (trial.loss + TINY), 1.0, 2.0)
            rate = np.where(fell, rate * self.GROWTH * gain, rate)
        change = trial.gradient - here.gradient
        stable = inner(change, trial.weights - here.weights) / inner(change, change)
        stable[~np.isfinite(change).all(axis=(1, 2))] = TINY
        self.rate = np.where(stable > 0, np.clip(stable, rate / self.DEEPEST_CUT, rate), rate)
        return fell


def first_length(loss: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """A first step for the rules whose rate is a length: a tenth of the way to a perfect fit."""
    return 0.1 * np.sqrt(2 * loss / curvature + TINY)


def noisy_rate(problem: Minimisation, batch_size: int, curvature: np.ndarray) -> np.ndarray:
    """A rate for one model that is stable both along the sharpest direction and against a batch's noise."""
    widest, total = problem.spread()
    return 1 / (curvature * (widest + 2 * total / batch_size))
