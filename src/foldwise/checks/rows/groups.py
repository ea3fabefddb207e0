"""Rows that come in groups, such as visits of one patient, which a shuffled split lets a model recognise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.checks import names, probe
from foldwise.checks.cells import (
    as_codes,
    as_numbers,
    first_of_each,
    is_date,
    is_number,
    is_whole,
    stretches,
    without_fractions,
)
from foldwise.checks.check import Check, Gravity, passed, skipped, warned
from foldwise.checks.probe import Effect, Rows
from foldwise.checks.rows.copies import equal_rows
from foldwise.checks.rows.unnamed_groups import find_unnamed_groups
from foldwise.messages import say
from foldwise.messages.shell import quote

CODE = "repeated-groups"
LEAST_NAMED_GROUPS = 5  # 10 loses 2 warnings.
LEAST_GROUPS = 15  # 8 takes kinds, such as the world's regions, for groups in 2 tables; 30 loses 2 warnings.
# A category with so many levels names things, not kinds of things. Half this adds no warning; without it, one
# goes.
MANY_GROUPS = 100
LEAST_MEAN_SIZE = 1.5  # 3 loses one warning.
LARGEST_GROUP_SHARE = 0.35
LEAST_EXPLAINED = 0.08  # 0 adds one warning; twice this loses none.
# The means of arbitrary labels jump from one number to the next (1); those of a quantity glide (0).
LEAST_ROUGHNESS = 0.5  # Without it one more table warns; 1 loses 5 warnings.
NUMBERED_LABEL = r"\D{0,12}\d+"  # Such as the zip codes of modeldata::Sacramento, z95838.
STANDARD_ERRORS_IF_NAMED = 1.5  # The probe's usual 2.5 loses 2 warnings.
MOST_PROBED = 2
ROWS_A_GROUP = 25
MOST_SEARCHED_ROWS, SEARCHED_STRETCHES = 20_000, 4
MOSTLY = 0.9


@dataclass(frozen=True)
class _Suspect:
    name: str
    codes: np.ndarray
    explained: float  # The share of the target's variance that lies between the groups.
    is_named: bool
    is_label: bool  # Otherwise it may be a real feature, and only what other columns give away counts.


def check_named_groups(rows: Rows, is_grouped: bool) -> Check:
    if is_grouped:
        return passed(CODE, say("checks.groups-kept"))
    if len(rows) < probe.LEAST_ROWS:
        return skipped(CODE, say("checks.too-few-to-tell", least=probe.LEAST_ROWS))
    outputs = rows.outputs()
    labels = without_fractions(rows.features)
    suspects = filter(None, (_suspect(name, column, outputs) for name, column in labels.items()))
    outcome = passed(CODE, say("checks.no-groups"))
    for suspect in sorted(suspects, key=lambda one: (-one.is_named, -one.explained))[:MOST_PROBED]:
        effect = _measure(rows, suspect)
        evidence = {"column": suspect.name, "groups": int(suspect.codes.max()) + 1, **effect.shown()}
        if effect.matters:
            return warned(
                CODE, "flatters", say("checks.groups", typed=quote(suspect.name), **evidence), [suspect.name]
            )
        if suspect.is_named:
            outcome = passed(CODE, say("checks.harmless-groups", **evidence))
    return outcome


def check_unnamed_groups(rows: Rows, near_copies: np.ndarray | None) -> tuple[Check, np.ndarray] | None:
    """A warning and each row's group, or None. Sets of `near_copies` are kept together already."""
    if len(rows) < probe.LEAST_ROWS:
        return None
    sample = stretches(len(rows), MOST_SEARCHED_ROWS, SEARCHED_STRETCHES)
    searched = rows.take(sample)
    found = find_unnamed_groups(searched.features, rows.rng())
    if found is None:
        return None
    effect = _gain_by_recognising(searched, found.codes, probe.STANDARD_ERRORS)
    if not effect.matters:
        return None
    groups = equal_rows(rows.features[list(found.defining)])
    evidence = {"groups": int(groups.max()) + 1, "columns": found.constant, **effect.shown()}
    gravity: Gravity
    if (
        near_copies is not None
        and np.mean(near_copies == near_copies[first_of_each(groups)][groups]) >= MOSTLY
    ):
        gravity, advice = "notice", say("checks.unnamed-groups-kept")
    else:
        gravity, advice = (
            "flatters",
            say(
                "checks.unnamed-groups-parted", columns=found.defining, typed=quote(",".join(found.defining))
            ),
        )
    message = say("checks.unnamed-groups", advice=advice, **evidence)
    return warned(CODE, gravity, message, found.constant), groups


def _suspect(name: str, column: pd.Series, outputs: np.ndarray) -> _Suspect | None:
    is_named = names.is_label(name)
    if is_date(column) or (is_number(column) and not is_whole(as_numbers(column))):
        return None
    if not is_named and is_number(column) and names.QUANTITY.within(name):
        return None
    codes = pd.factorize(column, sort=is_number(column), use_na_sentinel=False)[0]
    sizes = np.bincount(codes)
    if not (LEAST_NAMED_GROUPS if is_named else LEAST_GROUPS) <= len(sizes) <= len(codes) / LEAST_MEAN_SIZE:
        return None
    if sizes.max() > LARGEST_GROUP_SHARE * len(codes):
        return None
    explained, roughness = _between_groups(codes, sizes, outputs)
    if is_named:
        return _Suspect(name, codes, explained, True, True)
    if explained < LEAST_EXPLAINED or (is_number(column) and roughness < LEAST_ROUGHNESS):
        return None
    if is_number(column):
        return _Suspect(name, codes, explained, False, True) if _are_serial(column, codes, sizes) else None
    are_numbered = column.dropna().head(1000).astype(str).str.fullmatch(NUMBERED_LABEL).all()
    return _Suspect(name, codes, explained, False, bool(are_numbered) or len(sizes) >= MANY_GROUPS)


def _between_groups(codes: np.ndarray, sizes: np.ndarray, outputs: np.ndarray) -> tuple[float, float]:
    """The share of variance between the groups, and the roughness of their means; both net of chance."""
    centred = outputs - outputs.mean(axis=0)
    means = np.column_stack([np.bincount(codes, output) for output in centred.T]) / sizes[:, None]
    total = centred.var(axis=0, ddof=1).sum()
    within = np.square(centred - means[codes]).sum() / (len(codes) - len(sizes))
    if within >= total:
        return 0.0, 0.0
    noise = 1 / sizes[1:] + 1 / sizes[:-1]
    jumps = np.average(np.square(np.diff(means, axis=0)).sum(axis=1) - within * noise, weights=1 / noise)
    return float(1 - within / total), float(jumps / (2 * (total - within)))


def _are_serial(column: pd.Series, codes: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether numbers look handed out: each one's rows lie together, or all are about as common."""
    lie_together = np.count_nonzero(np.diff(codes)) < 1.2 * len(sizes)
    are_dense = column.max() - column.min() < 1.5 * len(sizes)
    return bool(lie_together or (are_dense and sizes.std() < 0.2 * sizes.mean() + np.sqrt(sizes.mean())))


def _measure(rows: Rows, suspect: _Suspect) -> Effect:
    rows = rows.without([suspect.name])
    if suspect.is_named:
        return _gain_by_recognising(rows, suspect.codes, STANDARD_ERRORS_IF_NAMED)
    if suspect.is_label:
        rows.features[suspect.name] = rows.rng().permutation(suspect.codes.max() + 1)[suspect.codes]
    return _compare_splits(rows, suspect.codes)


def _compare_splits(rows: Rows, groups: np.ndarray) -> Effect:
    sample = _whole_groups(groups, rows.rng())
    rows, groups = rows.take(sample), as_codes(groups[sample])
    by_group = probe.predict(rows, probe.folds_of(groups, rows.rng()))
    return probe.compare(rows, probe.predict(rows), by_group, groups)


def _gain_by_recognising(rows: Rows, groups: np.ndarray, standard_errors: float) -> Effect:
    """The probe's few small trees seldom learn a small group, as a real model does.

    So they are told: each prediction is corrected by the errors on the other rows of its group.
    """
    sample = _whole_groups(groups, rows.rng())
    rows, groups = rows.take(sample), as_codes(groups[sample])
    by_group = probe.predict(rows, probe.folds_of(groups, rows.rng()))
    errors = rows.outputs() - by_group
    of_others = pd.DataFrame(errors).groupby(groups).transform("sum").to_numpy() - errors
    # Counting the row itself as no error shrinks the correction of a small group.
    recognising = by_group + of_others / np.bincount(groups)[groups, None]
    return probe.compare(rows, recognising, by_group, groups, standard_errors)


def _whole_groups(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A sample in which a row still has others of its group."""
    count = codes.max() + 1
    shuffled = rng.permutation(len(codes))
    place = pd.Series(shuffled).groupby(codes[shuffled]).cumcount().to_numpy()
    kept = shuffled[place < max(ROWS_A_GROUP, probe.PROBE_ROWS // count)]
    return kept[np.argsort(rng.permutation(count)[codes[kept]], kind="stable")[: probe.PROBE_ROWS]]
