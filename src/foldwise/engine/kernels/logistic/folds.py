"""Logistic regression on many folds: each starts from the fit on all rows and borrows its Hessian.

A fold is a vector of row weights, zero for its held-out rows, so those rows have no part in its optimum. Its
own scaler only changes each column's penalty, by the column's variance in the fold.
"""

import numpy as np

from foldwise.engine.kernels.logistic.path import logistic_path
from foldwise.engine.kernels.logistic.problems import Design, Problems, goals
from foldwise.engine.kernels.logistic.quasi_newton import QuasiNewton
from foldwise.engine.kernels.moments import is_constant

MOST_SHARED_UNKNOWNS = 800
# Folds are solved in batches of about this many row weights.
BATCH_CELLS = 2**19
FEWEST_IN_BATCH, MOST_IN_BATCH = 4, 128
STEPS_WITH_BORROWED_HESSIAN = 25
# A fold that keeps less of a column's variance than this is left to a fit of its own.
LEAST_VARIANCE_SHARE = 1e-4
# The fit on all rows is only a starting point.
START_TOLERANCE = 1e-7


class FoldSolver:
    def __init__(
        self,
        design: Design,
        weights: np.ndarray | None,
        balanced: bool,
        scaler_weights: np.ndarray | None,
        alphas: np.ndarray,
        tolerance: float,
    ) -> None:
        self.design, self.alphas, self.tolerance = design, alphas, tolerance
        self.weights, self.balanced, self.scaler_weights = weights, balanced, scaler_weights
        rows = len(design.Z)
        self.batch = int(np.clip(BATCH_CELLS // rows, FEWEST_IN_BATCH, MOST_IN_BATCH))
        self.members = np.eye(design.codes.max() + 1)[design.codes]
        self.squares = np.square(design.Z) if design.standardised else None
        (everyone,), _ = self._weights(np.ones((1, rows)))
        self.starts = logistic_path(design, everyone, alphas, START_TOLERANCE)[0]
        self.inverses = [
            design.inverse_hessian(start, everyone, penalty)
            for start, penalty in zip(self.starts, design.penalties(alphas), strict=True)
        ]
        self.total = everyone.sum()

    def without(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For folds that hold each row `counts` times: solutions (alphas, folds, outputs, columns), and which
        of them converged."""
        weights, has_classes = self._weights(counts)
        factors, has_spread = self._penalty_factors(counts)
        solutions = np.zeros((len(self.alphas), len(counts), *self.starts.shape[1:]))
        converged = np.zeros(solutions.shape[:2], dtype=bool)
        usable = has_classes & has_spread
        if not usable.any():
            return solutions, converged
        if not usable.all():
            weights, factors = weights[usable], factors[usable]
        for point, alpha in enumerate(self.alphas):
            # A fold differs from the whole in much the same way under neighbouring penalties.
            is_known = point > 0 and converged[point - 1, usable].all()
            shifts = solutions[point - 1, usable] - self.starts[point - 1] if is_known else None
            descent = self._descend(point, Problems(self.design, weights, alpha * factors), shifts)
            solutions[point, usable] = descent.points.reshape(-1, *self.starts.shape[1:])
            converged[point, usable] = descent.converged
        if self.design.outputs > 1:
            solutions -= solutions.mean(axis=2, keepdims=True)
        return solutions, converged

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Scores (alphas, rows, outputs), and which (alpha, row) pairs converged."""
        Z, scores, converged = self.design.Z, [], []
        for start in range(0, len(Z), self.batch):
            rows = np.arange(start, min(start + self.batch, len(Z)))
            counts = np.ones((len(rows), len(Z)))
            counts[rows - start, rows] = 0
            solutions, done = self.without(counts)
            scores.append(np.einsum("afoc,fc->afo", solutions[..., :-1], Z[rows]) + solutions[..., -1])
            converged.append(done)
        return np.concatenate(scores, axis=1), np.concatenate(converged, axis=1)

    def _descend(self, point: int, problems: Problems, shifts: np.ndarray | None) -> QuasiNewton:
        totals = problems.weights.sum(axis=1)
        start = np.tile(self.starts[point].ravel(), (len(totals), 1))
        if shifts is not None:
            start += shifts.reshape(start.shape)
        at_start = self._at_start(point, problems) if shifts is None else None
        descent = QuasiNewton(problems, start, goals(totals, self.tolerance), at_start)
        inverse, growth = self.inverses[point], self.total / totals[:, None]
        descent.advance(lambda rows, which: rows @ inverse * growth[which], STEPS_WITH_BORROWED_HESSIAN)
        problems.finish(descent)
        return descent

    def _at_start(self, point: int, problems: Problems) -> tuple[np.ndarray, np.ndarray]:
        """Losses and gradients. The folds start at one point, so they share its rows' losses and slopes."""
        design, start = self.design, self.starts[point]
        p = design.probabilities(start)
        errors = p - self.members.T[-design.outputs :]
        if design.outputs == 1:
            of_own_class = 1 - np.abs(errors[0])
        else:
            of_own_class = p[design.codes, np.arange(len(design.codes))]
        pulls = start * problems.penalties[:, None, :]
        losses = problems.weights @ -np.log(np.maximum(of_own_class, np.finfo(float).tiny))
        losses += (pulls * start).sum(axis=(1, 2)) / 2
        gradients = pulls + np.stack([design.slopes(problems.weights * error) for error in errors], axis=1)
        return losses, gradients.reshape(len(losses), -1)

    def _weights(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fold's row weights, and whether it has every class."""
        weights = counts if self.weights is None else counts * self.weights
        totals = weights @ self.members
        if self.balanced:
            factors = totals.mean(axis=1, keepdims=True) / np.where(totals > 0, totals, 1)
            weights = weights * factors[:, self.design.codes]
        return weights, totals.all(axis=1)

    def _penalty_factors(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fold's penalty on each column, for alpha = 1, and whether that is known to full precision."""
        design = self.design
        factors = design.penalties(np.ones(len(counts)))
        if self.squares is None:
            return factors, np.ones(len(counts), dtype=bool)
        counts = counts if self.scaler_weights is None else counts * self.scaler_weights
        totals = np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        squares = counts @ self.squares / totals
        variances = squares - np.square(counts @ design.Z / totals)
        is_zero = ~self.squares.any(axis=0)
        is_clear = variances > LEAST_VARIANCE_SHARE * np.maximum(squares, 1)
        is_clear &= ~is_constant(variances / 2, design.centre * design.basis, totals)
        factors[:, :-1] = np.where(is_clear, variances, 1)
        return factors, (is_clear | is_zero).all(axis=1)
