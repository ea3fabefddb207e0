"""What a model is trained to minimise.

Outputs have a row for each row of the table: one value, or a probability for each class.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from foldwise.metrics.formulas import Weights
from foldwise.metrics.kinds import errors
from foldwise.metrics.task import Task
from foldwise.program.mixing import exponential

Loss = Literal[errors.ErrorLoss, "log"]
EVERY_LOSS: tuple[Loss, ...] = get_args(Loss)

SMALLEST_PROBABILITY = 1e-7
SMALLEST_MEAN = 1e-12  # Of the target's size. The Poisson deviance of a mean of 0 is infinite.


@dataclass(frozen=True)
class Objective:
    loss: Loss
    n_classes: int = 0
    level: float = 0.5  # The quantile that an absolute, a relative or a pinball loss aims at.
    log_offset: float | None = None  # If given, the model is fitted to log(target + log_offset).

    @classmethod
    def of(cls, metric: errors.MeanError) -> Self:
        return cls(metric.trained_by, 0, metric.level, metric.log_offset)

    @property
    def task(self) -> Task:
        return Task.of(range(self.n_classes))

    @property
    def aims_at_quantile(self) -> bool:
        return self.loss in ("absolute", "pinball", "relative")

    @property
    def has_true_zero(self) -> bool:
        """Whether adding a constant to the target would change the best model."""
        return self.loss in ("relative", "poisson")

    @property
    def is_on_log_scale(self) -> bool:
        return self.log_offset is not None

    @property
    def is_exponential(self) -> bool:
        """Whether a prediction is the exponential of what the model adds up."""
        return self.is_on_log_scale or self.loss == "poisson"

    @property
    def error(self) -> errors.MeanError:
        """A quantity's loss, on the scale that it is fitted on."""
        match self.loss:
            case "absolute":
                return errors.AbsoluteError()
            case "pinball":
                return errors.PinballLoss(self.level)
            case "relative":
                return errors.RelativeError()
            case "poisson":
                return errors.PoissonDeviance()
        return errors.SquaredError()

    def for_the_mean(self) -> Self:
        """What stands in for it where a family has only the squared error."""
        return self if self.n_classes else replace(self, loss="squared", level=0.5)

    def on_log_scale(self) -> Self:
        return replace(self.for_the_mean(), log_offset=0.0)

    def link(self, y: np.ndarray) -> np.ndarray:
        return y if self.log_offset is None else np.log(y + self.log_offset)

    def unlink(self, outputs: np.ndarray) -> np.ndarray:
        return outputs if self.log_offset is None else exponential(outputs) - self.log_offset

    def losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        """One for each row. Both arguments are on the scale of the fit."""
        if self.n_classes:
            return -np.log(np.maximum(outputs[np.arange(len(y)), y], SMALLEST_PROBABILITY))
        return self.error.formula(y, outputs[:, 0])

    def best_constant(self, y: np.ndarray, weights: Weights = None) -> np.ndarray:
        """The one row of outputs with the least loss on these targets."""
        if self.n_classes:
            return self.task.mean_outputs(y, weights)
        return np.array([self.error.best_value(y, weights)])

    def fit_weights(self, y: np.ndarray, weights: Weights) -> Weights:
        """A relative error is an absolute one that counts for more where the target is small."""
        if self.loss != "relative":
            return weights
        relative = (1 if weights is None else weights) / np.abs(y)
        return relative / relative.mean()
