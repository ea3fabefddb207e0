"""From a table and the options to the rows and columns that a study may use, and the rows it may not."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.messages import InputError, Message, say
from foldwise.metrics.target import Target, decide_target, find_class
from foldwise.selection.checks import Check, screen
from foldwise.selection.judge import Judge
from foldwise.selection.options import Options
from foldwise.selection.splits import Split, Splitter
from foldwise.selection.units import joined, lookalikes, stray_copies
from foldwise.table import Schema, Table

LEAST_ROWS = 10
DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Roles:
    """Which column does what."""

    target: str
    group: str | None
    time: str | None
    features: list[str]
    kept: list[str]  # Never taken for identifiers.

    @classmethod
    def of(cls, table: Table, options: Options) -> "Roles":
        target = table.column(options.target, "--target")
        group = None if options.group is None else table.column(options.group, "--group")
        time = None if options.time is None else table.column(options.time, "--time")
        dropped = [] if options.drop is None else table.names(options.drop, "--drop")
        for flag, name in [("--group", group), ("--time", time), *(("--drop", name) for name in dropped)]:
            if name == target:
                raise InputError("select.target-twice", name=target, flag=flag)
        if time is not None and table.schema[time].kind not in ("number", "date"):
            raise InputError("select.time-has-no-order", name=time)
        others = {target, group, *dropped}
        features = [name for name in table.frame.columns if name not in others]
        return cls(
            target, group, time, features, [*table.names(options.keep, "--keep"), *filter(None, [time])]
        )


@dataclass(frozen=True)
class Rows:
    """Rows that have a target. Classes in `y` are indices."""

    features: pd.DataFrame
    y: np.ndarray
    positions: np.ndarray  # In the table as read.
    groups: pd.Series | None
    times: pd.Series | None

    def take(self, rows: np.ndarray) -> "Rows":
        groups, times = (
            None if column is None else column.iloc[rows] for column in (self.groups, self.times)
        )
        return Rows(self.features.iloc[rows], self.y[rows], self.positions[rows], groups, times)


@dataclass(frozen=True)
class Dataset:
    """The training rows. The index of `features` gives each row's unit."""

    roles: Roles
    target: Target
    schema: Schema
    rows: Rows
    units: np.ndarray | None
    times: np.ndarray | None
    checks: tuple[Check, ...]
    notes: tuple[Message, ...]

    @property
    def features(self) -> pd.DataFrame:
        return self.rows.features

    @property
    def y(self) -> np.ndarray:
        return self.rows.y

    def __len__(self) -> int:
        return len(self.y)

    def judge(self, rows: np.ndarray, folds: np.ndarray | None = None) -> Judge:
        """For these rows, which may come more than once."""
        units = None if self.units is None else self.units[rows]
        if units is None and np.bincount(rows).max() > 1:
            units = rows
        return Judge(self.target, self.y[rows], folds, units)


def draw_test_rows(table: Table, roles: Roles, share: float, seed: int) -> Split:
    """Seals whole groups, the latest rows in time, or rows at random. The target plays no part."""
    frame = table.frame
    if len(frame) <= LEAST_ROWS:
        raise InputError("select.few-rows", rows=len(frame) - round(share * len(frame)), least=LEAST_ROWS)
    rows, times = np.arange(len(frame)), None
    if roles.time is not None:
        rows, times = np.flatnonzero(frame[roles.time].notna()), ranks(frame[roles.time])
    units = None if roles.group is None else ranks(frame[roles.group])
    if times is None and roles.features:
        units = joined(units, lookalikes(frame[roles.features]))
    split = Splitter(None, 0, seed, units, times).holdout(rows, share)
    timeless = np.setdiff1d(np.arange(len(frame)), rows)  # `prepare` counts them as it leaves them out.
    return Split(np.union1d(split.train, timeless), split.test)


def prepare(table: Table, roles: Roles, options: Options, available: np.ndarray | None = None) -> Dataset:
    """`available` are the rows that are not sealed."""
    frame = table.frame
    usable = np.ones(len(frame), dtype=bool) if available is None else np.isin(frame.index, available)
    missing_targets = int((usable & frame[roles.target].isna()).sum())
    usable &= frame[roles.target].notna().to_numpy()
    notes = []
    if roles.time is not None and (timeless := int((usable & frame[roles.time].isna()).sum())):
        usable &= frame[roles.time].notna().to_numpy()
        notes.append(say("select.no-time-stamp", rows=timeless, name=roles.time))
    if 0 < usable.sum() < LEAST_ROWS:
        raise InputError("select.few-rows", rows=int(usable.sum()), least=LEAST_ROWS)

    labels = _labels(table, roles.target, usable)
    target = decide_target(
        labels, roles.target, task=options.task, metric=options.metric, positive=options.positive
    )
    rows = _take(frame, roles, roles.features, usable, target.encode(labels))
    groups, times = (None if column is None else ranks(column) for column in (rows.groups, rows.times))
    constant = _constant_columns(rows.features)
    scheme = options.scheme()
    screening = screen(
        _without(rows.features, constant, roles),
        rows.y,
        target,
        groups=groups,
        times=times,
        missing_targets=missing_targets,
        folds=scheme.folds if scheme and scheme.kind == "folds" else DEFAULT_FOLDS,
        seed=options.seed,
        keep=roles.kept,
    )
    features = _without(rows.features, [*constant, *screening.identifiers], roles)
    notes += _column_notes(rows, roles, constant, features)
    rows, checks = replace(rows, features=features), screening.checks
    units = joined(groups, screening.copies) if times is None else groups
    if screening.copies is not None and (strays := stray_copies(screening.copies, units, times)).any():
        rows = rows.take(np.flatnonzero(~strays))
        units, times = (None if ids is None else ids[~strays] for ids in (units, times))
        told = say("select.copies-left-out", rows=int(strays.sum()))
        checks = tuple(replace(c, message=told) if c.code == "duplicate-rows" else c for c in checks)
        if len(rows.y) < LEAST_ROWS:
            raise InputError("select.few-rows", rows=len(rows.y), least=LEAST_ROWS)
    rows.features.index = pd.RangeIndex(len(rows.y)) if units is None else pd.Index(units)
    schema = table.schema.select(features.columns, target=roles.target)
    return Dataset(roles, target, schema, rows, units, times, checks, (*target.notes, *notes))


def sealed_rows(table: Table, data: Dataset, chosen: np.ndarray | None) -> tuple[Rows, list[Message]]:
    """The test rows that can be scored: `chosen` of the table's, or all of them."""
    frame, target = table.frame, data.target
    usable = np.ones(len(frame), dtype=bool) if chosen is None else np.isin(frame.index, chosen)
    notes = []
    if blank := int((usable & frame[target.name].isna()).sum()):
        usable &= frame[target.name].notna().to_numpy()
        notes.append(say("select.test-blank", rows=blank))
    labels = _labels(table, target.name, usable)
    if target.classes:
        unknown = [label for label in pd.unique(labels) if find_class(label, target.classes) is None]
        is_known = ~pd.Series(labels).isin(unknown).to_numpy()
        if unknown:
            spelled = [str(label) for label in unknown]
            notes.append(say("select.test-unknown-classes", rows=int((~is_known).sum()), labels=spelled))
        usable[usable], labels = is_known, labels[is_known]
    if not usable.any():
        raise InputError("select.test-empty", name=target.name)
    return _take(frame, data.roles, list(data.features.columns), usable, target.encode(labels)), notes


def ranks(column: pd.Series) -> np.ndarray:
    """Equal values get equal whole numbers, in the values' order. Missing is the last value."""
    return pd.factorize(column, sort=True, use_na_sentinel=False)[0]


def _labels(table: Table, name: str, usable: np.ndarray) -> np.ndarray:
    return table.labels(name)[usable[table.frame[name].notna().to_numpy()]]


def _take(frame: pd.DataFrame, roles: Roles, features: list[str], usable: np.ndarray, y: np.ndarray) -> Rows:
    def column(names: Any) -> Any:
        return frame[names] if usable.all() else frame[names][usable].reset_index(drop=True)

    groups, times = (None if name is None else column(name) for name in (roles.group, roles.time))
    return Rows(column(features), y, np.flatnonzero(usable), groups, times)


def _constant_columns(features: pd.DataFrame) -> list[str]:
    numbers = features.select_dtypes("number")
    is_flat = (numbers.count() == 0) | (numbers.min(skipna=False) == numbers.max(skipna=False))
    others = features.columns.difference(numbers.columns, sort=False)
    return [*numbers.columns[is_flat], *(name for name in others if features[name].nunique(dropna=False) < 2)]


def _without(features: pd.DataFrame, names: list[str], roles: Roles) -> pd.DataFrame:
    kept = features.drop(columns=names)
    if not kept.shape[1]:
        if names:
            raise InputError("select.no-usable-features", name=roles.target, columns=names)
        raise InputError("select.no-features", name=roles.target)
    return kept


def _column_notes(rows: Rows, roles: Roles, constant: list[str], features: pd.DataFrame) -> list[Message]:
    notes = []
    if constant:
        notes.append(say("select.constant-columns", columns=constant))
    if rows.groups is not None and (ungrouped := int(rows.groups.isna().sum())):
        notes.append(say("select.no-group", rows=ungrouped, name=roles.group))
    if roles.time in features.columns:
        notes.append(say("select.time-is-a-feature", name=roles.time))
    return notes
