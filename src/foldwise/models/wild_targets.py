"""Keeps a wild target, such as a slip of the finger, out of every fit and every choice.

Its true value is unknown, and any stand-in would still be a gross error where the model is accurate. So the
row is left out. Each fit and each choice finds such rows among its own.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from foldwise.metrics.formulas import Weights, weights_of
from foldwise.models.encoders.bounds import FEW_WILD, fit_bounds
from foldwise.models.objective import Objective

# For a power's tail; above a feature's, as a slip that is kept ruins the model. Of 150 lognormal(0, 1.3)
# amounts, one times 1,000 is then found in 90% of tables, against 13%. After a false alarm, least squares
# came nearer the true mean without the row in 62 to 87% of skewed tables.
FALSE_ALARMS = 0.05
MOST_OF_A_TAIL = 0.1  # Of the rows beyond a quantile. Leaving out more would move it.
FEWEST_TO_LEARN = 3
ALIKE_SHARE = 0.75  # Of the far rows, which must lie close together in some column.
CHANCE_OF_SLIPS = 0.01
ROWS_COMPARED = 2000
NO_WEIGHT = 1e-12  # Of the usual weight. The metrics take only weights above 0.


@dataclass(frozen=True)
class Targets:
    """A table's targets, with what it takes to tell the wild ones. Classes are never wild."""

    y: np.ndarray
    features: pd.DataFrame
    groups: np.ndarray  # Rows that belong together share a number.
    weights: Weights
    objective: Objective

    def wild(self, rows: np.ndarray) -> np.ndarray:
        """Of these rows, those whose targets lie far beyond the others', unless a column explains that."""
        if self.objective.n_classes:
            return rows[:0]
        far = rows[self._are_far(self.y[rows])]
        tail = min(self.objective.level, 1 - self.objective.level) * len(rows)
        if len(far) > max(MOST_OF_A_TAIL * tail, FEW_WILD) or self._are_alike(far, rows):
            return rows[:0]
        return far

    def tame(self, rows: np.ndarray) -> np.ndarray:
        wild = self.wild(rows)
        return rows[~np.isin(rows, wild)] if len(wild) else rows

    def to_choose_by(self, rows: np.ndarray, *trained_on: np.ndarray) -> tuple[np.ndarray, Weights]:
        """These held-out rows' targets and weights. A wild one keeps its place, and counts for nothing."""
        truth, weights = self.y[rows], weights_of(self.weights, rows)
        if self.objective.n_classes:
            return truth, weights
        is_seen = np.zeros(len(self.y), dtype=bool)
        for some in (rows, *trained_on):
            is_seen[some] = True
        seen = np.flatnonzero(is_seen)
        is_wild = np.isin(rows, self.wild(seen))
        if not is_wild.any():
            return truth, weights
        usual = np.quantile(self.y[seen], 0.5, method="lower")
        weights = np.ones(len(rows)) if weights is None else weights
        return np.where(is_wild, usual, truth), np.where(is_wild, NO_WEIGHT * weights.min(), weights)

    @property
    def may_turn_wild(self) -> bool:
        """The bounds move a little with each row that is left out."""
        return not self.objective.n_classes and bool(self._are_far(self.y, leniency=0.5).any())

    def _are_far(self, y: np.ndarray, leniency: float = 1.0) -> np.ndarray:
        # A relative error is largest where the target is nearest to 0.
        sizes = np.c_[y, 1 / np.abs(y)] if self.objective.loss == "relative" else y[:, None]
        return np.asarray(fit_bounds(sizes, leniency, FALSE_ALARMS).are_wild(sizes).any(axis=1))

    def _are_alike(self, far: np.ndarray, rows: np.ndarray) -> bool:
        """Whether most lie closer together in some column than slips would. A model can then learn them."""
        far = far[np.unique(self.groups[far], return_index=True)[1]]
        if len(far) < FEWEST_TO_LEARN:
            return False
        sample = rows[:: math.ceil(len(rows) / ROWS_COMPARED)]
        cells = _as_numbers(self.features.iloc[np.r_[far, sample]])
        of_far, of_all = np.sort(cells[: len(far)], axis=0), cells[len(far) :]
        together = math.ceil(ALIKE_SHARE * len(far))
        narrowest, spare = 1.0, len(far) - together
        for first in {0, spare // 2, spare}:
            is_between = (of_all >= of_far[first]) & (of_all <= of_far[first + together - 1])
            narrowest = is_between.mean(axis=0).min(initial=narrowest)
        # That so many of the others fall as close to any one of them, in any column.
        chance = cells.shape[1] * len(far) * bdtrc(together - 2, len(far) - 1, narrowest)
        return bool(cells.shape[1] and chance < CHANCE_OF_SLIPS)


def _as_numbers(features: pd.DataFrame) -> np.ndarray:
    """Numbers in each column's own order, with missing cells last. Texts are passed over."""
    others = features.select_dtypes(["category", "datetime"])
    codes = [pd.factorize(cells, sort=True, use_na_sentinel=False)[0] for _, cells in others.items()]
    numbers = features.select_dtypes("number").to_numpy(dtype=float)
    return np.column_stack([np.where(np.isnan(numbers), np.inf, numbers), *codes])
