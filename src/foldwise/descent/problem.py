"""The mean loss of many linear models on one table, and its gradient, in one pass over the rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from foldwise.descent.columns import Columns, Matrix, row_blocks
from foldwise.descent.losses import Loss

# A column whose mean is this many spreads from zero would lose digits, so a centred copy is used.
FAR_FROM_ZERO = 1e3
POWER_STEPS = 8
# The folds of a single model.
ONLY = np.zeros(1, dtype=int)


@dataclass(eq=False)
class Minimisation:
    """`shares` is (folds, rows): each row's part in each fold's mean loss, zero where it is held out.

    The penalised coefficients are those of the columns as given or, if `scaled`, standardised in each fold.
    """

    X: Matrix
    targets: np.ndarray
    shares: np.ndarray
    loss: Loss
    columns: Columns
    scaled: bool = False

    def __post_init__(self) -> None:
        mean, scale, varies = self.columns.mean, self.columns.scale, self.columns.varies
        is_far = (varies & (np.abs(mean) > FAR_FROM_ZERO * scale)).any(axis=0)
        shift = np.where(is_far, mean[0], 0.0)
        if is_far.any():
            self.X = _shifted(self.X, shift)
        self._centre, self._gain = (mean - shift)[:, None], (varies / scale)[:, None]
        # What the penalty sees is the weights divided by this.
        self.scale = np.ones_like(scale) if self.scaled else scale

    def to_raw(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.columns.to_raw(weights, folds)

    def start(self, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of each model's best constant guess, and the loss's curvature there."""
        constants = [self.loss.best_constant(self.targets, shares) for shares in self.shares]
        weights = np.zeros((len(folds), self.loss.outputs, self.X.shape[1] + 1))
        weights[..., -1] = [constants[fold][0] for fold in folds]
        return weights, np.array([constants[fold][1] for fold in folds])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """Each row's score, by one model with one output on the first fold."""
        coef = weights[0, 0, :-1] * self._gain[0, 0]
        return self.X @ coef + (weights[0, 0, -1] - coef @ self._centre[0, 0])

    def spread(self) -> tuple[float, float]:
        """The first fold's standardised rows' mean square: along their widest direction, and in all."""
        centre, gain, shares = self._centre[0, 0], self._gain[0, 0], self.shares[0]
        direction = np.random.default_rng(0).normal(size=len(gain))
        for _ in range(POWER_STEPS):
            coef = gain * direction / (np.linalg.norm(direction) or 1.0)
            scores = shares * (self.X @ coef - centre @ coef)
            direction = gain * (scores @ self.X - scores.sum() * centre)
        widest = max(float(np.linalg.norm(direction)), 1.0)
        return widest, max(np.count_nonzero(gain) + 1.0, widest)

    def evaluate(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each model's mean loss over its fold's rows, and the gradient."""
        width = max(self.X.shape[1], len(weights) * self.loss.outputs)
        blocks = [None] if sparse.issparse(self.X) else list(row_blocks(self.X.shape[0], width))
        return self.evaluate_rows(weights, folds, blocks)

    def evaluate_rows(
        self, weights: np.ndarray, folds: np.ndarray, blocks: list
    ) -> tuple[np.ndarray, np.ndarray]:
        """The part of `evaluate` that comes from some blocks of rows. The block None is all rows."""
        gain, centre = self._gain[folds], self._centre[folds]
        coef = weights[..., :-1] * gain
        intercept = weights[..., -1:] - (coef * centre).sum(axis=2, keepdims=True)
        stacked = coef.reshape(-1, coef.shape[2])
        loss, by_coef, by_intercept = np.zeros(len(weights)), np.zeros_like(stacked), np.zeros_like(intercept)
        for block in blocks:
            X, rows = (self.X, slice(None)) if block is None else (self.X[block], block)
            scores = np.ascontiguousarray(stacked @ X.T).reshape(*coef.shape[:2], -1)
            scores += intercept
            row_losses, slopes = self.loss.evaluate(scores, self.targets[rows])
            shares = self.shares[:, rows] if len(self.shares) == 1 else self.shares[folds, rows]
            loss += np.vecdot(row_losses, shares)
            slopes *= shares[:, None]
            by_coef += slopes.reshape(len(stacked), -1) @ X
            by_intercept += slopes.sum(axis=2, keepdims=True)
        by_weight = (by_coef.reshape(coef.shape) - by_intercept * centre) * gain
        return loss, np.concatenate([by_weight, by_intercept], axis=2)


def _shifted(X: Matrix, shift: np.ndarray) -> Matrix:
    if not sparse.issparse(X):
        return X - shift
    return sparse.csr_array(X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(shift[None]))
