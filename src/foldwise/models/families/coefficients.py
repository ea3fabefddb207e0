"""A linear model's fit, and the spacing of its penalties."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from foldwise.models.objective import exponential
from foldwise.models.recipe import Predictor


@dataclass(frozen=True)
class Coefficients(Predictor):
    kind: ClassVar[str] = "linear"
    weights: np.ndarray  # (columns, outputs)
    intercepts: np.ndarray
    has_log_link: bool = False

    def outputs(self, X: np.ndarray) -> np.ndarray:
        scores = X @ self.weights + self.intercepts
        if self.has_log_link:
            return exponential(scores)
        return scores if scores.shape[1] == 1 else softmax(scores, axis=1)


def powers_of_ten(highest: float, lowest: float, step: float) -> list[float]:
    return [float(f"{10**power:.2g}") for power in np.arange(highest, lowest - step / 2, -step)]
