"""The mean loss of many linear models on one table, and its gradient, in one pass over the rows."""

from functools import cached_property

import numpy as np
from scipy import sparse

from foldwise.descent.columns import Columns, Matrix, row_blocks
from foldwise.descent.losses import Loss, SquaredError

# A column whose mean is this many spreads from zero would lose digits, so a centred copy is used.
FAR_FROM_ZERO = 1e3
# Past this width a Gram matrix costs more than the passes over the rows that it saves.
MOST_GRAM_COLUMNS = 1000
POWER_STEPS = 8
# Between columns whose spreads differ by more than this, rounding hides the principal axes.
MOST_SCALE_RATIO = 1e6
# Along an axis the variance counts as at least this share of what unrelated columns would give.
FLATTEST_AXIS = 1e-10


class Problem:
    """`shares` is (folds, rows): each row's part in each fold's mean loss, zero where it is held out.

    The penalised coefficients are those of the columns as given or, if `scaled`, standardised in each fold.
    """

    def __init__(
        self,
        X: Matrix,
        targets: np.ndarray,
        shares: np.ndarray,
        loss: Loss,
        columns: Columns,
        scaled: bool = False,
    ) -> None:
        self.targets, self.shares, self.loss = targets, shares, loss
        self.columns = columns
        mean, scale, varies = self.columns.mean, self.columns.scale, self.columns.varies
        is_far = (varies & (np.abs(mean) > FAR_FROM_ZERO * scale)).any(axis=0)
        shift = np.where(is_far, mean[0], 0.0)
        self.X = _shifted(X, shift) if is_far.any() else X
        self._centre, self._gain = (mean - shift)[:, None], (varies / scale)[:, None]
        # What the penalty sees is the weights divided by this.
        self.scale = np.ones_like(scale) if scaled else scale

    def to_raw(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.columns.to_raw(weights, folds)

    def start(self, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of each model's best constant guess, and the loss's curvature there."""
        constants = [self.loss.best_constant(self.targets, shares) for shares in self.shares]
        weights = np.zeros((len(folds), self.loss.outputs, self.X.shape[1] + 1))
        weights[..., -1] = [constants[fold][0] for fold in folds]
        return weights, np.array([constants[fold][1] for fold in folds])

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


class GramProblem(Problem):
    """Squared error needs only each fold's products of columns, so that a step reads no rows at all."""

    def evaluate(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        loss, gradient = np.empty(len(weights)), np.empty_like(weights)
        for fold in set(folds.tolist()):
            mean, gram = self._products[fold]
            members = folds == fold
            # With −1 as the target's weight, the mean squared residual is w′Gw plus the intercept's error².
            residual = weights[members, 0]
            offset = residual[:, -1] - mean
            residual[:, -1] = -1.0
            slopes = residual @ gram
            loss[members] = np.maximum(np.vecdot(slopes, residual), 0.0) + offset**2
            slopes[:, -1] = offset
            gradient[members, 0] = 2 * slopes
        return loss, gradient

    @cached_property
    def _products(self) -> list[tuple[float, np.ndarray]]:
        """For each fold the target's mean, and the Gram matrix of standardised columns and centred target."""
        products = []
        for shares, centre, gain in zip(self.shares, self._centre, self._gain, strict=True):
            mean = self.loss.best_constant(self.targets, shares)[0][0]
            gram = np.zeros((self.X.shape[1] + 1,) * 2)
            for rows in row_blocks(*self.X.shape):
                block = np.column_stack([self.X[rows] - centre, self.targets[rows] - mean])
                block *= np.sqrt(shares[rows, None])
                gram += block.T @ block
            gains = np.append(gain, 1.0)
            products.append((mean, gram * gains * gains[:, None]))
        return products


class RotatedProblem(Problem):
    """Weights along the columns' principal axes, where correlated columns make no narrow valley.

    A rotation leaves the norm of order 2 as it is, so for that order the minimum is the same.
    """

    def __init__(
        self,
        X: Matrix,
        targets: np.ndarray,
        shares: np.ndarray,
        loss: Loss,
        columns: Columns,
        scaled: bool = False,
    ) -> None:
        super().__init__(X, targets, shares, loss, columns, scaled)
        assert self.columns.covariance is not None
        self.scale = self.scale.copy()
        self._to_columns = np.tile(np.eye(X.shape[1] + 1), (len(shares), 1, 1))
        for fold, covariance in enumerate(self.columns.covariance):
            kept = self.columns.varies[fold].nonzero()[0]
            scale, pairs = self.scale[fold, kept], np.ix_(kept, kept)
            if len(kept) and scale.max() <= MOST_SCALE_RATIO * scale.min():
                unit = columns.scale[fold, kept] / scale
                spread = covariance[pairs] / np.outer(unit, unit)
                axes = np.linalg.eigh(spread)[1]
                variance = (axes * (spread @ axes)).sum(axis=0)
                self.scale[fold, kept] = np.sqrt(np.maximum(variance, FLATTEST_AXIS * scale**2 @ axes**2))
                self._to_columns[fold][pairs] = (scale[:, None] * axes / self.scale[fold, kept]).T

    def to_raw(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().to_raw(_times(weights, self._to_columns, folds), folds)

    def evaluate(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        loss, gradient = super().evaluate(_times(weights, self._to_columns, folds), folds)
        return loss, _times(gradient, self._to_columns.mT, folds)


def pose(
    X: Matrix, targets: np.ndarray, shares: np.ndarray, loss: Loss, may_rotate: bool, scaled: bool = False
) -> Problem:
    """The form of the problem that is quickest to descend."""
    form = Problem
    if not sparse.issparse(X) and X.shape[1] <= min(X.shape[0], MOST_GRAM_COLUMNS):
        form = GramProblem if isinstance(loss, SquaredError) else RotatedProblem if may_rotate else Problem
    return form(X, targets, shares, loss, Columns.measure(X, shares, in_pairs=form is RotatedProblem), scaled)


def _times(weights: np.ndarray, matrices: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each model's weights times its own fold's matrix."""
    product = np.empty_like(weights)
    for fold in set(folds.tolist()):
        product[folds == fold] = weights[folds == fold] @ matrices[fold]
    return product


def _shifted(X: Matrix, shift: np.ndarray) -> Matrix:
    if not sparse.issparse(X):
        return X - shift
    return sparse.csr_array(X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(shift[None]))
