"""What happens as the cut on a probability moves, and how true the probabilities are. Arrays only."""

from dataclasses import dataclass

import numpy as np

MOST_CUTS = 200
ROWS_A_BIN = 20
FEWEST_BINS, MOST_BINS = 3, 10


@dataclass(frozen=True)
class Cuts:
    """The rows called positive, rightly and wrongly, where that means `proba >= at`."""

    at: np.ndarray
    tp: np.ndarray
    fp: np.ndarray
    positives: int
    negatives: int

    @property
    def precision(self) -> np.ndarray:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> np.ndarray:
        return _ratio(self.tp, self.positives)

    @property
    def false_positive_rate(self) -> np.ndarray:
        return _ratio(self.fp, self.negatives)

    def f_measure(self, weight: float) -> np.ndarray:
        return _ratio((1 + weight**2) * self.tp, weight**2 * self.positives + self.tp + self.fp)


def count_cuts(is_positive: np.ndarray, proba: np.ndarray, at: np.ndarray | None = None) -> Cuts:
    """Without `at`: from above every probability down to the least, at values spread over both classes."""
    sides = np.sort(proba[is_positive]), np.sort(proba[~is_positive])
    if at is None:
        at = np.unique(np.concatenate([*map(_evenly, sides), [np.inf]]))[::-1]
    tp, fp = (len(side) - side.searchsorted(at) for side in sides)
    return Cuts(at, tp, fp, *map(len, sides))


def calibration(happened: np.ndarray, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean probability and the share that happened, in bins of about equal numbers of rows."""
    count = int(np.clip(len(proba) // ROWS_A_BIN, FEWEST_BINS, MOST_BINS))
    bins = np.quantile(proba, np.linspace(0, 1, count + 1)[1:-1]).searchsorted(proba)
    sizes = np.bincount(bins)
    filled = sizes > 0
    return np.bincount(bins, proba)[filled] / sizes[filled], np.bincount(bins, happened)[filled] / sizes[
        filled
    ]


def _evenly(ordered: np.ndarray) -> np.ndarray:
    if len(ordered) <= MOST_CUTS:
        return ordered
    return ordered[np.linspace(0, len(ordered) - 1, MOST_CUTS).astype(int)]


def _ratio(part: np.ndarray, whole: np.ndarray | int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return part / whole
