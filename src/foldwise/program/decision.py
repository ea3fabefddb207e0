"""A delivered model's last step. It stands outside the program, since its input is wanted too."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Decision:
    """From outputs to predictions: the value, the likeliest or cheapest class, or a cut on the positive.

    Of classes that tie, the first wins. A probability that equals the threshold is positive.
    """

    n_classes: int = 0
    positive: int | None = None
    threshold: float | None = None
    costs: tuple[tuple[float, ...], ...] | None = None  # By true class, then by predicted class.

    def predicted(self, outputs: np.ndarray) -> np.ndarray:
        if not self.n_classes:
            return outputs[:, 0]
        if self.positive is not None and self.threshold is not None:
            return np.where(outputs[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)
        return outputs.argmax(axis=1) if self.costs is None else (outputs @ self.costs).argmin(axis=1)
