"""Skewed columns made bell-shaped, which suits a neural network."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri

from foldwise.models.privacy import rounded_knots
from foldwise.models.views.kernel import BOUND

QUANTILES = 64


@dataclass(frozen=True)
class NormalScores:
    """Each value as the normal quantile of its rank, and flat past the data. 0/1 columns stay as they are."""

    kind: ClassVar[str] = "normal-scores"
    columns: np.ndarray
    values: tuple[np.ndarray, ...]
    scores: tuple[np.ndarray, ...]

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        shares = (np.arange(QUANTILES) + 0.5) / QUANTILES
        columns, values, scores = [], [], []
        for column, quantiles in enumerate(np.quantile(X, shares, axis=0, method="nearest").T):
            distinct, places = np.unique(quantiles, return_inverse=True)
            if len(distinct) > 2:
                columns.append(column)
                values.append(rounded_knots(distinct))
                scores.append(np.bincount(places, ndtri(shares)) / np.bincount(places))
        return cls(np.array(columns, dtype=int), tuple(values), tuple(scores))

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = np.clip(X, -BOUND, BOUND, where=~np.isin(np.arange(X.shape[1]), self.columns), out=X.copy())
        for column, values, scores in zip(self.columns, self.values, self.scores, strict=True):
            X[:, column] = np.interp(X[:, column], values, scores)
        return X
