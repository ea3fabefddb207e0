"""Turns a candidate's outputs on some rows into predictions, scores and row losses."""

from dataclasses import dataclass

import numpy as np

from foldwise.metrics import Metric, Predictions, best_threshold, row_losses
from foldwise.metrics.target import Target
from foldwise.models.model import Decision

SMALLEST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Judge:
    """Outputs are (rows, 1) values or (rows, classes) probabilities, for the rows of `truth`."""

    target: Target
    truth: np.ndarray
    folds: np.ndarray | None = None
    units: np.ndarray | None = None

    @property
    def metric(self) -> Metric:
        return self.target.metric

    def decision(self, outputs: np.ndarray) -> Decision:
        """With two classes, the cut that suits the metric best on these rows."""
        positive = self.target.positive
        if positive is None:
            return Decision(self.target.n_classes)
        return Decision(
            2, positive, best_threshold(self.metric, self.truth == positive, outputs[:, positive])
        )

    def predictions(self, outputs: np.ndarray, predicted: np.ndarray | None = None) -> Predictions:
        return Predictions(
            self.truth,
            self.decision(outputs).predicted(outputs) if predicted is None else predicted,
            outputs if self.target.n_classes else None,
            self.target.n_classes,
            self.target.positive,
            self.folds,
            self.units,
        )

    def shortfall(self, predictions: Predictions) -> float:
        """The metric as a loss; infinite where it is undefined."""
        return float(np.nan_to_num(self.metric.shortfall(predictions), nan=np.inf, posinf=np.inf))

    def smooth_losses(self, outputs: np.ndarray) -> np.ndarray:
        """Row losses to tune and blend by, for (candidates, rows, outputs).

        A count of errors jumps as single rows cross a cut, and is blind to calibration. So classes are
        tuned by a proper score: log loss for the metrics of probabilities, and Brier's for the others.
        """
        if self.target.n_classes:
            of_truth = outputs[:, np.arange(len(self.truth)), self.truth].astype(float)
            if self.metric.needs_proba:
                return -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY))
            return np.maximum(np.einsum("crk,crk->cr", outputs, outputs) - 2 * of_truth + 1, 0)
        if self.metric.name in ("rmse", "mse", "r2"):
            return (outputs[:, :, 0] - self.truth) ** 2
        failed = np.full(len(self.truth), np.nan)
        return np.array(
            [
                failed if np.isnan(one).any() else row_losses(self.metric, self.predictions(one))
                for one in outputs
            ]
        )

    def noise(self, differences: np.ndarray) -> float:
        """The standard error of the mean of paired row losses, counting each unit once."""
        centred = differences - differences.mean()
        sums = centred if self.units is None else np.bincount(self.units, weights=centred)
        return float(np.sqrt(sums @ sums)) / len(differences)
