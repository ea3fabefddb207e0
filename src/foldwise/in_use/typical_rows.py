"""A few dozen rows that stand for the training table, though none of them is one of its rows.

Each column's cells are evenly spaced quantiles, so that a mean over them is close to the table's. They are
dealt to the rows so that columns go together as they do in the table: the table is cut into groups of
similar rows, and in each column a typical row takes its rank from another member of its group.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from foldwise.models.encoders.categories import level_codes
from foldwise.program.terms import terms_of
from foldwise.table import Schema

# A reason costs a prediction for each typical row and column, so more columns get fewer rows.
MOST_ROWS, LEAST_ROWS, STEPS = 100, 16, 1200
MOST_ROWS_READ = 3000
LEAST_GROUP = 10
MOST_COLUMNS_FOR_GROUPS = 20
LEAST_TEXTS_WITH_A_WORD = 3  # A rarer word may be one person's.
MOST_WORDS, MOST_CHARACTERS_READ = 60, 1000
_KINDS = ("number", "date", "category", "text")


def typical_rows(
    features: pd.DataFrame, schema: Schema, y: np.ndarray, leading: Sequence[str]
) -> pd.DataFrame:
    """A typed frame. `leading` names the columns that matter. `y` only puts a category's levels in order."""
    random = np.random.default_rng(0)
    sample = np.sort(random.permutation(len(features))[:MOST_ROWS_READ])
    features, y = features.take(sample), y[sample]
    count = int(np.clip(STEPS // features.shape[1], LEAST_ROWS, MOST_ROWS))
    names = {kind: [one.name for one in schema.columns if one.kind == kind] for kind in _KINDS}
    levels = {name: _levels_by_target(features[name], y) for name in names["category"]}
    keys = np.column_stack(
        [
            features[names["number"]].to_numpy(float),
            *(as_seconds(features[name]) for name in names["date"]),
            *(_places(features[name], levels[name]) for name in names["category"]),
            np.zeros((len(features), len(names["text"]))),
        ]
    )
    columns = pd.Index([name for kind in _KINDS for name in names[kind]])
    ranks = pd.DataFrame(keys[:, columns.get_indexer(leading[:MOST_COLUMNS_FOR_GROUPS])]).rank().fillna(0)
    groups = list(_groups(ranks.to_numpy(), np.arange(len(keys)), count))
    donors = np.array([random.choice(group, len(columns)) for group in groups])
    order = np.argsort(np.take_along_axis(keys, donors, axis=0), axis=0, kind="stable")
    exact = len(names["number"]) + len(names["date"])
    cells = np.empty(donors.shape)
    np.put_along_axis(cells, order, _quantiles(keys, count, blurred=exact), axis=0)

    frame = pd.DataFrame(cells, columns=columns)
    for name in names["date"]:
        frame[name] = from_seconds(frame[name].to_numpy())
    for name in names["category"]:
        frame[name] = pd.Series(levels[name][frame[name].astype(int)], dtype="str").astype("category")
    for name in names["text"]:
        frame[name] = pd.Series(_texts(features[name], count, random), dtype="str")
    return frame[schema.names]


def as_seconds(dates: pd.Series) -> np.ndarray:
    return (dates.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def from_seconds(seconds: np.ndarray) -> np.ndarray:
    return seconds.round().astype("datetime64[s]").astype("datetime64[us]")


def _levels_by_target(column: pd.Series, y: np.ndarray) -> np.ndarray:
    means = pd.Series(y).groupby(column.array.codes).mean().sort_values(kind="stable")
    return np.array([*column.cat.categories, None], dtype=object)[means.index]


def _places(column: pd.Series, levels: np.ndarray) -> np.ndarray:
    return level_codes(column, levels.tolist()).astype(float)


def _groups(ranks: np.ndarray, rows: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """`count` groups, by halving along the direction of the widest spread. Small ones repeat."""
    if count == 1 or len(rows) < 2 * LEAST_GROUP:
        yield from [rows] * count
        return
    centred = ranks[rows] - ranks[rows].mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    rows = rows[np.argsort(centred @ direction, kind="stable")]
    first = count // 2
    cut = len(rows) * first // count
    yield from _groups(ranks, rows[:cut], first)
    yield from _groups(ranks, rows[cut:], count - first)


def _quantiles(keys: np.ndarray, count: int, blurred: int) -> np.ndarray:
    """In the first `blurred` columns, a value that one row alone holds is averaged with its neighbours."""
    ordered = np.sort(keys, axis=0)  # Missing cells come last, and get their share of the rows.
    places = ((np.arange(count) + 0.5) / count * len(keys)).astype(int)
    below, at, above = (ordered[np.clip(places + shift, 0, len(keys) - 1)] for shift in (-1, 0, 1))
    mean = below / 3 + at / 3 + np.where(np.isnan(above), at, above) / 3
    mean[(places == 0)[:, None] & np.isnan(above)] = np.nan  # The column's only cell has no neighbour.
    is_shared = ((below == at) & (places > 0)[:, None]) | ((above == at) & (places < len(keys) - 1)[:, None])
    return np.where(is_shared | (np.arange(keys.shape[1]) >= blurred), at, mean)


def _texts(column: pd.Series, count: int, random: np.random.Generator) -> list[str | None]:
    """Common words drawn at random, as many as the table's texts have."""
    texts = [
        terms_of(text[:MOST_CHARACTERS_READ]) for text in column.iloc[:: len(column) // 300 + 1].fillna("")
    ]
    found_in = Counter(term for terms in texts for term in set(terms))
    words = [term for terms in texts for term in terms if found_in[term] >= LEAST_TEXTS_WITH_A_WORD]
    lengths = np.minimum(random.choice([len(terms) for terms in texts], count), MOST_WORDS)
    return [" ".join(random.choice(words, length)) if words and length else None for length in lengths]
