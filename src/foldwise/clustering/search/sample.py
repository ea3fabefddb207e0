"""Chooses the columns and the sample of rows that the search works on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.checks import find_copies
from foldwise.clustering.sampling import sample_rows
from foldwise.clustering.search.evidence import Evidence, TableEvidence, TextEvidence
from foldwise.clustering.space.fit_table import fit_table_space
from foldwise.clustering.space.fit_text import MOST_TERMS, is_telling
from foldwise.clustering.space.table import TableSpace
from foldwise.clustering.space.text import TextSpace
from foldwise.messages import InputError, Message, say
from foldwise.models.encoders.terms import fit_terms
from foldwise.program.terms import terms_of

# The search's work grows with the square of these.
SEARCH_ROWS = 2000
SEARCH_TEXTS = 3000
LEAST_ROWS = 4
# With fewer distinct rows than this, how often each occurs is all that there is to go by.
LEAST_DISTINCT = 20
LEAST_PROSE_TERMS = 5


@dataclass(frozen=True)
class SearchSample:
    space: TableSpace | TextSpace
    evidence: Evidence
    notes: tuple[Message, ...] = ()
    related: bool = True


def choose_sample(frame: pd.DataFrame, texts: list[str], seed: int) -> SearchSample:
    """The other columns, unless they are noise and there is prose. `texts` names the frame's text columns."""
    others = frame.drop(columns=texts)
    lengths = {name: _usual_terms(frame[name]) for name in texts}
    longest = max(texts, key=lengths.__getitem__, default=None)
    if others.shape[1]:
        sample = table_sample(others, seed)
        if longest is None:
            return sample
        if sample.related or (lengths[longest] < LEAST_PROSE_TERMS and sample.space.columns):
            note = say("cluster.texts-left-out", names=texts)
            return replace(sample, notes=(*sample.notes, note))
    sample = text_sample(frame[longest], seed)
    notes = (say("cluster.by-text", name=longest),) if frame.shape[1] > 1 else ()
    return replace(sample, notes=notes)


def _usual_terms(texts: pd.Series) -> float:
    return float(np.median([len(terms_of(text)) for text in texts.dropna().head(200)] or [0]))


def table_sample(frame: pd.DataFrame, seed: int) -> SearchSample:
    cells = frame.notna().to_numpy().sum(axis=1)
    filled = np.flatnonzero(cells)
    if len(filled) < LEAST_ROWS:
        raise InputError("cluster.too-few-rows", rows=len(filled), least=LEAST_ROWS)
    # Rows that are half blank would mostly show how their blanks were filled in.
    full = np.flatnonzero(cells > cells.max() / 2)
    if len(full) >= max(LEAST_DISTINCT, len(filled) / 5):
        filled = full
    rows = frame.iloc[sample_rows(filled, SEARCH_ROWS, seed)]
    # A row that was entered three times is not three rows of evidence.
    if (copies := find_copies(rows)) is not None and copies.max() >= LEAST_DISTINCT:
        rows = rows[~pd.Index(copies).duplicated()]
    fitted = fit_table_space(rows, seed)
    notes = (say("cluster.unrelated", names=fitted.unrelated),) if fitted.unrelated else ()
    return SearchSample(fitted.space, TableEvidence(fitted.cloud, seed), notes, fitted.related)


def text_sample(column: pd.Series, seed: int) -> SearchSample:
    texts = column.dropna()
    if len(distinct := texts.drop_duplicates()) >= LEAST_DISTINCT:
        texts = distinct
    texts = texts.iloc[sample_rows(np.arange(len(texts)), SEARCH_TEXTS, seed)]
    weights, matrix = fit_terms(texts, most_terms=MOST_TERMS, keep=is_telling)
    matrix = matrix[matrix.getnnz(axis=1) > 0]
    if matrix.shape[0] < LEAST_ROWS:
        raise InputError("cluster.too-few-texts", name=column.name, texts=matrix.shape[0], least=LEAST_ROWS)
    evidence = TextEvidence(matrix, seed)
    return SearchSample(TextSpace(str(column.name), weights, evidence.term_places), evidence)
