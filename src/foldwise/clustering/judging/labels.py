"""The few labels that judge a clustering: from a column, or from a sample that was offered and filled in."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.clustering.sampling import random_stream
from foldwise.messages import InputError
from foldwise.table import Table, write_csv

ROW, LABEL = "row", "label"
OFFERED_ROWS = 100
MOST_OFFERED_COLUMNS = 50
MOST_LABELS = 300
# Spreadsheets round numbers when they save.
ROUNDING = 0.01
LEAST_MATCHING = 0.7


@dataclass(frozen=True)
class Labels:
    """`source` names the column or the file. `rows` are positions in the table."""

    source: str
    rows: np.ndarray
    values: np.ndarray


def labels_from_column(
    table: Table, name: str, source: str | None = None, rows: np.ndarray | None = None
) -> Labels:
    """`rows` gives each of this table's rows its position in the clustered table."""
    source, filled = source or name, np.flatnonzero(table.frame[name].notna())
    codes, distinct = pd.factorize(table.labels(name))
    if len(distinct) == 0:
        raise InputError("cluster.no-labels", name=source)
    if len(distinct) == 1:
        raise InputError("cluster.one-label", name=source, label=str(distinct[0]))
    if len(distinct) > MOST_LABELS:
        raise InputError("cluster.too-many-labels", name=source, values=len(distinct), most=MOST_LABELS)
    values = np.array([str(label) for label in distinct], dtype=object)[codes]
    return Labels(source, filled if rows is None else rows[filled], values)


def labels_from_file(filled: Table, table: Table) -> Labels:
    """Either the offered sample, in any order, or one label for each row of the table."""
    names = {name.casefold(): name for name in reversed(filled.schema.names)}
    added = [name for key, name in names.items() if key != ROW and name not in table.schema]
    label = names.get(LABEL) or (added[0] if len(added) == 1 else None)
    if label is None or (ROW not in names and len(filled.frame) != len(table.frame)):
        raise InputError("cluster.not-a-labels-file", name=filled.name)
    if ROW not in names:
        return labels_from_column(filled, label, filled.name)
    given = filled.frame[label].notna().to_numpy()
    numbers = pd.to_numeric(filled.frame[names[ROW]].astype(object), errors="coerce").to_numpy(float)
    wrong = given & ~((numbers >= 1) & (numbers <= len(table.frame)) & (numbers == np.rint(numbers)))
    if wrong.any():
        line = int(filled.row_numbers[wrong.argmax()])
        raise InputError("cluster.no-such-row", name=filled.name, line=line, rows=len(table.frame))
    rows = np.where(given, numbers - 1, 0).astype(np.int64)
    if (repeated := pd.Series(rows[given]).duplicated()).any():
        raise InputError("cluster.row-twice", name=filled.name, row=int(rows[given][repeated.argmax()]) + 1)
    labels = labels_from_column(filled, label, filled.name, rows)
    if _differ(filled.frame[given].drop(columns=[label, names[ROW]]), table.frame.iloc[labels.rows]):
        raise InputError("cluster.other-table", name=filled.name)
    return labels


def _differ(offered: pd.DataFrame, now: pd.DataFrame) -> bool:
    """Whether most of the cells that the sample repeats no longer match, as after the table was sorted."""
    matches = []
    for name in offered.columns.intersection(now.columns):
        then, cells = offered[name].to_numpy(), now[name].to_numpy()
        known = pd.notna(then) & pd.notna(cells)
        if then.dtype.kind == cells.dtype.kind == "f" and known.any():
            matches.append(np.isclose(then[known], cells[known], rtol=ROUNDING).mean())
        elif then.dtype.kind == cells.dtype.kind == "O" and known.any():
            # The sample has an apostrophe before a text that a spreadsheet would take for a formula.
            pairs = zip(then[known], cells[known], strict=True)
            matches.append(np.mean([saved.lstrip("'") == cell.lstrip("'") for saved, cell in pairs]))
    return bool(matches and np.mean(np.array(matches) < LEAST_MATCHING) > 0.5)


def rows_to_label(frame: pd.DataFrame, labelled: Labels | None, seed: int) -> bytes:
    """Random rows in random order, so that any first few are a fair sample. Their groups are not shown."""
    unlabelled = np.ones(len(frame), dtype=bool)
    if labelled is not None and len(labelled.rows) < len(frame):
        unlabelled[labelled.rows] = False
    rows = random_stream("offer", seed).permutation(np.flatnonzero(unlabelled))[:OFFERED_ROWS]
    form = frame.iloc[rows, :MOST_OFFERED_COLUMNS]
    form = form.rename(columns=lambda name: f"{name} (table)" if name.casefold() in (ROW, LABEL) else name)
    form = pd.concat([pd.DataFrame({ROW: rows + 1, LABEL: np.nan}, index=form.index), form], axis=1)
    file = io.BytesIO()
    write_csv(form, file)
    # Excel takes a CSV file for UTF-8 only if it begins with this mark.
    return file.getvalue() if file.getvalue().isascii() else b"\xef\xbb\xbf" + file.getvalue()
