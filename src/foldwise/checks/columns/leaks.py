"""Columns that give the target away."""

import numpy as np
import pandas as pd

from foldwise.checks import probe
from foldwise.checks.cells import as_codes, as_numbers, first_of_each, is_number, some_rows
from foldwise.checks.check import Check, passed, skipped, warned
from foldwise.checks.columns.formulas import find_formula
from foldwise.checks.names import MOMENT
from foldwise.checks.probe import Rows
from foldwise.checks.rows.time_order import is_roughly_sorted
from foldwise.messages import Message, say
from foldwise.messages.shell import quote

CODE = "target-leak"
LEAST_ROWS = 20
MOST_ROWS = 3000
MOST_CELLS = 2_000_000
LEAST_SAMPLE = 300
# How unlike the targets of rows that are neighbours in a column may be, as a share of that of any two rows.
# In a small table a strong, honest measurement can come near 0.1.
MOST_UNLIKE_CLASSES = 0.05  # Half this changes no table; 0.11 takes the petals of iris for leaks.
MOST_UNLIKE_CLASSES_IF_SURE = 0.11  # It finds one more column, a runner's bib number that gives the race.
UNLIKE_PAIRS_TO_BE_SURE = 200
MOST_UNLIKE_NUMBERS = 0.01  # Half this loses the warning on 3 tables; twice adds it on 5.
MOST_UNLIKE_IF_EXACT = 0.0005
LEAST_SKILL = 0.05  # Of the other columns, as R².
FALSE_ALARMS = 0.001  # The chance that some column singles out a few rare rows by luck.
MOST_BANDS = 20  # From 10 to 40, no table changes.
LEAST_ROWS_A_BAND = 10  # Twice this misses bands in 3 tables; half finds no more.
# Between two bands, over a band's width. Cutting a scale leaves none; a large effect does. Half this misses
# bands in 3 tables; twice adds a column to 2 warnings.
WIDEST_GAP = 0.2


def check_leaks(rows: Rows, groups: np.ndarray | None, numbers: np.ndarray | None) -> Check:
    """`numbers` is the target as numbers, where it has them, though it may be studied as classes."""
    if len(rows) < LEAST_ROWS:
        return skipped(CODE, say("checks.too-few-to-tell", least=LEAST_ROWS))
    sample = _sample(rows)
    examined = rows.take(sample)
    # The year is always known in advance.
    alone = [name for name in _leaking_alone(examined) if not MOMENT.is_all_of(name)]
    alone = [name for name in alone if not _only_shares_a_trend(rows, name)]
    if groups is not None:
        alone = [name for name in alone if not _only_marks_groups(rows, name, groups)]
    together = (
        [] if numbers is None else _leaking_together(examined.features.drop(columns=alone), numbers[sample])
    )
    if all(MOMENT.is_all_of(name) for name in together):
        together = []
    findings: list[Message] = []
    if alone:
        findings.append(say("checks.leak-alone", columns=alone))
    if together:
        findings.append(say("checks.leak-together", columns=together))
    if not findings:
        return passed(CODE, say("checks.no-leak"))
    if alone and rows.features.shape[1] == 1:  # It was chosen as the predictor, and cannot be dropped.
        return warned(CODE, "look", say("checks.leak-only", columns=alone), alone)
    leaking, examined = alone + together, examined.take(np.arange(min(len(examined), probe.PROBE_ROWS)))
    effect = probe.compare(examined, probe.predict(examined), probe.predict(examined.without(leaking)))
    typed = quote(",".join(leaking))
    # A fare follows the length of a trip. A leak would be exact, or outdo columns that do tell something.
    if not together and effect.strict < LEAST_SKILL and _follow_with_noise(rows.take(sample), alone):
        return warned(CODE, "look", say("checks.leak-or-cause", columns=alone, typed=typed), alone)
    # One wild target can ruin both of the quick model's scores, which then show nothing.
    is_shown = round(effect.flattered, 2) > max(round(effect.strict, 2), 0)
    scores = say("checks.leak-scores", **effect.shown()) if is_shown else ""
    message = say("checks.leak", findings=findings, columns=leaking, typed=typed, scores=scores)
    return warned(CODE, "flatters", message, leaking)


def _follow_with_noise(rows: Rows, names: list[str]) -> bool:
    """Whether these columns and the target are all quantities, and none has quite the target's order."""
    if rows.n_classes or not all(is_number(rows.features[name]) for name in names):
        return False
    ranks = pd.Series(rows.truth).rank().to_numpy()
    limit = 1 + MOST_UNLIKE_IF_EXACT * 2 * float(ranks.var())  # In perfect order, ranks still step by 1.
    by_target = np.argsort(rows.truth)
    return not any(
        _unlikeness(values, True, ranks, 0) <= limit or _is_banding(values[by_target], rows.truth[by_target])
        for values in (as_numbers(rows.features[name]) for name in names)
    )


def _sample(rows: Rows) -> np.ndarray:
    """In random order, so that rows which tie in a column are not sorted by anything else."""
    most = min(MOST_ROWS, max(MOST_CELLS // max(rows.features.shape[1], 1), LEAST_SAMPLE))
    if not rows.n_classes or len(rows) <= most:
        return some_rows(len(rows), most, rows.rng())
    # A rare class keeps its rows, or a sample might hold too few to show anything.
    shuffled = rows.rng().permutation(len(rows))
    place = pd.Series(shuffled).groupby(rows.truth[shuffled]).cumcount().to_numpy()
    return shuffled[(place < LEAST_SAMPLE // rows.n_classes) | (np.arange(len(rows)) < most)]


def _leaking_alone(rows: Rows) -> list[str]:
    shares = np.bincount(as_codes(rows.truth)) / len(rows)
    information = -len(rows) * float(shares @ np.log(shares))
    if information < np.log(len(rows) ** 2 * max(rows.features.shape[1], 1) / FALSE_ALARMS):
        return []  # So few rows stand out that some column may single them out by luck.
    target = rows.truth if rows.n_classes else pd.Series(rows.truth).rank().to_numpy()
    spread = 1 - float(shares @ shares) if rows.n_classes else 2 * float(target.var())
    for_classes = (
        MOST_UNLIKE_CLASSES_IF_SURE if spread * len(rows) >= UNLIKE_PAIRS_TO_BE_SURE else MOST_UNLIKE_CLASSES
    )
    limit = spread * (for_classes if rows.n_classes else MOST_UNLIKE_NUMBERS)
    by_target = np.argsort(rows.truth)
    numbers = rows.features.select_dtypes("number")
    labels = rows.features.select_dtypes(exclude=["number", "datetime"])
    columns = dict(zip(numbers.columns, numbers.to_numpy(dtype=np.float64).T, strict=True))
    columns |= {name: as_numbers(column) for name, column in labels.items()}
    found = []
    for name in rows.features.columns.intersection(list(columns), sort=False):
        values = np.where(np.isnan(columns[name]), -np.inf, columns[name])
        if _unlikeness(values, name not in labels, target, rows.n_classes) <= limit or (
            not rows.n_classes and _is_banding(values[by_target], rows.truth[by_target])
        ):
            found.append(name)
    return found


def _unlikeness(values: np.ndarray, has_order: bool, target: np.ndarray, n_classes: int) -> float:
    """How much the target differs between rows that are next to each other once sorted by the column."""
    order = np.argsort(values, kind="stable")
    steps = np.diff(target[order])
    if not has_order:
        steps = steps[values[order][1:] == values[order][:-1]]
        if len(steps) < len(values) / 2:
            return np.inf
    if not n_classes:
        return float(np.mean(np.square(steps)))
    borders = len(np.unique(target)) - 1 if has_order else 0  # The best of columns has these.
    return (np.count_nonzero(steps) - borders) / len(steps)


def _is_banding(values: np.ndarray, truth: np.ndarray) -> bool:
    """Whether the column is the target cut into bands. Both are sorted by the target."""
    borders = np.flatnonzero(values[1:] != values[:-1])
    bands = len(borders) + 1
    if not 2 <= bands <= min(MOST_BANDS, len(values) / LEAST_ROWS_A_BAND) or bands != len(np.unique(values)):
        return False
    firsts, lasts = np.append(0, borders + 1), np.append(borders, len(values) - 1)
    if np.sort(lasts - firsts)[-2] < LEAST_ROWS_A_BAND:
        return False
    gaps = truth[borders + 1] - truth[borders]
    return bool(gaps.min() > 0 and np.median(gaps) <= WIDEST_GAP * np.median(truth[lasts] - truth[firsts]))


def _only_shares_a_trend(rows: Rows, name: str) -> bool:
    """Whether the row before tells the target as well as the column does, and not because it is sorted."""
    if rows.n_classes or not is_number(rows.features[name]):
        return False
    ranks = pd.Series(rows.truth).rank().to_numpy()
    by_column = _unlikeness(as_numbers(rows.features[name]), True, ranks, 0)
    return not is_roughly_sorted(ranks) and np.mean(np.diff(ranks) ** 2) <= by_column


def _only_marks_groups(rows: Rows, name: str, groups: np.ndarray) -> bool:
    """Whether a column seems to leak only because a group's rows share both it and their target."""
    first = first_of_each(groups)
    if len(np.unique(groups * len(rows) + as_codes(rows.features[name]))) > len(first):
        return False
    one_each = Rows(rows.features[[name]], rows.truth, rows.n_classes, rows.seed)
    return not _leaking_alone(one_each.take(rows.rng().permutation(first)))


def _leaking_together(features: pd.DataFrame, target: np.ndarray) -> list[str]:
    numbers = features.select_dtypes("number")
    return [numbers.columns[at] for at in find_formula(numbers.to_numpy(dtype=np.float64), target)]
