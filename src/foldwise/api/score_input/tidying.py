"""Readies the table: percentages, classes as they were written, and the rows that can be scored."""

from dataclasses import replace

import numpy as np

from foldwise.api.score_input.columns import Columns
from foldwise.api.score_input.probabilities import (
    are_chances,
    has_fractions,
    proba_columns,
)
from foldwise.messages import InputError, Message, say
from foldwise.metrics.default_task import default_task, holds_classes
from foldwise.metrics.weights import read_weights
from foldwise.table import Table


def percentages_as_shares(table: Table, columns: Columns) -> Table:
    """A probability written as 90% has been read as 90."""
    names = {*columns.proba, *proba_columns(table)}
    frame = table.frame.copy(deep=False)
    for name in names:
        if table.schema[name].unit == "%":
            frame[name] = frame[name] / 100
    return replace(table, frame=frame)


def with_classes(table: Table, columns: Columns, task: str | None) -> Table:
    """Where the truth is classes, they and the predicted ones are taken as they were written."""
    truth = table.labels(columns.truth)
    if not holds_classes(truth, task):
        return table
    given = {name: table.labels(name) for name in columns.pred if name not in columns.proba}
    if task is None and fractional_column(truth, given):
        return table
    table = table.with_classes(columns.truth)
    if table.schema[columns.truth].kind != "category":
        return table
    for name, values in given.items():
        if name != columns.truth and not are_chances(values, truth, task):
            table = table.with_classes(name)
    return table


def without_idle_doubts(table: Table, columns: Columns) -> Table:
    used = {
        columns.truth,
        *columns.pred,
        *columns.proba,
        columns.time,
        columns.weight,
        *proba_columns(table),
    }
    return table.ignoring([name for name in table.schema.names if name not in used])


def usable_rows(table: Table, columns: Columns) -> tuple[Table, list[Message]]:
    """The rows that every model can be scored on, in time order if there is one, and what was left out."""
    frame, warnings = table.frame, []
    for name in dict.fromkeys([columns.truth, *columns.pred, *columns.proba, *filter(None, [columns.time])]):
        blank = frame[name].isna()
        if blank.all():
            raise InputError("score.empty-column", name=name)
        if blank.any():
            warnings.append(say("score.left-out", rows=int(blank.sum()), name=name))
            frame = frame[~blank]
    if columns.weight is not None:
        weights = read_weights(table.by_row_number(columns.weight).iloc[frame.index], columns.weight)
        if not weights.all():
            warnings.append(say("weights.zero-left-out", rows=int((weights == 0).sum()), name=columns.weight))
            frame = frame[weights > 0]
    if columns.time is not None:
        if table.schema[columns.time].kind not in ("number", "date"):
            raise InputError("score.not-a-time", name=columns.time)
        frame = frame.sort_values(columns.time, kind="stable")
    return replace(table, frame=frame), warnings


def fractional_column(truth: np.ndarray, labels: dict[str, np.ndarray]) -> str | None:
    """A column that predicts 3.7 for a truth of a few whole numbers: that is regression."""
    if truth.dtype.kind != "i" or default_task(truth, "")[0] == "regression":
        return None
    return next((name for name, values in labels.items() if has_fractions(values)), None)
