"""Fits a table's space: which columns count, who lends to blank cells, and the axes."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from foldwise.clustering.sampling import random_stream
from foldwise.clustering.space.cloud import Cloud
from foldwise.clustering.space.relevance import informative_columns
from foldwise.clustering.space.table import Scales, TableSpace, flag_height, numbers_and_days, value_steps
from foldwise.models.encoders.categories import Levels, level_codes, repeated_levels

MOST_DIMENSIONS = 30
MOST_LEVELS = 12
IN_STEP = 0.75
MOST_ROUNDED = 1000
MOST_DONORS = 500
MOST_DONOR_CELLS = 200_000


@dataclass(frozen=True)
class FittedTable:
    """`unrelated` columns were left out as noise. If all are like that, none is, and `related` is false."""

    space: TableSpace
    cloud: Cloud
    unrelated: tuple[str, ...]
    related: bool


def fit_table_space(frame: pd.DataFrame, seed: int) -> FittedTable:
    """Fits the space to these rows. It has no columns if nothing varies."""
    numbers, dates, categories = (
        tuple(frame.select_dtypes(kind).columns) for kind in ("number", "datetime", "category")
    )
    raw = numbers_and_days(frame, numbers, dates)
    scales = Scales.fit(raw)
    values = scales.apply(raw)
    steps = value_steps(values)
    codes = [level_codes(frame[name], repeated_levels(frame[name])) for name in categories]
    table = np.column_stack([values, *(np.where(code < 0, code.max() + 1, code) for code in codes)])
    names = np.array([*numbers, *dates, *categories], dtype=object)
    varies = np.fmax.reduce(table, axis=0) > np.fmin.reduce(table, axis=0)
    used = varies.copy()
    if varies.any():
        is_category = np.arange(len(names)) >= len(steps)
        all_steps = np.pad(steps, (0, len(categories)))
        used[varies] = informative_columns(table[:, varies], is_category[varies], all_steps[varies], seed)
    related = bool(used.any())
    used = used if related else varies
    kept, kept_numbers = set(names[used]), used[: len(steps)]
    space = TableSpace(
        numbers=tuple(name for name in numbers if name in kept),
        dates=tuple(name for name in dates if name in kept),
        scales=scales.take(kept_numbers),
        donors=_donors(values[:, kept_numbers], seed),
        levels=tuple(Levels.fit(frame, name, MOST_LEVELS) for name in categories if name in kept),
        projection=np.zeros((0, 0)),
    )
    features = space.features(frame)
    space = replace(space, projection=_projection(features))
    cloud = Cloud(features @ space.projection, *_steps_and_blur(space, steps[kept_numbers], features))
    return FittedTable(space, cloud, tuple(names[varies & ~used]), related)


def _donors(values: np.ndarray, seed: int) -> np.ndarray:
    """The fullest rows. A blank of their own is filled from the most alike row that has the column."""
    count = np.clip(MOST_DONOR_CELLS // max(1, values.shape[1]), 20, MOST_DONORS)
    known = ~np.isnan(values)
    order = np.argsort(random_stream("donors", seed).random(len(values)) - known.sum(axis=1))[:count]
    donors, has, zeroed = values[order], known[order].astype(float), np.nan_to_num(values)
    if has.all():
        return donors
    squares = zeroed[order] ** 2 @ known.T + has @ (zeroed**2).T - 2 * zeroed[order] @ zeroed.T
    # A column that the other row lacks counts as far apart as two rows at random are.
    apart = squares + 2 * has @ ~known.T
    for column in np.flatnonzero(~has.all(axis=0)):
        blank, lenders = np.flatnonzero(has[:, column] == 0), np.flatnonzero(known[:, column])
        donors[blank, column] = values[lenders[apart[np.ix_(blank, lenders)].argmin(axis=1)], column]
    return donors


def _projection(features: np.ndarray) -> np.ndarray:
    """The leading principal axes, where there are many columns."""
    if features.shape[1] <= MOST_DIMENSIONS:
        return np.eye(features.shape[1])
    axes = randomized_svd(features - features.mean(axis=0), MOST_DIMENSIONS, random_state=0)[2]
    return np.ascontiguousarray(axes.T)


def _steps_and_blur(
    space: TableSpace, number_steps: np.ndarray, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cloud's `steps` and `blur`. An even spread over a step has a twelfth of its square as variance."""
    start = len(number_steps)
    steps = [(space.projection[:start] * number_steps[:, None])[number_steps > 0]]
    blur = steps[0].T @ steps[0] / 12
    # Two rounded measures of one thing step together, so the diagonal between values is no gap either.
    values = features[:, :start][:, number_steps > 0]
    rounded = np.flatnonzero([len(np.unique(column)) > 2 for column in values.T])[:MOST_ROUNDED]
    if len(rounded) > 1:
        correlations = np.corrcoef(values[:, rounded].T)
        together = np.sign(correlations) * (np.abs(correlations) > IN_STEP)
        steps.append(together @ steps[0][rounded])
    for levels in space.levels:
        places = space.projection[start : start + len(levels.levels)] * flag_height(levels)
        start += len(places)
        moves = np.array([a - b for a, b in combinations(places, 2)]) if len(places) > 1 else places
        steps.append(moves)
        blur += moves.T @ moves / (6 * max(len(places), 2))
    return np.concatenate(steps), blur
