"""Turns what the user asked for into columns and a range of k, or says what is wrong with it."""

import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.checks import find_identifiers
from foldwise.clustering.judging.labels import Labels, labels_from_column, labels_from_file
from foldwise.clustering.judging.task import TaskTarget, read_task_target
from foldwise.messages import InputError, Message, say
from foldwise.table import ColumnType, Data, Schema, Table, conform, read

MOST_K = 100
MOST_KS = 50
MOST_SEED = 2**32 - 1
IDENTIFIER_ROWS = 50_000
_EMPTY_ROWS = "table.empty-rows"
_K = re.compile(r"\s*(\d{1,9})\s*(?:[-–~:]\s*(\d{1,9})\s*)?")


@dataclass(frozen=True)
class Inputs:
    """`features` may shape the groups. `visible` is the table without the labels and the task's target."""

    name: str
    features: pd.DataFrame
    schema: Schema
    visible: pd.DataFrame
    row_numbers: np.ndarray
    identifiers: tuple[str, ...]
    ks: range | None
    labels: Labels | None
    task_target: TaskTarget | None
    seed: int
    notes: tuple[Message, ...]


def read_with_empty_rows(source: Data, **reading: Any) -> Table:
    """A file's empty rows keep their places, as at `predict`, so that clusters.csv lines up with it."""
    table = read(source, **reading)
    codes = {note.code for note in table.notes}
    # Read as new rows, a repeat of the header would become a row of values.
    if _EMPTY_ROWS not in codes or "table.repeated-header" in codes:
        return table
    whole = conform(source, table.schema, **reading)
    notes = [note for note in table.notes if note.code != _EMPTY_ROWS]
    notes += [note for note in whole.notes if note.code.startswith(_EMPTY_ROWS)]
    return replace(whole, notes=tuple(notes), held_as_text=table.held_as_text)


def parse_k(k: object) -> range | None:
    """From 4, "4", "2-8", (2, 8) or range(2, 9)."""
    if k is None:
        return None
    spelled = str(k)
    if isinstance(k, Sequence) and len(k) > 0 and isinstance(k[0], numbers.Integral):
        is_run = isinstance(k, range) and k.step == 1
        if is_run or len(k) <= 2 or list(k) == list(range(int(k[0]), int(k[0]) + len(k))):
            spelled = f"{k[0]}-{k[-1]}"
    match = _K.fullmatch(spelled)
    ks = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not ks or ks[0] < 1:
        raise InputError("cluster.bad-k", k=str(k))
    return ks


def check_seed(seed: object) -> None:
    if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) <= MOST_SEED:
        raise InputError("cluster.bad-seed", most=MOST_SEED)


def gather_inputs(
    table: Table,
    *,
    text: object,
    ks: range | None,
    labels: object,
    filled_in: Table | None,
    task_target: object,
    drop: object,
    seed: int,
) -> Inputs:
    text = None if text is None else table.column(text, "--text")
    labels = None if labels is None else table.column(labels, "--labels")
    target = None if task_target is None else table.column(task_target, "--task-target")
    hidden = {labels, target}
    left_out = hidden | set(table.names(drop, "--drop"))
    if text is not None and text in left_out:
        raise InputError("cluster.text-has-another-role", name=text)
    rows = len(table.frame)
    if ks and ks[0] > rows:
        raise InputError("cluster.fewer-rows-than-k", rows=rows, k=ks[0])
    ks = ks and range(ks[0], min(ks[-1], rows) + 1)
    if ks and (ks[-1] > MOST_K or len(ks) > MOST_KS):
        raise InputError("cluster.k-too-large", most=MOST_K, values=MOST_KS)
    names = [name for name in table.schema.names if name not in left_out]
    unsettled = [name for name in names if name != text and not table.schema[name].kind_is_given]
    identifiers = find_identifiers(table.frame[unsettled].head(IDENTIFIER_ROWS))
    if labels is not None:
        table = table.with_classes(labels)
    used = hidden | ({text} if text else set(names))
    notes = table.ignoring([name for name in table.schema.names if name not in used]).notes
    if text is not None:
        features, schema = _text_alone(table, text)
    else:
        names = [name for name in names if name not in identifiers]
        if not names:
            raise InputError("cluster.no-columns")
        features, schema = table.frame[names], table.schema.select(names)
        notes += (say("cluster.identifiers", names=identifiers),) if identifiers else ()
    given = None
    if filled_in:
        given = labels_from_file(filled_in, table)
        # A word among labels that are numbers is read as blank.
        notes += tuple(note for note in filled_in.notes if note.code == "table.stray")
    return Inputs(
        name=table.name,
        features=features,
        schema=schema,
        visible=table.frame[[name for name in table.schema.names if name not in hidden]],
        identifiers=identifiers,
        ks=ks,
        row_numbers=table.row_numbers,
        labels=given if labels is None else labels_from_column(table, labels),
        task_target=None if target is None else read_task_target(table, target, seed),
        seed=seed,
        notes=notes,
    )


def _text_alone(table: Table, name: str) -> tuple[pd.DataFrame, Schema]:
    """Short or repeated texts were read as a category; new rows must be read as texts all the same."""
    column = table.frame[name]
    if column.isna().all():
        raise InputError("cluster.empty-texts", name=name)
    if table.schema[name].kind not in ("text", "category"):
        raise InputError("cluster.not-text", name=name)
    texts = ColumnType(name, "text", given_missing=table.schema[name].given_missing)
    return column.astype(object).to_frame(), table.schema.select([name]).with_column(texts)
