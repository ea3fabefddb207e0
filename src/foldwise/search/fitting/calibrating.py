"""Learns a choice's calibration from its own validation predictions.

A strong penalty makes probabilities timid, and so does blending. A ranking or a count of errors cannot tell.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from foldwise.metrics import Units
from foldwise.models.calibration import NO_CALIBRATION, Calibration, logarithms

LEAST_SLOPE, MOST_SLOPE = 0.25, 4.0
MOST_CELLS = 200_000  # Rows times classes.
MOST_STEPS, TOLERANCE = 30, 1e-4


@dataclass(frozen=True)
class _Rows:
    logs: np.ndarray  # (rows, classes)
    shares: np.ndarray  # Of the weight.

    def offsets(self, slope: float) -> np.ndarray:
        """Those that keep each class's mean probability, which the models already have right."""
        wanted, offsets = self.shares @ softmax(self.logs, axis=1), (1 - slope) * (self.shares @ self.logs)
        for _ in range(MOST_STEPS):
            step = np.log(wanted / (self.shares @ softmax(slope * self.logs + offsets, axis=1)))
            offsets += step
            if np.abs(step).max() < TOLERANCE:
                break
        return offsets - offsets.mean()

    def best_slope(self, aims: np.ndarray) -> float:
        """With the least log loss against these probabilities, by Newton's method with free offsets."""
        slope, offsets = 1.0, np.zeros(self.logs.shape[1])
        for _ in range(MOST_STEPS):
            given = softmax(slope * self.logs + offsets, axis=1)
            weighted = given * self.shares[:, None]
            centred = self.logs - np.einsum("rk,rk->r", given, self.logs)[:, None]
            excess = weighted - aims * self.shares[:, None]
            mixed = np.einsum("rk,rk->k", weighted, centred)
            curvature = np.diag(np.r_[np.vdot(weighted, centred**2), weighted.sum(axis=0)])
            curvature[0, 1:] = curvature[1:, 0] = mixed
            curvature[1:, 1:] -= weighted.T @ given
            gradient = np.r_[np.vdot(excess, centred), excess.sum(axis=0)]
            step = np.linalg.solve(curvature + 1e-9 * np.eye(len(gradient)), gradient)
            # Far from the least loss a whole step overshoots.
            step /= max(
                1.0, 4 * abs(step[0]) / slope, np.abs(step[1:] + step[0] * (self.shares @ centred)).max()
            )
            slope, offsets = slope - step[0], offsets - step[1:]
            if abs(step[0]) < TOLERANCE or not LEAST_SLOPE < slope < MOST_SLOPE:
                break
        return float(np.clip(slope, LEAST_SLOPE, MOST_SLOPE))

    def losses(self, truth: np.ndarray, slope: float) -> np.ndarray:
        scores = slope * self.logs + self.offsets(slope)
        return -log_softmax(scores, axis=1)[np.arange(len(truth)), truth]


def calibration_for(
    outputs: np.ndarray, truth: np.ndarray, units: Units, lasting: float = 1.0, is_tuned: bool = True
) -> Calibration:
    """Toward the best slope, as far as so many rows show it to be off, as James and Stein shrink a mean.

    `lasting` is the share of the fault that the model will still have once it is fitted on all the rows.
    A model that was not tuned to its least loss is known to be timid, so a slope above 1 is not shrunk.
    """
    if outputs.size > MOST_CELLS:
        sample = np.random.default_rng(0).permutation(len(truth))[: math.ceil(MOST_CELLS / outputs.shape[1])]
        groups, weights = (None if one is None else one[sample] for one in (units.groups, units.weights))
        outputs, truth, units = outputs[sample], truth[sample], Units(len(sample), groups, weights)
    rows, n_classes = _Rows(logarithms(outputs), units.shares), outputs.shape[1]
    # As if one more row had been of any class. Otherwise classes that lie apart would get certainty.
    doubt = 1 / (units.effective + 1)
    slope = rows.best_slope((1 - doubt) * (truth[:, None] == np.arange(n_classes)) + doubt / n_classes)
    gains = rows.losses(truth, 1.0) - rows.losses(truth, slope)
    gain, noise = float(units.shares @ gains), units.spread_of_mean(gains).error
    if not (gain > 0 and noise > 0):
        return NO_CALIBRATION
    # The squared gap in standard errors: by the likelihood ratio, or by the units' scatter if that is less.
    evidence = min(2 * gain * units.effective_rows, (2 * gain / noise) ** 2)
    trust = 1 - 1 / evidence if is_tuned or slope < 1 else 1.0
    if trust <= 0:
        return NO_CALIBRATION
    slope = 1 + (slope - 1) * trust * lasting
    return Calibration(slope, tuple(rows.offsets(slope).tolist()))
