"""Rows that were made up to balance the classes, as SMOTE does: each lies on the line between two others.

Such rows chain a whole class together, so no split can keep them with their originals.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from foldwise.checks.cells import some_rows
from foldwise.checks.check import Check, warned
from foldwise.checks.rows.near_copies import CODE, MOST_COLUMNS, MOST_ROWS
from foldwise.checks.rows.neighbours import nearest, standardised
from foldwise.messages import say

LEAST_CLASS_ROWS = 20
SAMPLED_ROWS = 1000
ASKED_ROWS = 60
MOST_CLASSES_TRIED = 3
NEAR_ENDS, FAR_ENDS = 12, 60
ROWS_AT_ONCE = 500
LEAST_ANGLE_COSINE = -0.95
# On a coarse grid, rows line up by chance. So a column needs many different values, or as whole numbers
# a wide spread.
LEAST_VALUES = 30
LEAST_WHOLE_DEVIATION = 4.0
# A row's offset is its distance from the line, over that to its 12th neighbour.
EXACT_OFFSET, LEAST_EXACT_COLUMNS = 0.01, 3
ROUNDED_OFFSET, LEAST_ROUNDED_COLUMNS = 0.06, 4
# Once most made-up rows are gone, the neighbours are farther away. That second look finds 2% to 5% more of
# them in the `oversampled` traps.
OFFSET_AMONG_FEW = 0.002
# By chance, far more rows are within twice an offset than within it.
LEAST_SHARE_OF_CLOSE = 0.65  # 0 adds one false warning.
LEAST_SHARE = 0.15  # Of a class. From 0.07 to 0.3, no table or trap changes.
MOST_SHARE_IF_REAL = 0.03  # With no limit, 17 tables are falsely called oversampled.


@dataclass(frozen=True)
class Interpolated:
    check: Check
    rows: np.ndarray  # Those that are surely made up. None is, if they were rounded off their lines.


def find_interpolated(features: pd.DataFrame, classes: np.ndarray, seed: int) -> Interpolated | None:
    """`classes` are codes, negative where missing."""
    rng, sizes = np.random.default_rng(seed), np.bincount(classes[classes >= 0])
    labels = [label for label in np.argsort(-sizes) if LEAST_CLASS_ROWS <= sizes[label] <= MOST_ROWS]
    members = [np.flatnonzero(classes == label) for label in labels]
    if len(members) < 2:
        return None
    values = features.select_dtypes("number").iloc[:, :MOST_COLUMNS].to_numpy(dtype=float)
    values = values[:, np.isfinite(values).all(axis=0)]
    is_exact, is_rounded = _fine_columns(values[some_rows(len(values), SAMPLED_ROWS, rng)])
    if is_exact.sum() >= LEAST_EXACT_COLUMNS:
        points = standardised(values[:, is_exact])
        if filled := _filled_classes(points, members, EXACT_OFFSET, rng):
            made_up = np.concatenate([rows[_are_on_a_line(points[rows], values[rows])] for rows in filled])
            return Interpolated(warned(CODE, "look", say("checks.interpolated", rows=len(made_up))), made_up)
    is_fine = is_exact | is_rounded
    if is_rounded.any() and is_fine.sum() >= LEAST_ROUNDED_COLUMNS:
        points = standardised(values[:, is_fine])
        if _filled_classes(points, members, ROUNDED_OFFSET, rng):
            return Interpolated(warned(CODE, "flatters", say("checks.interpolated-rounded")), np.arange(0))
    return None


def _fine_columns(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which columns have many values with fractions, and which have widely spread whole numbers."""
    ordered = np.sort(sample, axis=0)
    is_varied = np.count_nonzero(ordered[1:] > ordered[:-1], axis=0) >= LEAST_VALUES
    is_whole = (sample == np.round(sample)).all(axis=0)
    low, high = np.quantile(ordered / 2, [0.16, 0.84], axis=0)
    return is_varied & ~is_whole, is_whole & (high - low >= LEAST_WHOLE_DEVIATION)


def _filled_classes(
    points: np.ndarray, members: list[np.ndarray], offset: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """The rows of each class that has many on a line. Where no class is free of them, they are natural."""

    def shares(rows: np.ndarray) -> tuple[float, float]:
        offsets = _offsets(points[rows], points[rows], some_rows(len(rows), ASKED_ROWS, rng))
        return float(np.mean(offsets < offset)), float(np.mean(offsets < 2 * offset))

    def is_filled(on: float, close: float) -> bool:
        return on >= max(LEAST_SHARE, LEAST_SHARE_OF_CLOSE * close)

    found = [shares(rows) for rows in members[:MOST_CLASSES_TRIED]]
    if not any(is_filled(*one) for one in found):
        return []
    found += [shares(rows) for rows in members[MOST_CLASSES_TRIED:]]
    if min(on for on, _ in found) > MOST_SHARE_IF_REAL:
        return []
    return [rows for rows, one in zip(members, found, strict=True) if is_filled(*one)]


def _are_on_a_line(points: np.ndarray, unscaled: np.ndarray) -> np.ndarray:
    """A line's ends were neighbours either in standardised columns, or in the columns as they stand.

    Made-up rows may crowd the ends out of a row's neighbours, so those that remain are looked at again.
    """
    layouts = (points, unscaled / np.abs(unscaled).max())
    found = np.zeros(len(points), dtype=bool)
    for offset, layout in product((EXACT_OFFSET, OFFSET_AMONG_FEW), layouts):
        among = np.arange(len(points)) if offset == EXACT_OFFSET else np.flatnonzero(~found)
        asked = np.flatnonzero(~found[among])
        if len(among) > NEAR_ENDS and len(asked):
            found[among[asked]] = _offsets(points[among], layout[among], asked) < offset
    return found


def _offsets(points: np.ndarray, layout: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Of each asked point from the closest line that passes it, between two of its neighbours in `layout`."""
    offsets = []
    for part in np.array_split(asked, -(-len(asked) // ROWS_AT_ONCE)):
        positions = nearest(layout, part, min(FAR_ENDS, len(points) - 1))[1]
        steps = points[positions] - points[part, None]
        lengths = np.linalg.norm(steps, axis=2)
        near, far = lengths[:, :NEAR_ENDS, None], lengths[:, None, :]
        products = steps[:, :NEAR_ENDS] @ steps.transpose(0, 2, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            # A triangle's height, squared, from the two sides that meet at the point.
            heights = (np.square(near * far) - np.square(products)) / (near**2 + far**2 - 2 * products)
            heights[products >= LEAST_ANGLE_COSINE * near * far] = np.inf
            offsets.append(np.sqrt(np.abs(heights).min(axis=(1, 2))) / np.sort(lengths)[:, NEAR_ENDS - 1])
    return np.concatenate(offsets)
