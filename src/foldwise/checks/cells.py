"""A typed frame's columns as plain arrays."""

import numpy as np
import pandas as pd


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def is_date(column: pd.Series) -> bool:
    return column.dtype.kind == "M"


def is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_whole(values: np.ndarray) -> bool:
    return bool((np.isnan(values) | (values == np.round(values))).all())


def without_fractions(frame: pd.DataFrame) -> pd.DataFrame:
    """Less the columns that show a fraction early on. In a wide table that is most, and this is quick."""
    numbers = frame.head(100).select_dtypes("float")
    values = numbers.to_numpy(dtype=np.float64)
    has_fraction = (np.abs(values - np.round(values)) > 0).any(axis=0)
    return frame.drop(columns=numbers.columns[has_fraction])


def as_numbers(column: pd.Series) -> np.ndarray:
    """Numbers as they are, dates as instants, anything else as codes; NaN where missing."""
    if is_number(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    if is_date(column):
        instants = column.to_numpy(dtype="datetime64[us]")
        return np.where(np.isnat(instants), np.nan, instants.astype(np.int64))
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)


def as_codes(column: pd.Series | np.ndarray) -> np.ndarray:
    """Equal cells get equal codes from 0; being missing is a value like any other."""
    return pd.factorize(column, use_na_sentinel=False)[0]


def some_rows(rows: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most so many positions, in random order."""
    return rng.choice(rows, min(rows, most), replace=False)


def stretches(rows: int, most: int, count: int) -> np.ndarray:
    """At most so many positions, in `count` runs that span them all, so that most keep their neighbours."""
    if rows <= most:
        return np.arange(rows)
    length = most // count
    return (np.linspace(0, rows - length, count).astype(int)[:, None] + np.arange(length)).ravel()


def first_of_each(ids: np.ndarray) -> np.ndarray:
    """The position where each id first appears, rising."""
    return np.flatnonzero(~pd.Series(ids).duplicated().to_numpy())
