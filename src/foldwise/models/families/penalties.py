"""The spacing of a linear model's penalties."""

import numpy as np


def powers_of_ten(highest: float, lowest: float, step: float) -> list[float]:
    return [float(f"{10**power:.2g}") for power in np.arange(highest, lowest - step / 2, -step)]
