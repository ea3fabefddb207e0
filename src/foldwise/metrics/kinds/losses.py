"""Metrics that are the mean of a loss on each row: of probabilities, and the user's own."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foldwise.messages import InputError, Message, say
from foldwise.metrics import formulas
from foldwise.metrics.metric import Metric, best_guess, guess_commonest
from foldwise.metrics.predictions import Predictions
from foldwise.metrics.task import Task

RowLoss = Callable[[np.ndarray, np.ndarray], Any]

CONSTANTS_A_ROUND = 9
CONSTANT_ROUNDS = 10


class MeanLoss(Metric):
    @abstractmethod
    def losses(self, p: Predictions) -> np.ndarray: ...

    def score(self, p: Predictions) -> float:
        return p.mean(self.losses(p))

    def influence(self, p: Predictions) -> np.ndarray:
        losses = self.losses(p)
        return (losses - p.mean(losses)) * p.shares


class LogLoss(MeanLoss):
    name = "log_loss"
    needs_proba = True

    def losses(self, p: Predictions) -> np.ndarray:
        if p.proba is None:
            return np.full(len(p), np.nan)
        given = p.proba[np.arange(len(p)), p.truth].astype(np.float64, copy=False)
        return formulas.log_losses(given)

    def best_constant(self, p: Predictions) -> Predictions:
        return guess_commonest(p)


class BrierScore(MeanLoss):
    """The squared error of the probabilities. With two classes, as is usual, of one of them."""

    name = "brier"
    needs_proba = True

    def losses(self, p: Predictions) -> np.ndarray:
        if p.proba is None:
            return np.full(len(p), np.nan)
        errors = p.proba.astype(np.float64)
        errors[np.arange(len(p)), p.truth] -= 1
        return np.einsum("rk,rk->r", errors, errors) / (2 if p.n_classes == 2 else 1)

    def limits(self, p: Predictions) -> tuple[float, float]:
        return 0.0, 1.0 if p.n_classes == 2 else 2.0

    def best_constant(self, p: Predictions) -> Predictions:
        return guess_commonest(p)


class OwnLoss(MeanLoss):
    """The user's `loss(y, predicted)`. It sees classes under the user's labels, not their codes."""

    def __init__(self, loss: RowLoss, name: str, classes: Sequence[Any] = ()) -> None:
        self.loss = loss
        self.name = name
        self.task = Task.of(classes)
        self.is_for_classes = self.tunes_threshold = self.is_decision = bool(classes)

    @property
    def label(self) -> Message:
        return say("metrics.own", name=self.name)

    def costs(self, n_classes: int) -> np.ndarray | None:
        truth, predicted = np.divmod(np.arange(n_classes**2), n_classes)
        costs = self.losses(Predictions(truth, predicted)).reshape(n_classes, n_classes)
        return costs if np.isfinite(costs).all() else None

    def losses(self, p: Predictions) -> np.ndarray:
        # Copies, as the loss may write into its arguments.
        shown = [self.task.decode(side.copy()) for side in (p.truth, p.predicted)]
        losses = np.asarray(self.loss(*shown))
        if losses.shape != (len(p),) or losses.dtype.kind not in "biuf":
            raise InputError("metrics.not-a-row-loss", name=self.name)
        return losses.astype(np.float64, copy=False)

    def is_bounded(self, p: Predictions) -> bool:
        return bool(self.losses(p).min() >= 0)

    def limits(self, p: Predictions) -> tuple[float, float]:
        costs = self.costs(p.n_classes) if p.n_classes else None
        return super().limits(p) if costs is None else (float(costs.min()), float(costs.max()))

    def best_constant(self, p: Predictions) -> Predictions:
        if p.n_classes:
            return best_guess(self, p, range(p.n_classes))
        # Nothing is known of the loss's shape: try the quantiles, then close in on the best of them.
        values = np.unique(np.quantile(p.truth, np.linspace(0, 1, 2 * CONSTANTS_A_ROUND)))
        for _ in range(CONSTANT_ROUNDS):
            best = best_guess(self, p, values).predicted[0]
            at = int(np.searchsorted(values, best))
            around = np.linspace(
                values[max(at - 1, 0)], values[min(at + 1, len(values) - 1)], CONSTANTS_A_ROUND
            )
            values = np.union1d(around, [best])
        return best_guess(self, p, values)
