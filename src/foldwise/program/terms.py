"""Texts as TF-IDF weights of their terms, in any language and with no set-up.

A term is a word, or, in scripts that are written without spaces, a character or a pair of
neighbouring characters. Stored models depend on this definition, so it cannot change.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# Thai, kana and Han.
UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_TERM = re.compile(f"[^\\W_{UNSPACED}]+|[{UNSPACED}]")
_PAIR = re.compile(f"(?=([{UNSPACED}]{{2}}))")

# Terms are Python strings while they are counted, so only about this much text is split at once.
CHARACTERS_AT_ONCE = 2_000_000

# Texts × terms, and those terms.
Counts = tuple[sparse.csr_matrix, np.ndarray]


def fold(text: str) -> str:
    """One spelling for upper and lower case, and for full-width and half-width letters."""
    return unicodedata.normalize("NFKC", text).lower()


def terms_of(text: object) -> list[str]:
    if not isinstance(text, str):
        return []
    text = fold(text)
    return _TERM.findall(text) if text.isascii() else _TERM.findall(text) + _PAIR.findall(text)


@dataclass(frozen=True, eq=False)
class TermWeights:
    """weight = (1 + log count) * rarity, and then each text's row is scaled to length 1."""

    terms: tuple[str, ...]
    rarity: np.ndarray

    def transform(self, texts: Iterable[object]) -> sparse.csr_matrix:
        """A missing text, or one with no known term, is a row of zeros."""
        terms = pd.Index(self.terms, dtype=object)
        return self.weigh(sparse.vstack([_by_terms(terms, *batch) for batch in _counts(texts)], format="csr"))

    def weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        counts.sort_indices()
        weights = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return sparse.csr_matrix((weights, counts.indices, counts.indptr), shape=counts.shape)


class CountedText(str):
    """A text that knows its terms' counts, so that no fold need split it again."""

    vocabulary: np.ndarray
    counts: sparse.csr_matrix  # Of all its column's texts.
    row: int


def all_counts(texts: Iterable[object]) -> Counts:
    batches = list(_counts(texts))
    if len(batches) == 1:
        return batches[0]
    terms = pd.Index(pd.unique(np.concatenate([vocabulary for _, vocabulary in batches])), dtype=object)
    return sparse.vstack([_by_terms(terms, *batch) for batch in batches], format="csr"), terms.to_numpy()


def _by_terms(terms: pd.Index, counts: sparse.csr_matrix, vocabulary: np.ndarray) -> sparse.csr_matrix:
    """The counts with a column for each of these terms, and for no other."""
    places = terms.get_indexer(pd.Index(vocabulary, dtype=object))
    known = np.flatnonzero(places >= 0)
    shape = (len(vocabulary), len(terms))
    return counts @ sparse.csr_matrix((np.ones(len(known)), (known, places[known])), shape=shape)


def _counts(texts: Iterable[object]) -> Iterator[Counts]:
    """Of one batch of the texts after another."""
    listed: list[Any] = texts.tolist() if hasattr(texts, "tolist") else list(texts)
    if listed and all(isinstance(text, CountedText) for text in listed):
        yield listed[0].counts[[text.row for text in listed]], listed[0].vocabulary
    else:
        yield from map(_fresh_counts, _batches(listed))


def _fresh_counts(texts: Sequence[object]) -> Counts:
    by_text = [terms_of(text) for text in texts]
    codes, vocabulary = pd.factorize(np.fromiter(chain.from_iterable(by_text), dtype=object))
    rows = np.repeat(np.arange(len(texts)), np.fromiter(map(len, by_text), dtype=np.intp))
    shape = (len(texts), len(vocabulary))
    return sparse.csr_matrix((np.ones(len(codes)), (rows, codes)), shape=shape), vocabulary


def _batches(texts: Sequence[object]) -> Iterator[Sequence[object]]:
    start = characters = 0
    for end, text in enumerate(texts):
        if characters >= CHARACTERS_AT_ONCE:
            yield texts[start:end]
            start, characters = end, 0
        characters += len(text) if isinstance(text, str) else 0
    yield texts[start:]
