"""How large an error to expect of a row, below its prediction and above it.

The mean size of the errors is a gamma regression on the prediction and on the columns that matter most. The
errors, in that unit, may still lean to one side, and differently for low predictions and for high ones.
Rows count alike here: a weight says how much a row matters, not how large an error to expect of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.models.encoders.categories import Levels
from foldwise.models.encoders.numbers import Numbers
from foldwise.models.privacy import pooled
from foldwise.program.pieces import side_by_side
from foldwise.program.program import Program
from foldwise.table import Schema

MOST_COLUMNS, MOST_LEVELS = 12, 10
KNOT_SHARES = (0.005, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 0.995)
BANDS = 5
FARTHEST = 3.0  # Standard deviations: no cell counts for more.
# Penalties are in rows: a weight needs about so many to move halfway to where they put it.
# They were set by the coverage in each fifth of the predictions, on diamonds, Computers and Wage.
PREDICTION_PENALTY, COLUMN_PENALTY, BAND_PENALTY = 4.0, 300.0, 400.0
STEPS = 8
LARGEST_RATIO = 5.0  # An error counts as at most so many times its expected size.
SHAPED_FOR = 0.9  # The level at which the two sides are made shortest together.
MOST_COST_OF_LEANING = 1.08  # In width, on held-out parts. Some is worth paying, for even coverage.
LEAST_SIDE = 0.05  # Of the two together, so that a range always holds its prediction.


@dataclass(frozen=True)
class Errors:
    """Truth less prediction, for rows that the model had not seen."""

    features: pd.DataFrame
    predicted: np.ndarray
    errors: np.ndarray
    parts: np.ndarray  # For cross-fitting. Rows that depend on each other share one.

    def splits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each part, with the other rows. A lone part has only itself to learn from."""
        for part in np.unique(self.parts):
            own = self.parts == part
            yield own, own if own.all() else ~own


@dataclass(frozen=True)
class Design:
    """The regression's columns: 1, a ramp between each two knots of the prediction, and the table's own."""

    knots: np.ndarray
    numbers: Program
    levels: Program

    @classmethod
    def fit(cls, found: Errors, schema: Schema, leading: Sequence[str]) -> Self:
        def named(kind: str) -> list[str]:
            return [name for name in leading[:MOST_COLUMNS] if schema[name].kind == kind]

        knots = np.unique(np.quantile(found.predicted, KNOT_SHARES))
        features = pooled(found.features, schema)  # A row comes once for each repeat of the folds.
        levels = [Levels.fit(features, name, MOST_LEVELS).steps for name in named("category")]
        return cls(knots, Numbers.fit(found.features, named("number"))[0].steps, side_by_side(levels))

    def matrix(self, frame: pd.DataFrame, predicted: np.ndarray) -> np.ndarray:
        ramps = np.clip((predicted[:, None] - self.knots[:-1]) / np.diff(self.knots), 0, 1)
        numbers = np.clip(self.numbers(frame), -FARTHEST, FARTHEST)
        levels = 2 * self.levels(frame)  # About as spread as the numbers.
        return np.column_stack([np.ones(len(frame)), ramps, numbers, np.abs(numbers), levels])

    def penalties(self, width: int) -> np.ndarray:
        ramps = len(self.knots) - 1
        return np.r_[0.0, np.full(ramps, PREDICTION_PENALTY), np.full(width - ramps - 1, COLUMN_PENALTY)]


@dataclass(frozen=True)
class ErrorSize:
    design: Design
    coefficients: np.ndarray
    limits: tuple[float, float]  # Of the mean size, as it was seen.
    centres: np.ndarray  # Of the bands of predictions.
    sides: np.ndarray  # (bands, 2): the factors below and above.

    @classmethod
    def fit(cls, found: Errors, schema: Schema, leading: Sequence[str]) -> tuple[Self, np.ndarray]:
        """With the (rows, 2) sizes of these rows, each from a fit that left its part out."""
        design = Design.fit(found, schema, leading)
        coefficients, expected = _fit_mean_size(found, design)
        centres = np.unique(np.quantile(found.predicted, (np.arange(BANDS) + 0.5) / BANDS))
        sides, held_out = _fit_sides(found, expected, _nearness(found.predicted, centres))
        limits = float(expected.min()), float(expected.max())
        return cls(design, coefficients, limits, centres, sides), held_out

    def below_and_above(self, frame: pd.DataFrame, predicted: np.ndarray) -> np.ndarray:
        expected = np.clip(np.exp(self.design.matrix(frame, predicted) @ self.coefficients), *self.limits)
        return _nearness(predicted, self.centres) @ self.sides * expected[:, None]


def number_scores(errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`sizes` are (rows, 2): below the prediction, and above it."""
    return np.maximum(-errors / sizes[:, 0], errors / sizes[:, 1])


def _fit_mean_size(found: Errors, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and each row's size from a fit without its part."""
    X = design.matrix(found.features, found.predicted)
    # The floor keeps the logarithm finite where a model makes no error at all.
    sizes = np.abs(found.errors)
    sizes = sizes + 1e-3 * (_large(sizes) or float(sizes.mean()) or np.finfo(float).eps)
    penalties, expected = design.penalties(X.shape[1]), np.empty(len(X))
    for own, others in found.splits():
        expected[own] = np.exp(X[own] @ _gamma_fit(X[others], sizes[others], penalties))
    return _gamma_fit(X, sizes, penalties), expected


def _large(sizes: np.ndarray) -> float:
    """A size that no wild one moves."""
    return float(np.quantile(sizes, SHAPED_FOR, method="lower"))


def _fit_sides(found: Errors, expected: np.ndarray, nearness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each band's factors, and each row's two sizes from a fit without its part."""
    ratios, even = found.errors / expected, np.column_stack([expected, expected])
    leaning = np.empty_like(even)
    for own, others in found.splits():
        leaning[own] = even[own] * (nearness[own] @ _sides(ratios[others], nearness[others]))

    def mean_width(sizes: np.ndarray) -> float:
        scores = number_scores(found.errors, sizes)
        return np.quantile(scores, SHAPED_FOR, method="inverted_cdf") * sizes.mean()

    # In time order, errors may lean one way in one stretch and the other way in the next.
    if mean_width(leaning) > MOST_COST_OF_LEANING * mean_width(even):
        return np.ones((nearness.shape[1], 2)), even
    return _sides(ratios, nearness), leaning


def _gamma_fit(X: np.ndarray, sizes: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Fisher scoring. With a logarithmic link, its matrix is the same at every step."""
    inverse = np.linalg.inv(X.T @ X + np.diag(penalties))
    coefficients = np.zeros(X.shape[1])
    coefficients[0] = np.log(_large(sizes))
    for _ in range(STEPS):
        ratios = np.minimum(sizes / np.exp(X @ coefficients), LARGEST_RATIO)
        coefficients += inverse @ ((ratios - 1) @ X - penalties * coefficients)
    return coefficients


def _nearness(predicted: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(rows, bands): each row is shared between the two bands whose centres it lies between."""
    return np.column_stack([np.interp(predicted, centres, band) for band in np.eye(len(centres))])


def _sides(ratios: np.ndarray, nearness: np.ndarray) -> np.ndarray:
    """Each band's shortest interval. All rows count a little in every band, which steadies a small one."""
    order = np.argsort(ratios)
    ratios, nearness = ratios[order], nearness[order]
    below = np.linspace(0, 1 - SHAPED_FOR, 21)
    sides = []
    for band in nearness.T:
        counted = band + BAND_PENALTY / len(ratios)
        shares = (np.cumsum(counted) - counted / 2) / counted.sum()
        low, high = np.interp(below, shares, ratios), np.interp(below + SHAPED_FOR, shares, ratios)
        widths = high - low
        is_short = widths <= 1.03 * widths.min()  # The mean of the nearly shortest is steadier than the one.
        ends = np.array([-low[is_short].mean(), high[is_short].mean()])
        sides.append(np.maximum(ends, LEAST_SIDE * widths.min() or 1.0))
    return np.array(sides)
