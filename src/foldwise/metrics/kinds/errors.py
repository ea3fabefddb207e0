"""Metrics of a predicted quantity. Each says which loss a model should be trained on to do well by it."""

import math
from abc import abstractmethod
from typing import Literal

import numpy as np

from foldwise.messages import InputError
from foldwise.metrics import formulas
from foldwise.metrics.kinds.losses import MeanLoss
from foldwise.metrics.metric import Metric, Share, guess
from foldwise.metrics.predictions import Predictions

ErrorLoss = Literal["squared", "absolute", "pinball", "relative", "poisson"]


class MeanError(MeanLoss):
    is_for_classes = False
    trained_by: ErrorLoss = "squared"
    level = 0.5  # The quantile that an absolute or a pinball loss aims at.
    log_offset: float | None = None  # If given, the loss is that of log(target + log_offset).

    @abstractmethod
    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Each row's loss. Rows run along the last axis, and candidates may come before it."""

    @abstractmethod
    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float: ...

    def losses(self, p: Predictions) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.formula(p.truth, p.predicted)

    def best_constant(self, p: Predictions) -> Predictions:
        return guess(p, self.best_value(p.truth, p.weights))

    def _refuse(self, code: str, values: np.ndarray, is_unfit: np.ndarray, column: str) -> None:
        if is_unfit.any():
            first, rows = float(values[is_unfit][0]), int(is_unfit.sum())
            raise InputError(code, metric=self.label, name=column, value=first, rows=rows)


class RootMeanError(MeanError):
    def score(self, p: Predictions) -> float:
        return math.sqrt(super().score(p))

    def influence(self, p: Predictions) -> np.ndarray:
        return super().influence(p) / (2 * self.score(p) or 1.0)


class SquaredError(MeanError):
    name = "mse"

    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return formulas.squared_errors(y, predicted)

    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float:
        return float(formulas.mean(y, weights))


class RootSquaredError(RootMeanError, SquaredError):
    name = "rmse"


class RSquared(SquaredError):
    name = "r2"
    higher_is_better = True

    def score(self, p: Predictions) -> float:
        if not len(p) or p.truth.min() == p.truth.max():
            return math.nan
        with np.errstate(over="ignore"):
            return float(formulas.r2(p.truth, p.predicted, p.weights))

    def influence(self, p: Predictions) -> np.ndarray:
        deviations = np.square(p.truth - p.mean(p.truth))
        return (self.shortfall(p) * deviations - self.losses(p)) * p.shares / p.mean(deviations)

    def least_error(self, p: Predictions) -> float:
        """For a constant guess the influences cancel, yet its R² varies as -χ² / n."""
        error_of_mean = p.units.spread_of_mean(p.truth).error
        return 2 * self.shortfall(p) * error_of_mean**2 / float(formulas.variance(p.truth, p.weights))


class AbsoluteError(MeanError):
    name = "mae"
    trained_by = "absolute"

    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return formulas.absolute_errors(y, predicted)

    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float:
        return formulas.median(y, weights)


class PinballLoss(MeanError):
    trained_by = "pinball"

    def __init__(self, level: float) -> None:
        self.name, self.level = f"quantile:{np.format_float_positional(level)}", level

    @property
    def companions(self) -> tuple[Metric, ...]:
        return (Coverage(),)

    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return formulas.pinball_losses(y, predicted, self.level)

    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float:
        return formulas.quantile(y, self.level, weights)


class Coverage(Share):
    """The share of the true values that are at or below their predictions."""

    name = "coverage"
    is_for_classes = False

    def score(self, p: Predictions) -> float:
        return p.mean(p.truth <= p.predicted)

    def influence(self, p: Predictions) -> np.ndarray:
        return ((p.truth <= p.predicted) - self.score(p)) * p.shares

    def counts(self, p: Predictions) -> np.ndarray:
        return np.array([p.units.effective_rows])

    def best_constant(self, p: Predictions) -> Predictions:
        return guess(p, p.truth.max())


class RelativeError(MeanError):
    """A share, as in scikit-learn, and no percentage."""

    name = "mape"
    trained_by = "relative"

    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return formulas.relative_errors(y, predicted)

    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float:
        return formulas.median(y, (1 if weights is None else weights) / np.abs(y))

    def require_truth(self, truth: np.ndarray, column: str) -> None:
        self._refuse("losses.zero-target", truth, truth == 0, column)


class RootSquaredLogError(RootMeanError):
    name = "rmsle"
    log_offset = 1.0

    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return formulas.squared_log_errors(y, predicted)

    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float:
        return float(np.expm1(formulas.mean(np.log1p(y), weights)))

    def require_truth(self, truth: np.ndarray, column: str) -> None:
        self._refuse("losses.negative-target", truth, truth < 0, column)

    def require_predictions(self, p: Predictions, column: str) -> None:
        self._refuse("losses.unfit-predictions", p.predicted, p.predicted <= -1, column)


class PoissonDeviance(MeanError):
    name = "poisson"
    trained_by = "poisson"

    def formula(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return formulas.poisson_deviances(y, predicted)

    def best_value(self, y: np.ndarray, weights: formulas.Weights) -> float:
        return float(formulas.mean(y, weights))

    def require_truth(self, truth: np.ndarray, column: str) -> None:
        self._refuse("losses.negative-target", truth, truth < 0, column)

    def require_predictions(self, p: Predictions, column: str) -> None:
        is_impossible = (p.predicted < 0) | ((p.predicted == 0) & (p.truth > 0))
        self._refuse("losses.unfit-predictions", p.predicted, is_impossible, column)
