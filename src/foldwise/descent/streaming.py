"""Stochastic descent over chunks of rows that are seen one at a time, for `partial_fit`."""

from dataclasses import dataclass

import numpy as np

from foldwise.descent.columns import Columns, Matrix
from foldwise.descent.losses import Loss, PoissonDeviance
from foldwise.descent.penalties import NormPenalty
from foldwise.descent.problem import ONLY, Minimisation
from foldwise.descent.robust import Clipped, Huber, Robust, smooth
from foldwise.descent.rules import RULES, Rule
from foldwise.descent.settings import Recipe
from foldwise.descent.step_sizes import first_length, noisy_rate
from foldwise.descent.training import Stepper, shuffled_batches

USUAL_BATCH_SIZE = 128
# The automatic rate falls as (1 + updates / SETTLING) ** -DECAY, so that the batches' noise averages out.
SETTLING = 20
# Small batches make short steps, so they are given more of them: as many as hold this many rows.
SETTLING_ROWS = 200
DECAY = 0.7
# A pass has failed when it leaves its chunk's objective this many times as high as it found it.
FAILED = 10.0
MOST_ATTEMPTS = 30
# A column's spread may grow by this factor from one chunk to the next with its coefficient unchanged.
WIDENING = 1.1
# A curvature that depends on the fit is averaged over about this many of the latest rows.
REMEMBERED_ROWS = 100
# It is an average and no bound, so steps are sized for this many times as much.
CAUTION = 3
# A corner is rounded over this share of its usual width, which moves the minimum far less than noise does.
CORNER_WIDTH = 1e-3


@dataclass
class Stream:
    """What carries over from one chunk to the next, besides the coefficients."""

    columns: Columns | None = None
    weight: float = 0.0
    updates: int = 0
    rule: Rule | None = None
    rows: int = 0
    usual: float = 0.0  # The latest rows' stand-in's width, or their usual count.

    def pose(self, X: Matrix, targets: np.ndarray, weights: np.ndarray, loss: Loss | Robust) -> Minimisation:
        """The chunk's problem, with the columns scaled by all the rows seen so far."""
        shares = weights[None] / weights.sum()
        own = Columns.measure(X, shares)
        self.weight += weights.sum()
        self.columns = self.columns.blend(own, weights.sum() / self.weight) if self.columns else own
        return Minimisation(X, targets, shares, smooth(loss), self.columns)

    def resume(self, coef: np.ndarray, intercept: np.ndarray, before: Columns) -> np.ndarray:
        """The weights so far. A coefficient learned on a column that seemed far narrower shrinks to match."""
        assert self.columns is not None
        kept = coef * np.minimum(WIDENING * before.scale / self.columns.scale, 1.0)
        return self.columns.from_raw(kept, intercept + (coef - kept) @ before.mean[0])

    @np.errstate(all="ignore")  # A rate too large overflows; the pass is then taken back.
    def learn(
        self,
        problem: Minimisation,
        loss: Loss | Robust,
        recipe: Recipe,
        start: np.ndarray,
        random: np.random.RandomState,
    ) -> tuple[np.ndarray | None, float, float]:
        """One pass: the new weights (None if it diverged), and the chunk's loss and objective."""
        problem.loss, curvature = self._near(problem, loss, start)
        if type(self.rule) is not RULES[recipe.rule]:
            self.rule = RULES[recipe.rule](start)
        assert self.rule is not None
        stepper = Stepper(self.rule, NormPenalty([recipe.penalty]), problem.columns.scale[:, None])
        batches = shuffled_batches(problem.shares[0], recipe.batch_size or USUAL_BATCH_SIZE, random)
        before = problem.evaluate(start, ONLY)[0] + stepper.penalty_of(start, ONLY)
        rates = self._rates(problem, recipe, before, np.full(1, curvature), batches)
        for _ in range(MOST_ATTEMPTS if recipe.learning_rate is None else 1):
            weights = start
            for rows, rate in zip(batches, rates, strict=True):
                gradient = len(batches) * problem.evaluate_rows(weights, ONLY, [rows])[1]
                weights, _ = stepper.step(weights, gradient, rate, ONLY)
            mean, penalty = problem.evaluate(weights, ONLY)[0][0], stepper.penalty_of(weights, ONLY)[0]
            if succeeded := mean + penalty <= FAILED * before[0]:
                self.updates += len(batches)
                break
            self.rule = RULES[recipe.rule](start)
            stepper = Stepper(self.rule, stepper.penalty, stepper.scale)
            rates = rates / 2
        if isinstance(loss, Robust):
            mean = loss.mean(problem.scores(weights) - problem.targets, problem.shares[0])
        return weights if succeeded else None, mean, mean + penalty

    def _near(self, problem: Minimisation, loss: Loss | Robust, weights: np.ndarray) -> tuple[Loss, float]:
        """The smooth loss to descend from these weights, and the curvature to size its steps by."""
        if not isinstance(loss, Robust | PoissonDeviance):
            return loss, loss.sharpest
        scores, shares = problem.scores(weights), problem.shares[0]
        self.rows += len(shares)
        renewal = min(len(shares) / min(self.rows, REMEMBERED_ROWS), 1.0)
        if isinstance(loss, PoissonDeviance):
            # Large counts, seen or expected, are where a step overshoots, so they weigh most.
            counts = np.maximum(np.exp(scores), problem.targets)
            self.usual += renewal * (np.average(counts, weights=shares * counts) - self.usual)
            return loss, CAUTION * 2 * self.usual
        self.usual += renewal * (loss.stand_in(scores - problem.targets, shares).width - self.usual)
        width = self.usual if isinstance(loss, Huber) else CORNER_WIDTH * self.usual
        return Clipped(width, loss.slopes), CAUTION / self.usual

    def _rates(
        self,
        problem: Minimisation,
        recipe: Recipe,
        objective: np.ndarray,
        curvature: np.ndarray,
        batches: list,
    ) -> np.ndarray:
        """(batches, 1)."""
        if recipe.learning_rate is not None:
            return np.full((len(batches), 1), recipe.learning_rate)
        if RULES[recipe.rule].rate_is_length:
            rate = first_length(objective, curvature)
        else:
            rate = noisy_rate(problem, len(batches[0]), curvature)
        settling = max(SETTLING, SETTLING_ROWS / len(batches[0]))
        return rate * (1 + (self.updates + np.arange(len(batches))[:, None]) / settling) ** -DECAY
