"""A user's estimator that saved/ holds. It keeps only an array, so it opens with any scikit-learn.

The stored folder names this module and this class, so neither may be renamed.
"""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Shrunk(RegressorMixin, BaseEstimator):
    def __init__(self, penalty=1.0):
        self.penalty = penalty

    def fit(self, X, y):
        X = np.c_[np.ones(len(X)), X]
        self.coef_ = np.linalg.solve(X.T @ X + self.penalty * np.eye(X.shape[1]), X.T @ y)
        return self

    def predict(self, X):
        return self.coef_[0] + X @ self.coef_[1:]
