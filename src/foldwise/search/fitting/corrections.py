"""Suits a candidate's numeric predictions to the metric, by its held-out predictions within one choice.

A model of the mean lies below the 0.9 quantile, and a model of the logarithm below the mean. Even a model
that was trained for a quantile misses it on new rows, as it has seen too few of its own errors.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.metrics import Predictions, formulas
from foldwise.metrics.kinds.errors import MeanError
from foldwise.metrics.kinds.losses import MeanLoss
from foldwise.models.encoders.bounds import TAIL_CELLS
from foldwise.models.objective import SMALLEST_MEAN
from foldwise.models.privacy import rounded
from foldwise.models.recipe import Recipe
from foldwise.models.scales import Correction
from foldwise.models.target_bounds import target_bounds
from foldwise.program.mixing import exponential
from foldwise.search.dataset import Dataset

# An exponential runs away on an unusual row. It stops at this multiple of the largest training target.
# The multiples are conventions. With none, one of four tables of counts had a third more nested deviance.
HEADROOM, HEADROOM_IN_TIME = 1.5, 10.0
# It may go as far as both the targets' tail and its own predictions would reach in so many times the rows.
# Without that, five tables of an exponential of a sum had 1.3 to 7.3 times the noise's squared error.
MORE_ROWS, NORMAL_REACH = 100, 4.5  # The second is in standard deviations of the logarithm.
# As shares of the mean. Four tables' nested deviance rose 0.7 ± 0.4% with 0.1 alone, and 1.3% with none.
FLOORS_OF_COUNTS = (0.01, 0.03, 0.1, 0.3, 0.6)
MOST_ROWS = 20_000  # A limit on cost.
# The user's loss is searched: so many values at a time, closing in so many times, on at most so many rows.
TRIED_AT_ONCE, ROUNDS, MOST_ROWS_SEARCHED = 7, 3, 2000
SEARCHED_LEVELS = np.linspace(0.01, 0.99, TRIED_AT_ONCE)


def cautious_quantile(ideals: np.ndarray, neutral: float, level: float, weights: formulas.Weights) -> float:
    """From `neutral` toward the quantile of `ideals`, as far as so many rows show it to be off.

    A high quantile of a few dozen rows is mostly chance. So the gap between the level and the share that
    `neutral` already covers is shrunk by its own variance, as James and Stein shrink a mean.
    At a level of 0.95 on 80 rows of nine tables, the plain quantile had 5 ± 3% more nested loss.
    """
    covered = float(formulas.mean(ideals <= neutral, weights))
    rows = len(ideals) if weights is None else formulas.effective_rows(weights / weights.max())
    gap, variance = level - covered, level * (1 - level) / rows
    return neutral if gap**2 <= variance else formulas.quantile(ideals, level - variance / gap, weights)


class Corrector:
    """For the choice that may see `seen`, and has held-out predictions of `rows`."""

    def __init__(self, data: Dataset, seen: np.ndarray, rows: np.ndarray) -> None:
        assert isinstance(data.target.metric, MeanLoss)
        self._metric, self._goal = data.target.metric, data.objective
        self._is_own = not isinstance(self._metric, MeanError)
        most_rows = MOST_ROWS_SEARCHED if self._is_own else MOST_ROWS
        self._sample = slice(None, None, math.ceil(len(rows) / most_rows))
        self._truth, self._weights = data.targets.to_choose_by(rows[self._sample], seen)
        seen = data.targets.tame(seen)
        known = data.y[seen]
        largest = float(rounded(known.max(), 0, np.ceil))  # The model keeps it, and it is one row's.
        self._low, self._ceiling = target_bounds(known, data.groups_or_rows[seen])
        if self._goal.loss == "poisson":
            self._low = max(self._low, SMALLEST_MEAN * (largest or 1.0))
        self._is_low_a_target = bool(self._low == known.min() != 0)
        self._high = largest * (HEADROOM if data.times is None else HEADROOM_IN_TIME)
        self._known = known

    def bounds(self, recipe: Recipe) -> Correction:
        high = max(self._high, self._low) if recipe.objective.is_exponential else math.inf
        return Correction(low=self._low, high=min(high, self._ceiling), is_low_a_target=self._is_low_a_target)

    def tunes(self, recipe: Recipe) -> bool:
        """The user's own estimator is judged as it is."""
        if recipe.family.is_supplied:
            return False
        if self._is_own or recipe.family.is_constant:
            return self._is_own
        return self._goal.aims_at_quantile or recipe.objective != self._goal

    def tuned(self, recipe: Recipe, predicted: np.ndarray) -> Correction:
        """`predicted` is in the target's units."""
        bounds = self.bounds(recipe)
        if recipe.objective.log_offset == 0 and np.isfinite(predicted).all():
            bounds = self._with_room(bounds, predicted[self._sample])
        predicted = np.minimum(predicted[self._sample], bounds.high)
        if not np.isfinite(predicted).all():
            return bounds
        proposals = [replace(bounds, **change) for change in self._proposals(predicted, bounds)]
        if len(proposals) < 2:
            return proposals[0] if proposals else bounds
        return proposals[self._best(np.array([proposal.apply(predicted) for proposal in proposals]))]

    def _with_room(self, bounds: Correction, predicted: np.ndarray) -> Correction:
        """A higher cap for a model of the logarithm, unless its held-out rows are the worse for it."""
        logs = np.log(predicted)
        high = min(self._tail_reach, float(exponential(logs.mean() + NORMAL_REACH * logs.std())))
        roomy = replace(bounds, high=min(float(rounded(high, 0, np.ceil)), self._ceiling))
        if roomy.high <= bounds.high:
            return bounds
        return (roomy, bounds)[self._best(np.array([roomy.apply(predicted), bounds.apply(predicted)]))]

    @cached_property
    def _tail_reach(self) -> float:
        """The largest target of many more rows, by Hill's estimator."""
        tail = np.sort(self._known[self._known > 0])[-TAIL_CELLS - 1 :]
        return float(tail[-1] * MORE_ROWS ** np.log(tail / tail[0]).mean())

    def _proposals(self, predicted: np.ndarray, bounds: Correction) -> list[dict[str, Any]]:
        truth, goal = self._truth, self._goal
        # Errors often grow with a positive target, and then a factor does better than a shift.
        # With shifts alone, six tables lost 4 ± 3% more at a quantile of 0.9.
        scalable = np.flatnonzero(
            (predicted > SMALLEST_MEAN * predicted.max()) & (predicted > 0) & (self._low >= 0)
        )
        ratios = truth[scalable] / predicted[scalable]
        if self._is_own:
            shift = self._searched(truth - predicted, 0.0, lambda shifts: bounds.apply(predicted + shifts))
            if not len(ratios):
                return [{"shift": shift}]
            return [
                {"shift": shift},
                {"factor": self._searched(ratios, 1.0, lambda factors: bounds.apply(predicted * factors))},
            ]
        if goal.aims_at_quantile:
            weights = goal.fit_weights(truth, self._weights)
            proposals = [{"shift": cautious_quantile(truth - predicted, 0.0, goal.level, weights)}]
            if len(ratios):
                sizes = predicted[scalable] * (1 if weights is None else weights[scalable])
                proposals.append({"factor": cautious_quantile(ratios, 1.0, goal.level, sizes)})
            return proposals
        mean = float(formulas.mean(truth, self._weights))
        if goal.loss == "poisson":  # A prediction near 0 is very dear where a count then turns up.
            return [{"low": max(share * mean, self._low)} for share in FLOORS_OF_COUNTS]
        return [{"factor": mean / float(formulas.mean(predicted, self._weights))}]

    def _searched(
        self, ideals: np.ndarray, neutral: float, corrected: Callable[[np.ndarray], np.ndarray]
    ) -> float:
        """The best value of a shift or a factor. `ideals` are those that would make each row perfect."""
        ordered = np.sort(ideals)
        values = np.union1d(ordered[(SEARCHED_LEVELS * len(ordered)).astype(int)], [neutral])
        for _ in range(ROUNDS):
            place = self._best(corrected(values[:, None]))
            best, below, above = values[[place, max(place - 1, 0), min(place + 1, len(values) - 1)]]
            values = np.union1d(np.linspace(below, above, TRIED_AT_ONCE)[1:-1], [best, below, above])
        return float(best)

    def _best(self, rivals: np.ndarray) -> int:
        """Of several rows of predictions, the one with the least loss."""
        stacked = Predictions(np.tile(self._truth, len(rivals)), rivals.ravel())
        with np.errstate(all="ignore"):
            losses = formulas.mean(self._metric.losses(stacked).reshape(rivals.shape), self._weights)
        return int(np.where(np.isnan(losses), np.inf, losses).argmin())
