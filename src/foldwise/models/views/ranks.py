"""Skewed columns made bell-shaped, which suits a neural network."""

import numpy as np
from scipy.special import ndtri

from foldwise.models.privacy import rounded_knots
from foldwise.models.views.kernel import BOUND
from foldwise.program import pieces
from foldwise.program.columns import Interpolate
from foldwise.program.program import Program

QUANTILES = 64


def fit_normal_scores(X: np.ndarray) -> Program:
    """Each value as the normal quantile of its rank, and flat past the data. 0/1 columns stay as they are."""
    shares = (np.arange(QUANTILES) + 0.5) / QUANTILES
    columns, values, scores = [], [], []
    for column, quantiles in enumerate(np.quantile(X, shares, axis=0, method="nearest").T):
        distinct, places = np.unique(quantiles, return_inverse=True)
        if len(distinct) > 2:
            columns.append(column)
            values.append(rounded_knots(distinct))
            scores.append(np.bincount(places, ndtri(shares)) / np.bincount(places))
    curves = Interpolate(np.array(columns, dtype=int), tuple(values), tuple(scores))
    return pieces.interpolated(curves, X.shape[1], BOUND)
