"""Makes probabilities surer or less sure, by one slope on their logarithms and an offset for each class."""

from dataclasses import dataclass

import numpy as np

from foldwise.models.objective import SMALLEST_PROBABILITY
from foldwise.program.columns import Interpolate
from foldwise.program.mixing import Link
from foldwise.program.program import Program

# Straight lines between these probabilities follow the logarithm to within 0.001.
KNOTS = np.geomspace(SMALLEST_PROBABILITY, 1 + SMALLEST_PROBABILITY, 200) - SMALLEST_PROBABILITY


def logarithms(probabilities: np.ndarray) -> np.ndarray:
    """Finite where a forest gives 0."""
    return np.log(probabilities + SMALLEST_PROBABILITY)


@dataclass(frozen=True)
class Calibration:
    """softmax(slope * log(probabilities) + offsets). With two classes it keeps the rows' order."""

    slope: float = 1.0
    offsets: tuple[float, ...] = ()

    def apply(self, outputs: np.ndarray) -> np.ndarray:
        return self.program(np.arange(len(self.offsets)))(outputs)

    def program(self, classes: np.ndarray) -> Program:
        """For the probabilities of these classes."""
        if not self.offsets:
            return Program()
        count = len(classes)
        scores = tuple(self.slope * logarithms(KNOTS) + self.offsets[one] for one in classes)
        return Program.of(Interpolate(np.arange(count), (KNOTS,) * count, scores), Link("softmax"))


NO_CALIBRATION = Calibration()
