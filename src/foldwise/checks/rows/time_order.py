"""Rows in time order, where a shuffled split lets a model learn from the future."""

from itertools import pairwise

import numpy as np
import pandas as pd

from foldwise.checks import names, probe
from foldwise.checks.cells import as_numbers, is_date, stretches
from foldwise.checks.check import Check, passed, skipped, warned
from foldwise.checks.probe import Effect, Rows
from foldwise.messages import say
from foldwise.messages.shell import quote

CODE = "time-order"
LEAST_MOMENTS = 5  # 3 adds 2 warnings; 10 loses 3.
MOST_MISSING = 0.2
MOST_PROBED = 2
STRETCHES = 15
# Where the forward splits are cut. On average they train on as many rows as the shuffled ones.
CUTS = (1 / 2, 2 / 3, 5 / 6)
LEAST_AUTOCORRELATION = 0.65  # 0.4 adds 16 warnings; 0.8 loses 6.
MOST_TURNS_IF_SORTED = 0.15  # 0 adds 24 warnings on tables that are sorted by their target; 0.3 loses 2.


def check_time_order(rows: Rows, is_ordered: bool, has_groups: bool) -> Check:
    if is_ordered:
        return passed(CODE, say("checks.time-kept"))
    if len(rows) < probe.LEAST_ROWS:
        return skipped(CODE, say("checks.too-few-to-tell", least=probe.LEAST_ROWS))
    clocks = [name for name in _named_for_time(rows.features) if _is_clock(name, rows.features[name])]
    clocks.sort(key=lambda name: (not _is_sorted(rows.features[name]), -rows.features[name].nunique()))
    outcome = passed(CODE, say("checks.no-time"))
    for name in clocks[:MOST_PROBED]:
        effect = _measure(rows, as_numbers(rows.features[name]))
        if effect and effect.matters:
            return warned(
                CODE, "flatters", say("checks.time", column=name, typed=quote(name), **effect.shown()), [name]
            )
        if effect and name == clocks[0]:
            outcome = passed(CODE, say("checks.harmless-time", column=name, **effect.shown()))
    if not clocks and not has_groups and (likeness := _likeness_of_neighbours(rows)):
        return warned(CODE, "flatters", say("checks.row-order", correlation=likeness))
    return outcome


def _is_sorted(column: pd.Series) -> bool:
    return bool(column.dropna().is_monotonic_increasing or column.dropna().is_monotonic_decreasing)


def is_roughly_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(min(np.mean(steps > 0), np.mean(steps < 0)) < MOST_TURNS_IF_SORTED)


def _named_for_time(features: pd.DataFrame) -> list[str]:
    return [
        name
        for name, dtype in zip(features.columns, features.dtypes, strict=True)
        if dtype.kind == "M" or (dtype.kind in "fiu" and names.CALENDAR.within(name))
    ]


def _is_clock(name: str, column: pd.Series) -> bool:
    if column.isna().mean() > MOST_MISSING or column.nunique() < LEAST_MOMENTS:
        return False
    # A "year built" is a feature, and a number called "time" is as often a duration.
    return is_date(column) or names.MOMENT.is_all_of(name) or _is_sorted(column)


def _measure(rows: Rows, times: np.ndarray) -> Effect | None:
    shuffled = rows.rng().permutation(np.flatnonzero(~np.isnan(times)))  # Ties are in no other order.
    order = shuffled[np.argsort(times[shuffled], kind="stable")]
    sample = order[stretches(len(order), probe.PROBE_ROWS, STRETCHES)]
    rows, times = rows.take(sample), times[sample]
    starts = np.unique(times.searchsorted([times[int(cut * len(times))] for cut in CUTS]))
    bounds = [*starts[starts >= len(times) / 4], len(times)]
    splits = [(np.arange(start), np.arange(start, end)) for start, end in pairwise(bounds)]
    if not splits:
        return None
    return probe.compare(rows, probe.predict(rows), probe.predict(rows, splits))


def _likeness_of_neighbours(rows: Rows) -> float | None:
    """The correlation of successive rows' errors, if it is high though the rows are not sorted by target."""
    if rows.n_classes:
        return None
    rows = rows.take(stretches(len(rows), probe.PROBE_ROWS, STRETCHES))
    if is_roughly_sorted(rows.truth) or _autocorrelation(rows.outputs()[:, 0]) < LEAST_AUTOCORRELATION:
        return None
    blocks = np.arange(len(rows)) * STRETCHES // len(rows)
    errors = rows.outputs() - probe.predict(rows, probe.folds_of(blocks, rows.rng()))
    likeness = _autocorrelation(errors[:, 0])
    return likeness if likeness >= LEAST_AUTOCORRELATION else None


def _autocorrelation(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred or 1.0))
