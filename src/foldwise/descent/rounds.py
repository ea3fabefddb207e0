"""Minimises a robust loss in rounds, each an ordinary descent on a smooth stand-in.

For Huber's loss, a round holds the scale fixed. For a loss with a corner, a round descends with the corner
rounded off, and the next one shifts each row's target by the slope that the row ended with. That is the
method of multipliers, and it reaches the corner's own minimum while the rounding is still wide.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np

from foldwise.descent.problem import ONLY, Minimisation
from foldwise.descent.robust import NARROWEST, Clipped, Pinball, Robust
from foldwise.descent.settings import Recipe, Status
from foldwise.descent.step_sizes import Point
from foldwise.descent.training import PERFECT, Training

# Each round rounds a corner over this share of the width of the round before.
NARROWING = 0.5
# Early rounds need not be exact. Each ends at a `tol` that is this share of the gap left by the last.
FIRST_TOL, TOL_SHARE_OF_GAP = 1e-3, 0.01


class Rounds:
    """Trains one model, as a `Training` does. Its `here` and `best` are measured by the true loss."""

    def __init__(
        self, problem: Minimisation, loss: Robust, recipe: Recipe, train: Callable[..., Training]
    ) -> None:
        self._problem, self._loss, self._recipe, self._train = problem, loss, recipe, train
        self.active = np.ones(1, dtype=bool)
        self.status: list[Status] = ["max_steps"]
        self._steps, self._shares = 0, problem.shares[0]
        # With a fixed step size, descent would jump for ever across a corner any sharper than this.
        rate = recipe.learning_rate if isinstance(loss, Pinball) else None
        self._narrowest = NARROWEST if rate is None else rate * problem.spread()[0]
        self._slopes = np.zeros(len(problem.targets))
        weights, _ = problem.start(ONLY)
        with np.errstate(all="ignore"):  # The first round refuses values that are too large.
            self._begin(weights, loss.stand_in(self._errors(weights), self._shares).width, FIRST_TOL)
        self.here = self.best = self._measure()
        self._as_good_as_zero = PERFECT * self.here.objective[0]

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        return self._problem.to_raw(self.best.weights, ONLY)

    @np.errstate(all="ignore")  # The weights of a diverging fit overflow.
    def step(self) -> None:
        self._round.step()
        self._steps += 1
        self.here = self._measure()
        if self.here.objective[0] <= self.best.objective[0]:
            self.best = self.here
        if self._round.status[0] == "diverged":
            self.active[0], self.status[0] = False, "diverged"
        elif self._round.status[0] == "converged":
            self._end_round()
        if self._steps >= self._recipe.max_iter:
            self.active[0] = False

    def _errors(self, weights: np.ndarray) -> np.ndarray:
        return self._problem.scores(weights) - self._problem.targets

    def _measure(self) -> Point:
        rounded = self._round.here
        loss = np.array([self._loss.mean(self._errors(rounded.weights), self._shares)])
        penalty = rounded.objective - rounded.loss
        return Point(rounded.weights.copy(), rounded.gradient, loss, loss + penalty)

    def _begin(self, weights: np.ndarray, width: float, tol: float) -> None:
        self._stand_in = Clipped(max(width, self._narrowest), self._loss.slopes)
        self._tol = max(tol, self._recipe.tol)
        problem = copy(self._problem)
        problem.loss, problem.targets = self._stand_in, problem.targets - self._stand_in.width * self._slopes
        self._round = self._train(problem, replace(self._recipe, tol=self._tol), weights)

    def _end_round(self) -> None:
        """Stops if the gap between what the round minimised and the true loss is closed, or else goes on."""
        errors, width = self._errors(self.here.weights), self._stand_in.width
        if isinstance(self._loss, Pinball):
            self._slopes = self._stand_in.slope(errors + width * self._slopes)
            gap = self.here.loss[0] - self._shares @ (self._slopes * errors)  # The duality gap.
            width *= NARROWING
        else:
            gap = 2 * width + self._round.here.loss[0] - self.here.loss[0]  # What a new scale gains.
            width = self._loss.stand_in(errors, self._shares).width
        size = max(self.here.objective[0], self._as_good_as_zero)
        tol = TOL_SHARE_OF_GAP * gap / size if size else 0.0
        if max(tol, self._tol) <= self._recipe.tol:
            self.active[0], self.status[0] = False, "converged"
        else:
            self._begin(self.here.weights, width, min(tol, self._tol))
