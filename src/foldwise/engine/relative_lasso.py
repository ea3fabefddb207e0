"""The lasso that `select` tunes."""

from typing import Any, Self

import numpy as np
from sklearn.linear_model import Lasso


class RelativeLasso(Lasso):
    """Its penalty is `alpha` times the training target's deviation, so one grid suits targets of any size."""

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        deviation = float(np.sqrt(np.cov(y, aweights=sample_weight, ddof=0))) or 1.0
        super().fit(X, y / deviation, sample_weight)
        self.coef_ *= deviation
        self.intercept_ *= deviation
        return self
