"""Quadratic B-splines for the columns whose effect may be curved."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import chdtri

from foldwise.metrics.formulas import Weights, weights_of
from foldwise.models.encoders.cross_fitting import target_columns
from foldwise.models.privacy import rounded_knots, rounded_outward

SPLINE_DEGREE = 2
SPLINE_KNOTS = 5
ALWAYS_CURVED = 12
CURVE_BINS = 8
CURVE_ROWS = 6000
CURVE_CLASSES = 5
FALSE_CURVES = 0.02  # The chance that a straight column passes for curved.

_SHARES = np.linspace(0, 1, SPLINE_KNOTS)


def curved_columns(X: np.ndarray, y: np.ndarray, n_classes: int, weights: Weights = None) -> np.ndarray:
    """The dozen columns along which a linear fit's residuals vary most, and any others where they clearly do.

    Splines on the rest would add only noise, and most of the cost.
    """
    step = -(-len(X) // CURVE_ROWS)
    # One column a row, in float32: that is enough to rank standardised columns, and twice as quick.
    values = np.array(X[::step].T, dtype=np.float32, order="C")
    ordered = np.sort(values, axis=1)
    columns = np.flatnonzero(np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) >= SPLINE_KNOTS)
    if len(columns) <= ALWAYS_CURVED:
        return columns
    sample = slice(None, None, step)
    residuals = _residuals(
        values, target_columns(y, n_classes)[sample, :CURVE_CLASSES], weights_of(weights, sample)
    )
    edges = ordered[columns[:, None], np.arange(1, CURVE_BINS) * len(residuals) // CURVE_BINS]
    evidence = _variation_between_bins(values[columns], edges, residuals)
    clear = (evidence > chdtri((CURVE_BINS - 1) * residuals.shape[1], FALSE_CURVES)).sum()
    return np.sort(columns[np.argsort(-evidence, kind="stable")[: max(ALWAYS_CURVED, clear)]])


def _residuals(values: np.ndarray, targets: np.ndarray, weights: Weights) -> np.ndarray:
    """Those of a linear fit, weighted and standardised, for `values` of shape (columns, rows)."""
    weights = None if weights is None else weights.astype(np.float32)
    roots = np.float32(1) if weights is None else np.sqrt(weights)[:, None]
    centred = (values - np.average(values, axis=1, weights=weights, keepdims=True)) * roots.T
    targets = _standardised((targets - np.average(targets, axis=0, weights=weights)) * roots)
    # A penalty of 1 a column leaves residuals to look at even where columns are as many as rows.
    slopes = np.linalg.solve(centred @ centred.T + len(values) * np.eye(len(values)), centred @ targets)
    return _standardised((targets - centred.T @ slopes.astype(np.float32)) * roots)


def _standardised(centred: np.ndarray) -> np.ndarray:
    spread = centred.std(axis=0)
    return (centred / np.where(spread > 0, spread, 1.0)).astype(np.float32)


def _variation_between_bins(values: np.ndarray, edges: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """For each column, Σ (a bin's sum of residuals)² / (its rows): χ² where the column is straight."""
    counted = np.column_stack([residuals, np.ones(len(residuals), dtype=np.float32)])
    above = np.zeros((CURVE_BINS + 1, len(values), counted.shape[1]))
    above[0] = counted.sum(axis=0, dtype=float)
    is_above = np.empty_like(values)
    for place, edge in enumerate(edges.T, 1):
        above[place] = np.greater(values, edge[:, None], out=is_above) @ counted
    sums = above[:-1] - above[1:]
    return (sums[..., :-1] ** 2 / np.maximum(sums[..., -1:], 1)).sum(axis=(0, 2))


@dataclass(frozen=True)
class Splines:
    """Adds B-splines at quantile knots for some columns. Flat past the data."""

    kind: ClassVar[str] = "splines"
    low: np.ndarray
    high: np.ndarray
    expanded: np.ndarray
    knots: tuple[np.ndarray, ...]

    @classmethod
    def fit(cls, X: np.ndarray, columns: Iterable[int]) -> Self:
        expanded, knots = np.fromiter(columns, dtype=int), []
        for index in expanded:
            ordered = np.sort(X[:, index])
            inner = _quantiles(ordered)
            if (inner[1:] == inner[:-1]).any():  # One value fills several quantiles; spread over the rest.
                inner = np.unique(_quantiles(np.unique(ordered)))
            inner = rounded_knots(inner)
            knots.append(inner.take(np.arange(-SPLINE_DEGREE, len(inner) + SPLINE_DEGREE), mode="clip"))
        return cls(*rounded_outward(X.min(axis=0), X.max(axis=0)), expanded, tuple(knots))

    def transform(self, X: np.ndarray) -> np.ndarray:
        out = np.empty((X.shape[1] + sum(len(weights) for _, _, weights in self._pieces), len(X)))
        np.clip(X.T, self.low[:, None], self.high[:, None], out=out[: X.shape[1]])
        start = X.shape[1]
        room = np.ones((max((weights.shape[1] for _, _, weights in self._pieces), default=0), len(X)))
        for index, (lefts, widths, weights) in zip(self.expanded, self._pieces, strict=True):
            terms = room[: weights.shape[1]]
            ramps, squares = terms[1 : len(lefts) + 1], terms[len(lefts) + 1 :]
            np.subtract(out[index], lefts, out=ramps)
            ramps /= widths
            np.square(ramps.clip(0, 1, out=ramps), out=squares)
            np.matmul(weights, terms, out=out[start : start + len(weights)])
            start += len(weights)
        return out.T

    @cached_property
    def _pieces(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each column's intervals, and its quadratic B-splines as weights on (1, t, t²), where each t ramps
        from 0 to 1 across an interval. That is several times quicker than de Boor's recursion."""
        pieces = []
        for knots in self.knots:
            edges = knots[SPLINE_DEGREE:-SPLINE_DEGREE]
            basis = BSpline.construct_fast(knots, np.eye(len(edges) + 1), SPLINE_DEGREE)
            at_edges, at_middles = basis(edges), basis((edges[:-1] + edges[1:]) / 2)
            curvatures = 2 * (at_edges[:-1] - 2 * at_middles + at_edges[1:])
            weights = np.vstack([at_edges[:1], np.diff(at_edges, axis=0) - curvatures, curvatures]).T
            pieces.append((edges[:-1, None], np.diff(edges)[:, None], weights))
        return pieces


def _quantiles(ordered: np.ndarray) -> np.ndarray:
    return ordered[(_SHARES * (len(ordered) - 1)).round().astype(int)]
