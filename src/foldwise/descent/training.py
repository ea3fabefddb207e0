"""Trains many models on one problem at once: steps, takes back a step that failed, and knows when to stop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.descent.losses import SquaredError
from foldwise.descent.penalties import NormPenalty
from foldwise.descent.problem import ONLY, Minimisation
from foldwise.descent.rules import RULES, Rule, SearchingMomentum, inner
from foldwise.descent.settings import Recipe, Status
from foldwise.descent.step_sizes import (
    FixedRate,
    FromCurvature,
    Point,
    TrialAndError,
    first_length,
    noisy_rate,
)
from foldwise.messages import InputError

# A fit has converged when the last third of its steps, and at least this many, gained under `tol`.
FEWEST_QUIET_STEPS = 2
# An objective under this share of the first counts as zero, since rounding hides any gain relative to it.
PERFECT = 1e-6
# A rise under this share of the first objective is rounding.
ROUNDING = 2e-15
# A fit has diverged once its objective is this many times the first, or has stayed above it for so long.
BLOWN_UP = 1e6
MOST_STEPS_ABOVE_START = 50


@dataclass(frozen=True)
class Stepper:
    """One update of each model: the rule's step on the loss, then the penalty's on the raw coefficients."""

    rule: Rule
    penalty: NormPenalty
    scale: np.ndarray  # (models, 1, columns)

    def step(
        self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray, models: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The next weights, right for `models` alone, and each weight's step size."""
        moved, steps = self.rule.step(weights, gradient, rate[:, None, None])
        steps = steps + np.zeros_like(moved)
        scale = self.scale[models]
        coef, raw_steps = moved[models, :, :-1] / scale, steps[models, :, :-1] / scale**2
        shrunk = self.penalty.shrink(coef.reshape(len(coef), -1), raw_steps.reshape(len(coef), -1), models)
        coef = shrunk.reshape(coef.shape)
        moved[models, :, :-1] = (self.penalty.recentre(coef, models) if coef.shape[1] > 1 else coef) * scale
        return moved, steps

    def penalty_of(self, weights: np.ndarray, models: np.ndarray) -> np.ndarray:
        coef = weights[..., :-1] / self.scale[models]
        return self.penalty.value(coef.reshape(len(coef), -1), models)


class Training:
    """Model i follows `recipes[i]` on fold `folds[i]`. All the recipes must have the same `family`.

    Without the weights to `start` from, each model starts from its best constant guess.
    """

    def __init__(
        self,
        problem: Minimisation,
        recipes: Sequence[Recipe],
        folds: np.ndarray,
        start: np.ndarray | None = None,
    ) -> None:
        self.problem, self.recipes, self.folds = problem, recipes, folds
        self.max_iter = np.array([recipe.max_iter for recipe in recipes])
        self.tol = np.array([recipe.tol for recipe in recipes])
        constant, self.curvature = problem.start(folds)
        weights = constant if start is None else start.copy()
        penalty = NormPenalty([recipe.penalty for recipe in recipes])
        self.stepper = Stepper(self._rule()(weights), penalty, problem.scale[folds, None])
        self.active = np.ones(len(folds), dtype=bool)
        self.status: list[Status] = ["max_steps"] * len(folds)
        with np.errstate(all="ignore"):
            self.here = self._visit(weights)
        if not np.isfinite(self.here.loss).all():
            raise InputError("descent.too-large")
        self.best = self.here.copy()
        self.always_fell = np.ones(len(folds), dtype=bool)
        self.objectives = [self.here.objective.copy()]
        self.steps_above_start = np.zeros(len(folds), dtype=int)
        self.step_size = self._step_size()

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        while self.active.any():
            self.step()
        return self.solution()

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        """Each model's coefficients and intercepts, at the lowest objective that it has reached."""
        return self.problem.to_raw(self.best.weights, self.folds)

    @np.errstate(all="ignore")  # A step too large overflows; it is then taken back, or ends the fit.
    def step(self) -> None:
        """One pass over the rows, for every model that has not stopped."""
        weights, pace = self._propose()
        trial = self._visit(weights)
        change = trial.objective - self.here.objective
        fell = change <= ROUNDING * self.objectives[0]
        accepted = self.step_size.accepts(self.here, trial, fell) & self.active
        self.stepper.rule.restart(~accepted)
        self.always_fell &= fell | ~self.active
        self.here.take(trial, accepted)
        self.best.take(trial, accepted & (trial.objective <= self.best.objective))
        self.objectives.append(self.here.objective.copy())
        self._stop(self._has_diverged(), "diverged")
        self._stop(self._has_converged(change, pace), "converged")
        self._stop(len(self.objectives) > self.max_iter, "max_steps")

    def _rule(self) -> type[Rule]:
        recipe = self.recipes[0]
        return SearchingMomentum if recipe.wants_minimum else RULES[recipe.rule]

    def _step_size(self) -> FixedRate:
        if self.recipes[0].learning_rate is not None:
            return FixedRate(np.array([recipe.learning_rate for recipe in self.recipes]))
        if self.stepper.rule.rate_is_length:
            return TrialAndError(first_length(self.here.loss, self.curvature))
        return self._gradient_step_size()

    def _gradient_step_size(self) -> FixedRate:
        return FromCurvature(1 / self.curvature, flattens=not isinstance(self.problem.loss, SquaredError))

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        """The next weights, and the move divided by its step size: in effect, the objective's slope."""
        here = self.here
        weights, steps = self.stepper.step(
            here.weights, here.gradient, self.step_size.rate, self.active.nonzero()[0]
        )
        return weights, (weights - here.weights) / steps

    def _visit(self, weights: np.ndarray) -> Point:
        models = self.active.nonzero()[0]
        point = Point(weights, np.zeros_like(weights), np.zeros(len(weights)), np.zeros(len(weights)))
        point.loss[models], point.gradient[models] = self.problem.evaluate(
            weights[models], self.folds[models]
        )
        point.objective[models] = point.loss[models] + self.stepper.penalty_of(weights[models], models)
        return point

    def _has_diverged(self) -> np.ndarray:
        now, first = self.objectives[-1], self.objectives[0]
        is_above = now > first * (1 + 1e-9)
        self.steps_above_start = (self.steps_above_start + 1) * is_above
        never_recovered = is_above & (len(self.objectives) > self.max_iter)
        return (
            ~(now <= BLOWN_UP * first) | (self.steps_above_start > MOST_STEPS_ABOVE_START) | never_recovered
        )

    def _has_converged(self, change: np.ndarray, pace: np.ndarray) -> np.ndarray:
        steps = len(self.objectives) - 1
        now, before = (
            self.objectives[-1],
            self.objectives[max(steps - max(steps // 3, FEWEST_QUIET_STEPS), 0)],
        )
        size = np.maximum(now, PERFECT * self.objectives[0])
        enough = np.maximum(self.tol * size, 2 * ROUNDING * self.objectives[0] * (self.tol > 0))
        is_quiet = np.maximum(np.abs(before - now), np.abs(change)) <= enough
        if self.recipes[0].learning_rate is None:
            return is_quiet
        # A rate far too small is quiet too, but it leaves the gradient large.
        return is_quiet & (inner(pace, pace) <= np.sqrt(self.tol) * size * self.curvature)

    def _stop(self, models: np.ndarray, status: Status) -> None:
        for model in (models & self.active).nonzero()[0]:
            self.active[model], self.status[model] = False, status


class MiniBatchTraining(Training):
    """One model, updated after each batch of rows. A `step` is one pass over them all, in a new order.

    Each batch's gradient is corrected by that batch's error at the start of the pass (SVRG, Johnson and
    Zhang 2013). The noise then fades near the minimum, so the rate need not, and zeros stay exact.
    """

    def __init__(
        self, problem: Minimisation, recipe: Recipe, start: np.ndarray | None, random: np.random.RandomState
    ) -> None:
        assert recipe.batch_size is not None
        self.batch_size, self.random = recipe.batch_size, random
        super().__init__(problem, [recipe], ONLY, start)

    def _gradient_step_size(self) -> FixedRate:
        return TrialAndError(noisy_rate(self.problem, self.batch_size, self.curvature))

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        anchor, weights = self.here, self.here.weights
        batches = shuffled_batches(self.problem.shares[0], self.batch_size, self.random)
        for rows in batches:
            pair = np.concatenate([weights, anchor.weights])
            now, then = self.problem.evaluate_rows(pair, self.folds.repeat(2), [rows])[1]
            gradient = anchor.gradient + len(batches) * (now - then)
            weights, steps = self.stepper.step(weights, gradient, self.step_size.rate, self.folds)
        return weights, (weights - anchor.weights) / (steps * len(batches))


def train_one(
    problem: Minimisation, recipe: Recipe, start: np.ndarray | None = None, *, random: np.random.RandomState
) -> Training:
    if recipe.batch_size is None:
        return Training(problem, [recipe], ONLY, start)
    return MiniBatchTraining(problem, recipe, start, random)


def shuffled_batches(shares: np.ndarray, batch_size: int, random: np.random.RandomState) -> list[np.ndarray]:
    """The rows that count, in batches of nearly equal size: a small last one would be far noisier."""
    rows = random.permutation(shares.nonzero()[0])
    return np.array_split(rows, -(-len(rows) // batch_size))
