"""A model keeps nothing that only one row has, so that it can be handed to a stranger.

A label or a word must be shared. A row's copies are that one row, and its weight makes it no more than one.
A number that is picked from a column, such as its largest, is one row's cell, and so is rounded.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.table import ColumnType, Schema, Table

LEAST_ROWS = 2  # That share a label, a word or a forest's leaf before a model may hold it.
POOLED = " other"  # Stands for every label that a model does not know. Real labels are read trimmed.


def shared_schema(schema: Schema, distinct_rows: pd.DataFrame) -> Schema:
    """With rounded ranges, and the levels that several of these rows have. Any other label is then unseen."""
    ends = np.array([(column.low, column.high) for column in schema.columns], dtype=float)
    lows, highs = rounded_outward(*ends.T)
    columns = []
    for column, low, high in zip(schema.columns, lows.tolist(), highs.tolist(), strict=True):
        if column.kind == "category":
            column = _with_shared_levels(column, distinct_rows[column.name])
        elif column.low is not None:
            column = replace(column, low=low, high=high)
        columns.append(column)
    return replace(schema, columns=tuple(columns))


def with_shared_missing(schema: Schema, table: Table, distinct_row_numbers: np.ndarray) -> Schema:
    """With only those of each column's own words for no value that several of these rows have."""

    def is_shared(name: str, word: str) -> bool:
        return np.isin(table.own_missing_rows[name, word], distinct_row_numbers).sum() >= LEAST_ROWS

    columns = (
        replace(column, missing=tuple(word for word in column.missing if is_shared(column.name, word)))
        for column in schema.columns
    )
    return replace(schema, columns=tuple(columns))


def _with_shared_levels(column: ColumnType, cells: pd.Series) -> ColumnType:
    counts = cells.value_counts()
    levels = tuple(sorted(counts.index[counts >= LEAST_ROWS]))
    return column if levels == column.levels else replace(column, levels=levels, truth_words=())


def pooled(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """With `POOLED` in place of each label that the schema lacks."""
    changed = frame.copy(deep=False)
    for column in schema.columns:
        if column.kind != "category":
            continue
        cells = frame[column.name].array
        is_known = cells.categories.isin(column.levels)
        if not is_known.all():
            labels = [*cells.categories[is_known], POOLED]
            places = np.where(is_known, np.cumsum(is_known), len(labels)) - 1
            changed[column.name] = pd.Categorical.from_codes(np.append(places, -1)[cells.codes], labels)
    return changed


def rare_classes(y: np.ndarray, n_classes: int) -> tuple[int, ...]:
    """The places of the classes that too few of these distinct rows have."""
    if not n_classes:
        return ()
    return tuple(np.flatnonzero(np.bincount(y, minlength=n_classes) < LEAST_ROWS).tolist())


def rounded(values: Any, spread: Any, to_whole: Callable[[Any], Any] = np.round) -> np.ndarray:
    """To the second significant digit of the spread or, where there is none, of the value itself."""
    with np.errstate(all="ignore"):
        digits = 1 - np.floor(np.log10(np.where(spread > 0, spread, np.abs(values))))
        # A power of ten is exact only above 1, so 0.3 is made as 3 / 10.
        up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
        result = to_whole(values * up / down) * down / up
    return np.where(np.isfinite(result), result, values)


def rounded_outward(low: Any, high: Any) -> tuple[np.ndarray, np.ndarray]:
    """Ranges that hold the given ones. A range of one value stays one value, near it."""
    with np.errstate(all="ignore"):
        spread = high - low
    lowest = np.where(spread > 0, np.minimum(rounded(low, spread, np.floor), low), rounded(low, spread))
    return lowest, np.where(spread > 0, np.maximum(rounded(high, spread, np.ceil), high), lowest)


def rounded_knots(knots: np.ndarray) -> np.ndarray:
    """Two or more rising values, each rounded by the gap to its nearest neighbour. The ends move outward."""
    gaps = np.diff(knots)
    inner = rounded(knots[1:-1], np.minimum(gaps[:-1], gaps[1:]))
    return np.r_[rounded(knots[0], gaps[0], np.floor), inner, rounded(knots[-1], gaps[-1], np.ceil)]
