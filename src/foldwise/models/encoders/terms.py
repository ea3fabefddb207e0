"""Chooses the terms that a model knows."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.models.privacy import LEAST_ROWS
from foldwise.program.terms import CountedText, TermWeights, all_counts


def fit_terms(
    texts: Iterable[object], *, most_terms: int, keep: Callable[[str], bool] | None = None
) -> tuple[TermWeights, sparse.csr_matrix]:
    """Keeps the terms found in the most texts, of those that `keep` accepts."""
    counts, vocabulary = all_counts(texts)
    found_in = np.bincount(counts.indices, minlength=len(vocabulary))
    kept = np.flatnonzero(found_in >= LEAST_ROWS)
    if keep is not None:
        kept = kept[np.fromiter(map(keep, vocabulary[kept]), dtype=bool)]
    kept = kept[np.argsort(vocabulary[kept])]
    commonest = np.argsort(-found_in[kept], kind="stable")[:most_terms]
    kept = kept[np.sort(commonest)]
    weights = TermWeights(tuple(vocabulary[kept]), 1 + np.log((1 + counts.shape[0]) / (1 + found_in[kept])))
    return weights, weights.weigh(counts[:, kept])


def counted(texts: pd.Series, distinct: np.ndarray | slice = slice(None)) -> pd.Series:
    """Counts only the terms that several of the `distinct` rows share. The other rows are copies of those."""
    counts, vocabulary = all_counts(texts)
    is_shared = np.bincount(counts[distinct].indices, minlength=len(vocabulary)) >= LEAST_ROWS
    counts, vocabulary = counts[:, is_shared], vocabulary[is_shared]
    cells = [CountedText(text) for text in texts.fillna("")]
    for row, cell in enumerate(cells):
        cell.vocabulary, cell.counts, cell.row = vocabulary, counts, row
    return pd.Series(cells, index=texts.index, dtype=object)
