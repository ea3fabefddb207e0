"""Predictions of a known quality."""

import numpy as np
from scipy.special import softmax

from foldwise.metrics import Predictions


def numbers(rng, rows, noise=1.0, **design):
    signal = rng.normal(size=rows)
    return Predictions(signal + noise * rng.normal(size=rows), signal, **design)


def classes(rng, rows, shares=(0.7, 0.3), skill=1.5, digits=None, **design):
    """With no skill the predictions are as varied, but have nothing to do with the truth."""
    truth = rng.choice(len(shares), size=rows, p=shares)
    evidence = rng.normal(size=(rows, len(shares))) + skill * np.eye(len(shares))[truth]
    proba = softmax((evidence if digits is None else evidence.round(digits)) + np.log(shares), axis=1)
    return Predictions(truth, proba.argmax(axis=1), proba, len(shares), **design)
