"""Metrics of predicted classes."""

import math
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from foldwise.metrics import formulas
from foldwise.metrics.metric import Share, guess, guess_commonest
from foldwise.metrics.predictions import Predictions

IMBALANCED_PERCENT = 40  # Of an equal share.


def is_imbalanced(class_counts: ArrayLike) -> bool:
    counts = np.asarray(class_counts)
    return bool(100 * counts.min() * len(counts) < IMBALANCED_PERCENT * counts.sum())


@dataclass(frozen=True)
class Confusion:
    """Whole numbers of rows, or sums of their weights."""

    tp: float
    fp: float
    fn: float
    tn: float

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def confusion(p: Predictions) -> Confusion:
    """The four counts for the positive class of two."""
    positive_first = [p.judged_classes[0], 1 - p.judged_classes[0]]
    (tp, fn), (fp, tn) = confusion_matrix(p)[np.ix_(positive_first, positive_first)].tolist()
    return Confusion(tp, fp, fn, tn)


def confusion_matrix(p: Predictions) -> np.ndarray:
    """Counts by true class (rows) and predicted class (columns)."""
    cells = p.truth.astype(np.intp) * p.n_classes + p.predicted
    return np.bincount(cells, p.weights, minlength=p.n_classes**2).reshape(p.n_classes, p.n_classes)


def tally(p: Predictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: the entries rightly given it, truly of it, and given it."""
    return formulas.class_counts(p.truth, p.predicted, p.n_classes, p.weights)


class Accuracy(Share):
    name = "accuracy"

    def score(self, p: Predictions) -> float:
        return p.mean(p.truth == p.predicted)

    def influence(self, p: Predictions) -> np.ndarray:
        return ((p.truth == p.predicted) - self.score(p)) * p.shares

    def counts(self, p: Predictions) -> np.ndarray:
        return np.array([p.units.effective_rows])

    def best_constant(self, p: Predictions) -> Predictions:
        return guess_commonest(p)

    def chance(self, p: Predictions) -> float:
        _, actual, called = tally(p)
        return float((actual / actual.sum()) @ (called / called.sum()))


class HitRatio(Share):
    """hits / (r * actual + (1 - r) * called), for the positive class or averaged over all.

    r = 0 is precision, r = 1 is recall, and r = a² / (1 + a²) is the F measure of weight a. As in
    scikit-learn, the average is over the classes that are present or predicted, with 0 for 0 / 0.
    """

    def __init__(self, name: str, recall_weight: float) -> None:
        self.name = name
        self.recall_weight = recall_weight

    @property
    def rewards_calling_all(self) -> bool:
        return self.recall_weight == 1 and not self.tunes_threshold

    def sizes(self, actual: np.ndarray | float, called: np.ndarray) -> np.ndarray:
        return formulas.hit_sizes(actual, called, self.recall_weight)

    def averaged(self, p: Predictions, actual: np.ndarray, called: np.ndarray) -> np.ndarray:
        """Which classes enter the mean."""
        if p.n_classes == 2:
            return (np.arange(2) == p.judged_classes[0]) & (self.sizes(actual, called) > 0)
        return actual + called > 0

    def _hit_values(self, p: Predictions, actual: np.ndarray, called: np.ndarray) -> np.ndarray:
        """What one hit of each class adds to the score; NaN where the score is undefined."""
        averaged, sizes = self.averaged(p, actual, called), self.sizes(actual, called)
        if not averaged.any():
            return np.full(p.n_classes, np.nan)
        return averaged / (np.where(sizes > 0, sizes, np.inf) * averaged.sum())

    def _mean(self, p: Predictions, hits: np.ndarray, actual: np.ndarray, called: np.ndarray) -> float:
        averaged = self.averaged(p, actual, called)
        return float(self._ratios(hits, actual, called)[averaged].mean()) if averaged.any() else math.nan

    def _ratios(self, hits: np.ndarray, actual: np.ndarray, called: np.ndarray) -> np.ndarray:
        sizes = self.sizes(actual, called)
        return np.minimum(hits / np.where(sizes > 0, sizes, np.inf), 1.0)

    def score(self, p: Predictions) -> float:
        return self._mean(p, *tally(p))

    def influence(self, p: Predictions) -> np.ndarray:
        hits, actual, called = tally(p)
        values = self._hit_values(p, actual, called)
        costs = values * self._ratios(hits, actual, called)
        slopes = (p.truth == p.predicted) * values[p.truth] - self.sizes(costs[p.truth], costs[p.predicted])
        return slopes if p.weights is None else slopes * p.weights

    def counts(self, p: Predictions) -> np.ndarray:
        hits, actual, called = tally(p)
        # Kish's count of unequally weighted rows. For F1 it is TP + FP + FN.
        scale = 2 if 0 < self.recall_weight < 1 else 1
        missed, false = scale * self.recall_weight, scale * (1 - self.recall_weight)
        total = hits + missed * (actual - hits) + false * (called - hits)
        used = self.averaged(p, actual, called) & (total > 0)
        if p.weights is not None:
            hits, actual, called = tally(replace(p, weights=p.weights**2))
        squares = hits + missed**2 * (actual - hits) + false**2 * (called - hits)
        return total[used] ** 2 / squares[used] / p.units.repeats

    def unmeasured(self, p: Predictions) -> float:
        _, actual, called = tally(p)
        return float(np.mean(self.sizes(actual, called)[self.averaged(p, actual, called)] == 0))

    def best_constant(self, p: Predictions) -> Predictions:
        return guess(p, p.judged_classes[0]) if p.n_classes == 2 else guess_commonest(p)

    def chance(self, p: Predictions) -> float:
        _, actual, called = tally(p)
        return self._mean(p, actual * (called / called.sum()), actual, called)


class FMeasure(HitRatio):
    tunes_threshold = True

    def __init__(self, name: str, weight: float) -> None:
        super().__init__(name, weight**2 / (1 + weight**2))

    def to_proportion(self, score: float) -> tuple[float, float]:
        """For F1 this is TP / (TP + FP + FN)."""
        return score / (2 - score), 2 / (2 - score) ** 2

    def from_proportion(self, proportion: float) -> float:
        return 2 * proportion / (1 + proportion)


class Specificity(HitRatio):
    """The recall of the negative class of two."""

    def __init__(self) -> None:
        super().__init__("specificity", 1.0)

    def averaged(self, p: Predictions, actual: np.ndarray, called: np.ndarray) -> np.ndarray:
        return (np.arange(2) != p.judged_classes[0]) & (actual > 0)

    def best_constant(self, p: Predictions) -> Predictions:
        return guess(p, 1 - p.judged_classes[0])


class BalancedAccuracy(HitRatio):
    tunes_threshold = True

    def __init__(self) -> None:
        super().__init__("balanced_accuracy", 1.0)

    def averaged(self, p: Predictions, actual: np.ndarray, called: np.ndarray) -> np.ndarray:
        return actual > 0

    def best_constant(self, p: Predictions) -> Predictions:
        return guess_commonest(p)
