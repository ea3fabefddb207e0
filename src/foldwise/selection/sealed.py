"""The `--test` rows: set aside before anything is learned, and scored once the model is settled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise import metrics
from foldwise.messages import InputError, Message, say
from foldwise.selection.checks import check_reuse, check_test
from foldwise.selection.dataset import Dataset, Roles, Rows, draw_test_rows, prepare, ranks, sealed_rows
from foldwise.selection.delivery import score_rows
from foldwise.selection.options import Options
from foldwise.selection.result import SealedScore
from foldwise.selection.study import Study
from foldwise.table import Data, Schema, Table, conform, read


@dataclass(frozen=True)
class Sealed:
    rows: Rows
    whole: pd.DataFrame  # With every column, so that the ledger knows the rows whichever are used.
    notes: tuple[Message, ...]


def set_aside(table: Table, options: Options, reading: dict[str, Any]) -> tuple[Dataset, Sealed | None]:
    """`reading` holds the flags that the table was read with."""
    roles, share = Roles.of(table, options), options.test_share()
    if options.test is None:
        return prepare(table, roles, options), None
    if share is not None:
        split = draw_test_rows(table, roles, share, options.seed)
        data = prepare(table, roles, options, split.train)
        rows, notes = sealed_rows(table, data, split.test)
        whole = table.frame.iloc[split.test]
    else:
        data = prepare(table, roles, options)
        names = dict.fromkeys([*data.features.columns, roles.target, roles.group, roles.time])
        schema = table.schema.select(name for name in names if name is not None)
        other, whole = _read_test_table(options.test, schema, reading)
        rows, notes = sealed_rows(other, data, None)
        notes = [*(say("select.in-test-table", note=note) for note in other.notes), *notes]
    return data, Sealed(rows, whole, (say("select.sealed", rows=len(rows.y)), *notes))


def _read_test_table(source: Data, schema: Schema, reading: dict[str, Any]) -> tuple[Table, pd.DataFrame]:
    """The schema's columns, and all columns. The training table's sheet is read if there is one so named."""
    try:
        table = conform(source, schema, **reading)
    except InputError as error:
        if error.message.code != "table.no-sheet":
            raise
        return _read_test_table(source, schema, reading | {"sheet": None})
    # Without the schema to go by, another sheet might be taken for the likeliest.
    sheet = next(
        (note.values["sheet"] for note in table.notes if note.code == "table.sheet"), reading["sheet"]
    )
    notes = tuple(note for note in table.notes if note.code != "table.no-sheets")
    return replace(table, notes=notes), read(source, **reading | {"sheet": sheet}).frame


def with_test(study: Study, data: Dataset, sealed: Sealed | None, uses: int | None, seed: int) -> Study:
    """Adds the test rows' score and checks; without such rows, the checks are listed as skipped."""
    if sealed is None:
        checks = (*check_test(data.features, None, data.y, None), check_reuse(None))
        return replace(study, result=replace(study.result, checks=study.result.checks + checks))
    rows = sealed.rows
    groups = test_groups = None
    if data.rows.groups is not None and rows.groups is not None:
        both = ranks(pd.concat([data.rows.groups.astype(str), rows.groups.astype(str)]))
        groups, test_groups = np.split(both, [len(data)])
    columns = [name for name in data.features.columns if name != data.roles.time] or [
        data.roles.time
    ]  # Time always shifts.
    compared = data.features[columns].reset_index(drop=True), rows.features[columns], data.y, rows.y
    checks = (*check_test(*compared, groups=groups, test_groups=test_groups, seed=seed), check_reuse(uses))

    order = np.arange(len(rows.y)) if rows.times is None else np.argsort(ranks(rows.times), kind="stable")
    predictions = replace(
        score_rows(data, study.model, rows.take(order)),
        units=None if test_groups is None else test_groups[order],
        ordered=rows.times is not None,
    )
    score = SealedScore(metrics.estimate(data.target.metric, predictions), len(rows.y), uses)
    result = study.result
    return replace(
        study,
        result=replace(result, test=score, checks=result.checks + checks, notes=result.notes + sealed.notes),
    )
