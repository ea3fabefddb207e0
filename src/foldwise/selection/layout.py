"""Settles how the rows are split, and says why."""

from dataclasses import dataclass

import numpy as np

from foldwise.messages import InputError, Message, say
from foldwise.selection import nesting
from foldwise.selection.dataset import DEFAULT_FOLDS, Dataset
from foldwise.selection.nesting import Jury, Nest
from foldwise.selection.options import Scheme
from foldwise.selection.result import TEST, TRAINING, UNUSED, VALIDATION, Splitting
from foldwise.selection.splits import Splitter

HOLDOUT_FROM = 100_000
MOST_SINGLE_ROW_FOLDS = 200
LOO_STAND_IN_FOLDS = 10
LEAST_GROUPS = 3
MOST_FITS = 100_000
PICTURED_SPLITS, PICTURED_ROWS = 12, 240


@dataclass(frozen=True)
class Layout:
    nest: Nest
    scheme: Scheme
    description: Message
    notes: tuple[Message, ...]


def settle_scheme(data: Dataset, asked: Scheme | None) -> tuple[Scheme, list[Message]]:
    most = Splitter(None, 0, 0, data.units, data.times).most_folds(np.arange(len(data)))
    if most < LEAST_GROUPS:
        if data.roles.time is not None:
            raise InputError("select.cannot-split-time")
        if data.roles.group is None:
            raise InputError("select.cannot-split")
        raise InputError("select.few-groups", name=data.roles.group, groups=most, least=LEAST_GROUPS)
    if asked is None:
        if len(data) >= HOLDOUT_FROM and most >= 100:
            return Scheme("holdout"), [say("select.default-holdout", rows=HOLDOUT_FROM)]
        return Scheme("folds", min(DEFAULT_FOLDS, most)), []
    stand_in = Scheme("folds", min(LOO_STAND_IN_FOLDS, most))
    if asked.kind == "loo" and data.times is not None:
        return stand_in, [say("select.loo-in-time")]
    if asked.kind == "loo" and data.target.metric.name in ("roc_auc", "average_precision"):
        return stand_in, [say("select.loo-ranking", metric=data.target.metric.label)]
    if asked.folds > most:
        raise InputError("select.too-many-folds", folds=asked.folds, most=most)
    if asked.folds * asked.repeats * (nesting.INNER_FOLDS + 1) > MOST_FITS:
        raise InputError("select.too-many-fits", most=MOST_FITS)
    if asked.repeats > 1 and data.times is not None:
        return Scheme("folds", asked.folds), [say("select.repeats-in-time")]
    return asked, []


def lay_out(data: Dataset, scheme: Scheme, seed: int, *, all_exact: bool) -> Layout:
    """`all_exact`: every candidate has an exact shortcut for leave-one-out."""
    splitter = Splitter(data.y, data.target.n_classes, seed, data.units, data.times)
    nest, rows, notes = Nest(), np.arange(len(data)), list[Message]()
    if scheme.kind == "holdout":
        nest.outers = nesting.holdout(nest, splitter, rows, scheme.share)
        final, split = nest.outers[0].jury, say("select.split-holdout", share=scheme.share)
    elif scheme.kind == "loo":
        final, notes = _leave_one_out(nest, splitter, rows, all_exact)
        split = say("select.split-loo" if data.roles.group is None else "select.split-loo-groups")
    else:
        for repeat in range(scheme.repeats):
            nest.outers += nesting.folds(nest, splitter, rows, scheme.folds, repeat)
        final = _outer_jury(nest, rows)
        code = "select.split-repeated" if scheme.repeats > 1 else "select.split-folds"
        split = say(code, folds=len(nest.outers) // scheme.repeats, repeats=scheme.repeats)
    nest.choose_by(final, seed)
    return Layout(nest, scheme, _with_manner(split, data, scheme), tuple(notes))


def _outer_jury(nest: Nest, rows: np.ndarray) -> Jury:
    return Jury(rows, tuple(outer.part for outer in reversed(nest.outers)))


def _leave_one_out(
    nest: Nest, splitter: Splitter, rows: np.ndarray, exact: bool
) -> tuple[Jury, list[Message]]:
    count = splitter.most_folds(rows)
    if count > MOST_SINGLE_ROW_FOLDS:
        outer_folds = nesting.folds_choosing_one_by_one if exact else nesting.folds
        nest.outers = outer_folds(nest, splitter, rows, LOO_STAND_IN_FOLDS)
        code = "select.loo-many-exact" if exact else "select.loo-many"
        return nest.one_by_one(rows), [say(code, rows=MOST_SINGLE_ROW_FOLDS, folds=LOO_STAND_IN_FOLDS)]
    nest.outers = (nesting.folds_choosing_one_by_one if exact else nesting.folds)(nest, splitter, rows, count)
    if not splitter.n_classes:
        return _outer_jury(nest, rows), []
    nest.ranking_outers = nesting.folds(nest, splitter, rows, DEFAULT_FOLDS)
    return _outer_jury(nest, rows), [say("select.loo-ranking-aside", folds=DEFAULT_FOLDS)]


def _with_manner(split: Message, data: Dataset, scheme: Scheme) -> Message:
    if data.roles.time is not None:
        split = say("select.split-time", split=split, name=data.roles.time)
    if data.roles.group is not None:
        return say("select.split-group", split=split, name=data.roles.group)
    if data.roles.time is None and scheme.kind != "loo":
        return say("select.split-stratified", split=split)
    return split


def picture(layout: Layout, data: Dataset, sealed: np.ndarray | None, sealed_apart: bool) -> Splitting:
    """`sealed` are the test rows' positions; `sealed_apart` if those are in another table."""
    nest, scheme = layout.nest, layout.scheme
    extra = 0 if sealed is None else len(sealed)
    key = data.times if data.times is not None else data.units if data.roles.group is not None else None
    if key is not None or sealed is None or sealed_apart:
        order = np.arange(len(data)) if key is None else np.argsort(key, kind="stable")
        order = np.r_[order, len(data) + np.arange(extra)]
    else:
        order = np.argsort(np.r_[data.rows.positions, sealed], kind="stable")
    shown = order[np.linspace(0, len(order) - 1, min(len(order), PICTURED_ROWS)).round().astype(int)]
    roles = np.full((min(len(nest.outers), PICTURED_SPLITS), len(shown)), UNUSED, dtype=np.int8)
    for row, outer in zip(roles, nest.outers, strict=False):
        row[np.isin(shown, nest.fits[outer.part.fit].train)] = TRAINING
        row[np.isin(shown, nest.rows((outer.part,)))] = VALIDATION
        row[shown >= len(data)] = TEST
    kind = "forward" if data.times is not None and scheme.kind == "folds" else scheme.kind
    folds = len(nest.outers) // scheme.repeats
    return Splitting(
        kind, layout.description, folds, scheme.repeats, data.roles.group, data.roles.time, roles
    )
