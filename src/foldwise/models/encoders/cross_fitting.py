"""For encoders that learn from the target.

A training row is encoded by a fit that left its group out, so its own target never reaches its encoding.
"""

import numpy as np

from foldwise.metrics.formulas import variance

PARTS = 5  # As in scikit-learn's `TargetEncoder`.
SCATTER = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio.


def cross_fitting_parts(groups: np.ndarray) -> np.ndarray:
    """Scatters groups over the parts, by a multiplicative hash so that periodic tables are no risk."""
    hashed = groups.astype(np.uint64) * np.uint64(SCATTER) >> np.uint64(40)
    return (hashed % PARTS).astype(int)


def standardise(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = np.sqrt(variance(scores.T, weights))
    scales = np.where(spread > 0, spread, 1.0)
    return scores / scales, scales


def centred_on(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The targets about their weighted mean, times their weights. A row that is left out has weight 0."""
    mean = weights @ targets / (weights.sum() or 1.0)
    return (targets - mean) * weights[:, None]
