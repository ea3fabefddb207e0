"""What every metric offers: a bare score, and how much each row moves it."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from foldwise.messages import Message, say
from foldwise.metrics.predictions import Predictions
from foldwise.metrics.task import Classification, Regression

REGRESSION_NAMES = Regression.usual_metrics
CLASSIFICATION_NAMES = Classification.usual_metrics
# Those that not every report lists.
FURTHER_NAMES = ("mape", "rmsle", "poisson", "coverage", "cost", "specificity", "brier", "calibration_slope")
QUANTILE = re.compile(r"quantile:(0?\.\d{1,6})", re.ASCII)
F_MEASURE = re.compile(r"f(\d{1,6}(?:\.\d{1,6})?|\.\d{1,6})", re.ASCII)


def metric_label(name: str) -> Message:
    """A metric's name as people read it."""
    if weight := F_MEASURE.fullmatch(name):
        return say("metrics.f", weight=weight[1])
    if level := QUANTILE.fullmatch(name):
        return say("metrics.quantile", level=level[1])
    if name in REGRESSION_NAMES + CLASSIFICATION_NAMES + FURTHER_NAMES:
        return say(f"metrics.{name}")
    return say("metrics.own", name=name)


class Metric(ABC):
    name: str
    higher_is_better = False
    is_for_classes = True
    needs_proba = False
    compares_rows = False  # It ranks rows that one model scored, so a fold of one row has no score.
    tunes_threshold = False
    is_decision = False  # The user's own rule turns probabilities into classes: costs, or a floor.
    # The factor on the standard error where folds share training rows. It was set by simulation.
    widening = 1.4

    @property
    def label(self) -> Message:
        return metric_label(self.name)

    @property
    def companions(self) -> tuple["Metric", ...]:
        """Scores to report beside it, other than the usual ones."""
        return ()

    @property
    def rewards_calling_all(self) -> bool:
        """Whether calling every row positive has a perfect score."""
        return False

    def costs(self, n_classes: int) -> np.ndarray | None:
        """For a mean cost: that of each true class (rows) being given each class (columns)."""
        return None

    def require_truth(self, truth: np.ndarray, column: str) -> None:
        """Refuses true values for which it is not defined."""
        return

    def require_predictions(self, p: Predictions, column: str) -> None:
        """Refuses predictions for which it is not defined."""
        return

    @abstractmethod
    def score(self, p: Predictions) -> float:
        """NaN where it is undefined."""

    @abstractmethod
    def influence(self, p: Predictions) -> np.ndarray:
        """The derivative of a defined score by the logarithm of each entry's weight.

        It sums to 0, and for independent entries its squares sum to the score's variance.
        """

    @abstractmethod
    def best_constant(self, p: Predictions) -> Predictions:
        """The same rows, all given the one guess that scores best."""

    def shortfall(self, p: Predictions) -> float:
        """The score as a loss: 0 is perfect."""
        return 1 - self.score(p) if self.higher_is_better else self.score(p)

    def least_error(self, p: Predictions) -> float:
        """The part of the standard error that the influences cannot show."""
        return 0.0

    def is_bounded(self, p: Predictions) -> bool:
        """Whether no score can be better than a shortfall of 0."""
        return True

    def limits(self, p: Predictions) -> tuple[float, float]:
        """The least and the most that the score can be."""
        least_shortfall = 0.0 if self.is_bounded(p) else -math.inf
        return (-math.inf, 1 - least_shortfall) if self.higher_is_better else (least_shortfall, math.inf)

    def __repr__(self) -> str:
        return f"Metric({self.name!r})"


class Share(Metric):
    """A score from 0 to 1 that rests on counts of rows."""

    higher_is_better = True
    widening = 1.35
    # A class whose few rows all went the same way shows no variance. Allow for this many that did not.
    unseen_rows = 0.5

    @abstractmethod
    def counts(self, p: Predictions) -> np.ndarray:
        """How many rows each averaged part rests on: its variance is about share (1 - share) / count."""

    def limits(self, p: Predictions) -> tuple[float, float]:
        return 0.0, 1.0

    def unmeasured(self, p: Predictions) -> float:
        """The most that could be added by averaged parts which rest on no row, and so count as 0."""
        return 0.0

    def chance(self, p: Predictions) -> float:
        """The score expected of these predictions if they had nothing to do with the truth."""
        return self.score(self.best_constant(p))

    def to_proportion(self, score: float) -> tuple[float, float]:
        """The score on the scale where it behaves as a binomial proportion, and that change's slope."""
        return score, 1.0

    def from_proportion(self, proportion: float) -> float:
        return proportion


def guess(p: Predictions, value: float) -> Predictions:
    """One guess for every row; with classes, their shares are its probabilities."""
    if not p.n_classes:
        return replace(p, predicted=np.full(len(p), float(value)))
    proba = np.broadcast_to(p.task.mean_outputs(p.truth, p.weights), (len(p), p.n_classes))
    return replace(p, predicted=np.full(len(p), int(value)), proba=proba)


def guess_commonest(p: Predictions) -> Predictions:
    return guess(p, int(p.task.mean_outputs(p.truth, p.weights).argmax()))


def best_guess(metric: Metric, p: Predictions, values: Iterable[float]) -> Predictions:
    guesses = (guess(p, value) for value in values)
    return min(guesses, key=lambda guessed: np.nan_to_num(metric.shortfall(guessed), nan=np.inf))
