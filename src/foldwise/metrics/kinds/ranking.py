"""Metrics of how probabilities order the rows. With more than two classes, each is set against the rest."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from foldwise.metrics import formulas
from foldwise.metrics.cuts import Cuts
from foldwise.metrics.metric import Share, guess_commonest
from foldwise.metrics.predictions import Predictions


class Ranking(Share):
    needs_proba = True
    compares_rows = True

    @abstractmethod
    def class_score(self, is_class: np.ndarray, proba: np.ndarray, p: Predictions) -> float: ...

    @abstractmethod
    def class_influence(self, is_class: np.ndarray, proba: np.ndarray, p: Predictions) -> np.ndarray:
        """NaN where the class's score is undefined."""

    def score(self, p: Predictions) -> float:
        if p.proba is None or np.isnan(p.proba).any():
            return math.nan
        scores = [self.class_score(is_class, proba, p) for is_class, proba in _against_rest(p)]
        defined = [score for score in scores if not math.isnan(score)]
        return sum(defined) / len(defined) if defined else math.nan

    def influence(self, p: Predictions) -> np.ndarray:
        total, defined = np.zeros(len(p)), 0
        for is_class, proba in _against_rest(p):
            influence = self.class_influence(is_class, proba, p)
            if not np.isnan(influence[0]):
                total += influence
                defined += 1
        return total / defined

    def best_constant(self, p: Predictions) -> Predictions:
        return guess_commonest(p)


def _against_rest(p: Predictions) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    assert p.proba is not None
    for code in p.judged_classes:
        is_class = p.truth == code
        if 0 < np.count_nonzero(is_class) < len(p):
            yield is_class, p.proba[:, code]


def _effective_sides(p: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """For each judged class that is present, the effective numbers of rows in it and outside it."""
    weights = np.ones(len(p)) if p.weights is None else p.weights
    sums, squares = (np.bincount(p.truth, values, p.n_classes) for values in (weights, weights**2))
    present = [code for code in p.judged_classes if sums[code]]
    outside = formulas.ratio((sums.sum() - sums) ** 2, squares.sum() - squares)
    inside = sums[present] ** 2 / squares[present]
    return inside / p.units.repeats, np.nan_to_num(outside[present]) / p.units.repeats


class RocAuc(Ranking):
    """The mean over the folds that hold both sides: each fold's model has a scale of its own."""

    name = "roc_auc"
    unseen_rows = 0.1  # A badly ranked row is seldom below all the others.

    def class_score(self, is_class: np.ndarray, proba: np.ndarray, p: Predictions) -> float:
        entries = [np.concatenate(sides) for sides in _sides(is_class, p.folds)]
        areas = [
            formulas.roc_auc(is_class[fold], proba[fold], formulas.weights_of(p.weights, fold))
            for fold in entries
        ]
        return float(np.mean(areas)) if areas else math.nan

    def class_influence(self, is_class: np.ndarray, proba: np.ndarray, p: Predictions) -> np.ndarray:
        """DeLong's placements, from the mean of all folds: one fold may have a single positive."""
        placements, shares = np.zeros(len(proba)), np.zeros(len(proba))
        weights = np.ones(len(p)) if p.weights is None else p.weights
        for sides in _sides(is_class, p.folds):
            positives, negatives = (side[np.argsort(proba[side])] for side in sides)
            for side in (positives, negatives):
                shares[side] = weights[side] / weights[side].sum()
            placements[positives] = _share_below(proba[positives], proba[negatives], shares[negatives])
            placements[negatives] = 1 - _share_below(proba[negatives], proba[positives], shares[positives])
        if not shares.any():
            return np.full(len(proba), np.nan)
        return (placements - np.average(placements, weights=shares)) * shares * (2 / shares.sum())

    def counts(self, p: Predictions) -> np.ndarray:
        return np.minimum(*_effective_sides(p))


def _sides(is_class: np.ndarray, folds: np.ndarray | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The positive and the negative entries of each fold that has both."""
    if folds is None:
        yield np.flatnonzero(is_class), np.flatnonzero(~is_class)
        return
    for fold in np.intersect1d(folds[is_class], folds[~is_class]):
        inside = folds == fold
        yield np.flatnonzero(inside & is_class), np.flatnonzero(inside & ~is_class)


def _share_below(values: np.ndarray, ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each value, the share of the ordered ones below it; a tie counts half."""
    reached = np.append(0, np.cumsum(shares))
    return (
        reached[ordered.searchsorted(values, "left")] + reached[ordered.searchsorted(values, "right")]
    ) / 2


class AveragePrecision(Ranking):
    """Pooled over the folds: on a fold's few positives it is biased upward."""

    name = "average_precision"

    def class_score(self, is_class: np.ndarray, proba: np.ndarray, p: Predictions) -> float:
        cuts = Cuts.at_positives(is_class, proba, p.weights)
        return float(cuts.precision @ cuts.on_cut / cuts.positives)

    def class_influence(self, is_class: np.ndarray, proba: np.ndarray, p: Predictions) -> np.ndarray:
        """An entry moves the precision at every cut that lets it in; a positive also adds to its own cut."""
        cuts = Cuts.at_positives(is_class, proba, p.weights)
        passed = cuts.at.searchsorted(proba, "right")
        gained, diluted = (
            np.append(0, np.cumsum(top * cuts.on_cut / cuts.called))[passed] for top in (1, cuts.precision)
        )
        own_cut = cuts.precision[passed - 1] - cuts.precision @ cuts.on_cut / cuts.positives
        slopes = (is_class * (own_cut + gained) - diluted) / cuts.positives
        return slopes if p.weights is None else slopes * p.weights

    def counts(self, p: Predictions) -> np.ndarray:
        return _effective_sides(p)[0]
