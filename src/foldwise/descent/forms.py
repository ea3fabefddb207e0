"""Forms of a problem that are quicker to descend, and have the same minimum."""

from functools import cached_property

import numpy as np
from scipy import sparse

from foldwise.descent.columns import Columns, Matrix, row_blocks
from foldwise.descent.losses import Loss, SquaredError
from foldwise.descent.problem import ONLY, Minimisation

# Past this width a Gram matrix costs more than the passes over the rows that it saves.
MOST_GRAM_COLUMNS = 1000
# Between columns whose spreads differ by more than this, rounding hides the principal axes.
MOST_SCALE_RATIO = 1e6
# Along an axis the variance counts as at least this share of what unrelated columns would give.
FLATTEST_AXIS = 1e-10
# Axes need not be exact, so a long table's come from this many rows for each column, and at least so many.
SAMPLE_ROWS_PER_COLUMN, FEWEST_SAMPLE_ROWS = 150, 10_000
# The sample has missed something if all the rows spread this much more along its axes than it does.
MOST_EXCESS_SPREAD = 1.2


class GramForm(Minimisation):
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


class RotatedForm(Minimisation):
    """Weights along the columns' principal axes, where correlated columns make no narrow valley.

    A rotation leaves the norm of order 2 as it is, so for that order the minimum is the same.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        assert self.columns.covariance is not None
        self.scale = self.scale.copy()
        self._to_columns = np.tile(np.eye(self.X.shape[1] + 1), (len(self.shares), 1, 1))
        for fold, covariance in enumerate(self.columns.covariance):
            kept = self.columns.varies[fold].nonzero()[0]
            scale, pairs = self.scale[fold, kept], np.ix_(kept, kept)
            if len(kept) and scale.max() <= MOST_SCALE_RATIO * scale.min():
                unit = self.columns.scale[fold, kept] / scale
                spread = covariance[pairs] / np.outer(unit, unit)
                axes = np.linalg.eigh(spread)[1]
                variance = (axes * (spread @ axes)).sum(axis=0)
                self.scale[fold, kept] = np.sqrt(np.maximum(variance, FLATTEST_AXIS * scale**2 @ axes**2))
                self._to_columns[fold][pairs] = (scale[:, None] * axes / self.scale[fold, kept]).T

    @np.errstate(all="ignore")
    def axes_suit_all_rows(self) -> bool:
        """Tries one direction with an equal part of every axis. Along each, the variance should be 1."""
        width = self.X.shape[1]
        direction = np.random.default_rng(0).choice([-1.0, 1.0], width) / np.sqrt(width)
        coef = direction @ self._to_columns[:, :-1, :-1] * self._gain[:, 0]
        scores = coef @ self.X.T - np.vecdot(coef, self._centre[:, 0])[:, None]
        return bool((np.vecdot(scores**2, self.shares) <= MOST_EXCESS_SPREAD).all())

    def to_raw(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().to_raw(_times(weights, self._to_columns, folds), folds)

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return super().scores(_times(weights, self._to_columns, ONLY))

    def evaluate(self, weights: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        loss, gradient = super().evaluate(_times(weights, self._to_columns, folds), folds)
        return loss, _times(gradient, self._to_columns.mT, folds)


def pose(
    X: Matrix, targets: np.ndarray, shares: np.ndarray, loss: Loss, may_rotate: bool, scaled: bool = False
) -> Minimisation:
    """The form of the problem that is quickest to descend."""
    is_tall = not sparse.issparse(X) and X.shape[1] <= min(X.shape[0], MOST_GRAM_COLUMNS)
    if is_tall and isinstance(loss, SquaredError):
        return GramForm(X, targets, shares, loss, Columns.measure(X, shares), scaled)
    if not (is_tall and may_rotate):
        return Minimisation(X, targets, shares, loss, Columns.measure(X, shares), scaled)
    # Scaled, the columns' spreads are part of the penalty, and must be exact.
    if not scaled and (sampled := _sampled_columns(X, shares)):
        problem = RotatedForm(X, targets, shares, loss, sampled)
        if problem.axes_suit_all_rows():
            return problem
    return RotatedForm(X, targets, shares, loss, Columns.measure(X, shares, in_pairs=True), scaled)


def _sampled_columns(X: np.ndarray, shares: np.ndarray) -> Columns | None:
    every = len(X) // max(SAMPLE_ROWS_PER_COLUMN * X.shape[1], FEWEST_SAMPLE_ROWS)
    if every < 3 or not (totals := shares[:, ::every].sum(axis=1, keepdims=True)).all():
        return None
    columns = Columns.measure(X[::every], shares[:, ::every] / totals, in_pairs=True)
    # A column that is constant in the sample may vary in the other rows.
    return columns if columns.varies.all() else None


def _times(weights: np.ndarray, matrices: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each model's weights times its own fold's matrix."""
    product = np.empty_like(weights)
    for fold in set(folds.tolist()):
        product[folds == fold] = weights[folds == fold] @ matrices[fold]
    return product
