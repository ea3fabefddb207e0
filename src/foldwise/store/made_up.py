"""Rows that belong to nobody, yet reach the parts of a model that real rows reach.

They test a stored model when it is opened. `typical_rows` would not do: its cells equal real ones, and
between tied points another processor's rounding may pick another neighbour.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd

from foldwise.models.privacy import rounded

ROWS = 24
MOST_ROWS_READ = 2000
MOST_TEXTS_READ = 200
MOST_CHARACTERS_READ = 500
# A level or a word that is rarer than this may be one person's.
LEAST_COUNT = 3
MOST_CHOICES = 200
WORDS_IN_A_TEXT = 12
UNSEEN = "made-up"

_WORD = re.compile(r"[\u3400-\u9fff]{2}|[^\W\d_\u3400-\u9fff]{2,}")


def made_up_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """A typed frame with the columns of this typed frame, each drawn by itself from a summary.

    Numbers and dates follow their column's deciles, blurred; categories and texts use common levels and
    words. The last row is all missing, and the one before lies outside what the table holds.
    """
    random = np.random.default_rng(0)
    sample = frame.iloc[:: max(1, len(frame) // MOST_ROWS_READ)]
    numbers = sample.select_dtypes("number")
    drawn = pd.DataFrame(_numbers(numbers.to_numpy(float), random), columns=numbers.columns)
    others = {name: _other(sample[name], random) for name in sample.columns.difference(numbers.columns)}
    return pd.concat([drawn, pd.DataFrame(others, index=drawn.index)], axis=1)[list(frame.columns)]


def _numbers(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(rows, columns) -> (ROWS, columns), all columns at once: there may be 20,000."""
    ordered = np.sort(values, axis=0)  # Missing cells sort last.
    last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
    shape = (ROWS, values.shape[1])
    tenth = random.permuted(np.broadcast_to(np.arange(ROWS)[:, None] % 9 + 0.5, shape), axis=0)
    low, high = (np.take_along_axis(ordered, ((tenth + up) / 10 * last).astype(int), 0) for up in (0, 1))
    spread = high.max(axis=0) - low.min(axis=0)
    spread = np.where(spread > 0, spread, np.maximum(np.abs(low[0]), 1.0))
    low, high = rounded(low, spread), rounded(high, spread)  # They are cells, and the draws can be redone.
    drawn = low + (high - low) * random.random(shape) + spread * random.normal(0, 0.02, shape)
    drawn[-2] += spread * random.choice([-2, 2], shape[1])
    drawn[-1] = np.nan
    return drawn


def _other(column: pd.Series, random: np.random.Generator) -> pd.Series:
    if column.dtype.kind == "M":
        seconds = (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds().to_numpy()
        return pd.Series(_numbers(seconds[:, None], random)[:, 0].round().astype("datetime64[s]"))
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = random.permutation(np.resize(_common(Counter(column.dropna())), ROWS - 2))
        return pd.Series([*levels.tolist(), UNSEEN, None], dtype="str").astype("category")
    texts = column.dropna().iloc[:: max(1, len(column) // MOST_TEXTS_READ)]
    found = (sorted(set(_WORD.findall(text[:MOST_CHARACTERS_READ]))) for text in texts)
    words = _common(Counter(word for in_text in found for word in in_text))
    drawn = [" ".join(random.choice(words, WORDS_IN_A_TEXT)) for _ in range(ROWS - 2)]
    return pd.Series([*drawn, UNSEEN, None], dtype="str")


def _common(counts: Counter[str]) -> list[str]:
    return [value for value, count in counts.most_common(MOST_CHOICES) if count >= LEAST_COUNT] or [UNSEEN]
