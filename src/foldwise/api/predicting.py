"""What `foldwise predict` writes, a chunk of rows at a time."""

import numbers
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from foldwise.api.results.selection import Selection, model_of
from foldwise.messages import InputError
from foldwise.program.batches import batches
from foldwise.table import Data, Table, conform_chunks

BETWEEN_LABELS = "|"
DOUBLES_A_WRITTEN_CELL = 8  # About 20 characters, which writing copies twice.


def predicted_chunks(
    result: Any,
    data: Data,
    *,
    copy: Any = None,
    threshold: float | None = None,
    interval: float | None = None,
    explain: int | None = None,
    **reading: Any,
) -> Iterator[Table]:
    """Each chunk's `frame` holds its predictions. The last one has the notes on all the rows.

    `result` comes from `select`, `cluster` or `load`. The keywords are the command's flags.
    """
    extras = {"threshold": threshold, "interval": interval, "explain": explain}
    extras = {name: value for name, value in extras.items() if value is not None}
    if extras and not isinstance(result, Selection):
        raise InputError("predict.not-for-clusters", flag=f"--{next(iter(extras))}")
    if explain is not None and not (isinstance(explain, numbers.Integral) and explain > 0):
        raise InputError("predict.bad-explain", value=str(explain))
    width = (
        DOUBLES_A_WRITTEN_CELL * (1 + len(model_of(result).classes)) if isinstance(result, Selection) else 1
    )
    for chunk in _in_batches(conform_chunks(data, result.schema, copy=copy, **reading), width):
        predictions = result.prediction_frame(chunk.frame, **extras)
        if chunk.copied is not None:
            renamed = chunk.copied.rename(columns=_apart_from(predictions.columns, chunk.copied.columns))
            predictions = pd.concat([renamed, predictions], axis=1)
        yield replace(chunk, frame=predictions)


def _in_batches(chunks: Iterator[Table], width: int) -> Iterator[Table]:
    """A chunk's size goes by the columns that were read, and far more may be written."""
    for chunk in chunks:
        for batch in batches(len(chunk.frame), width):
            yield replace(
                chunk,
                frame=chunk.frame.iloc[batch].reset_index(drop=True),
                row_numbers=chunk.row_numbers[batch],
                copied=None if chunk.copied is None else chunk.copied.iloc[batch].reset_index(drop=True),
                notes=chunk.notes if batch.stop >= len(chunk.frame) else (),
            )


def for_csv(predictions: pd.DataFrame) -> pd.DataFrame:
    """With each set of labels in one cell."""
    if "set" not in predictions or not isinstance(predictions["set"].iloc[0], tuple):
        return predictions
    return predictions.assign(set=[BETWEEN_LABELS.join(map(str, labels)) for labels in predictions["set"]])


def _apart_from(written: pd.Index, copied: pd.Index) -> dict[str, str]:
    """A copied column gives way to one of the same name that `predict` writes."""
    renamed = {}
    for name in copied.intersection(written):
        renamed[name] = name
        while renamed[name] in written or renamed[name] in copied:
            renamed[name] = f"input_{renamed[name]}"
    return renamed
