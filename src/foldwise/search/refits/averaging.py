"""What more fits would gain, where a noisy family is averaged with its folds' fits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldwise.metrics.formulas import mean
from foldwise.models.model import fold_fits_share
from foldwise.search.dataset import Dataset
from foldwise.search.resampling.nested_folds import Fold, rows_of


class Average(NamedTuple):
    """An outer fold's outputs, from its own fit with its inner fits and from its own fit alone."""

    fold: Fold
    outputs: np.ndarray
    alone: np.ndarray


def averaging_gain(data: Dataset, averages: Sequence[Average], delivered_fits: int) -> float:
    """The share of these averages' squared error that would go if each had `delivered_fits` folds' fits.

    Where each fit has noise of variance v, an average has v times the sum of its squared weights. How far the
    average lies from its own fit alone shows v.
    """
    surpluses = []
    for fold, outputs, alone in averages:
        fits = len(fold.averaged_with)
        variances = np.square(outputs - alone).sum(axis=1) / (fold_fits_share(fits) ** 2 * (1 + 1 / fits))
        surpluses.append(variances * max(_squared_weights(fits) - _squared_weights(delivered_fits), 0.0))
    if not any(surplus.any() for surplus in surpluses):
        return 0.0
    rows = rows_of([one.fold for one in averages])
    truth, weights = data.y[rows, None], data.weights_of(rows)
    if data.target.classes:
        truth = truth == np.arange(data.target.n_classes)
    errors = np.square(np.concatenate([one.outputs for one in averages]) - truth).sum(axis=1)
    surplus, error = float(mean(np.concatenate(surpluses), weights)), float(mean(errors, weights))
    if_all_were_noise = 1 - _squared_weights(delivered_fits) / _squared_weights(1)
    return surplus / error if surplus < if_all_were_noise * error else if_all_were_noise


def _squared_weights(fold_fits: int) -> float:
    share = fold_fits_share(fold_fits)
    return (1 - share) ** 2 + share**2 / fold_fits
