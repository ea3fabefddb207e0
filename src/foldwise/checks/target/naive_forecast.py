"""Forward in time, the rival to beat is no constant, but the target's own last value, or last season's."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from foldwise.checks.cells import as_codes, as_numbers, is_category, is_number, is_whole
from foldwise.checks.check import Check, passed, warned
from foldwise.checks.names import is_label
from foldwise.messages import Message, say
from foldwise.metrics import Metric, Predictions, get_metric, paired_standard_error
from foldwise.metrics.target import Target

CODE = "naive-forecast"
# In time steps: the quarters, weeks and months of a year; the days of a week; the hours of a day or a week.
SEASONS = (4, 5, 7, 12, 24, 48, 52, 168, 364, 365)
MOST_COLUMNS_TRIED = 200
MOST_SERIES_COLUMNS = 6
MOST_PAIRED_COLUMNS = 4
LEAST_MEAN_LENGTH = 3
FULL_GRID = 0.8  # The share of all pairs of a series and a time that have a row.
MOST_CHOOSING_ROWS = 2000
SIMPLER_WINS_WITHIN = 0.1  # At 0, 11 of the 20 `seasonal_shops` traps name twice their season; at 0.05, one.
# The model is better if its loss is under this share of the rival's, or less by so many standard errors.
CLEARLY_LESS = 0.8
STANDARD_ERRORS = 1.645  # One-sided, at 5%.


@dataclass(frozen=True)
class Past:
    """Every row's target, with its rank in time and the columns that might name its series."""

    columns: pd.DataFrame
    truth: np.ndarray
    times: np.ndarray
    n_classes: int


@dataclass(frozen=True)
class _Rule:
    series: tuple[str, ...]
    lag: int

    def shown(self) -> Message:
        value = say("checks.naive-last") if self.lag == 1 else say("checks.naive-season", steps=self.lag)
        return say("checks.naive-by", value=value, columns=self.series) if self.series else value


class _History:
    """One value for each series and time: its rows' mean, or their commonest class."""

    def __init__(self, past: Past, series: tuple[str, ...]) -> None:
        self._times, self._span = past.times, int(past.times.max()) + 1
        self._series = np.zeros(len(past.times), dtype=np.int64)
        for name in series:
            self._series = as_codes(self._series * len(past.times) + as_codes(past.columns[name]))
        self._keys, cells = np.unique(self._series * self._span + past.times, return_inverse=True)
        if past.n_classes:
            votes = pd.DataFrame({"cell": cells, "label": past.truth}).value_counts().reset_index()
            self._values = votes.drop_duplicates("cell").sort_values("cell")["label"].to_numpy(dtype=float)
        else:
            self._values = np.bincount(cells, past.truth) / np.bincount(cells)

    def earlier(self, rows: np.ndarray, lag: int) -> np.ndarray:
        """The latest value of each row's series that is at least `lag` steps old; NaN if there is none."""
        start = self._series[rows] * self._span
        places = self._keys.searchsorted(start + self._times[rows] - lag, "right") - 1
        return np.where((places >= 0) & (self._keys[places] >= start), self._values[places], np.nan)


def check_naive_forecast(past: Past, target: Target, rows: np.ndarray, model: Predictions) -> Check:
    """`model` holds the held-out predictions of these `rows`, in time order."""
    overall = _History(past, ())
    rule = _best_rule(past, overall, rows)
    repeated = _forecast(_History(past, rule.series), overall, rows, rule.lag)
    naive = replace(model, predicted=repeated.astype(model.predicted.dtype), proba=None)
    # A repeated class has no probability.
    metric = get_metric("accuracy", target.n_classes) if target.metric.needs_proba else target.metric
    scores = {"model": float(metric.score(model)), "naive": float(metric.score(naive))}
    evidence = {"rule": rule.shown(), "metric": metric.label, **scores}
    if _is_better(metric, model, naive):
        return passed(CODE, say("checks.beats-naive", **evidence))
    is_worse = metric.shortfall(model) > metric.shortfall(naive)
    finding = say("checks.naive-is-better" if is_worse else "checks.naive-is-as-good", rule=rule.shown())
    return warned(CODE, "look", say("checks.naive", finding=finding, **evidence), rule.series)


def _forecast(own: _History, overall: _History, rows: np.ndarray, lag: int) -> np.ndarray:
    """A series with too short a past repeats its last value, and a new one that of all the series."""
    values = own.earlier(rows, lag)
    for history in (own, overall):
        unknown = np.isnan(values)
        values[unknown] = history.earlier(rows[unknown], 1)
    return values


def _best_rule(past: Past, overall: _History, rows: np.ndarray) -> _Rule:
    """Judged on a sample of the scored rows. A simpler rule wins unless another is clearly better."""
    rows = rows[:: -(-len(rows) // MOST_CHOOSING_ROWS)]
    histories = {(): overall} | {series: _History(past, series) for series in _possible_series(past)}
    best, least = _Rule((), 1), np.inf
    for lag in (1, *(season for season in SEASONS if season <= np.median(past.times[rows]))):
        for series, history in histories.items():
            misses = _forecast(history, overall, rows, lag) - past.truth[rows]
            error = np.mean(misses != 0) if past.n_classes else np.mean(np.abs(misses))
            if error < (1 - SIMPLER_WINS_WITHIN) * least:
                best, least = _Rule(series, lag), error
    return best


def _possible_series(past: Past) -> list[tuple[str, ...]]:
    """Columns of labels; and pairs of them, such as a shop and a product, where one leaves rows that tie."""
    cells = {
        name: _cells(past, name)
        for name in past.columns.columns[:MOST_COLUMNS_TRIED]
        if _may_name_series(past, name)
    }
    names = sorted(cells, key=lambda name: -cells[name])
    alone: list[tuple[str, ...]] = [(name,) for name in names[:MOST_SERIES_COLUMNS]]
    if len(past.times) in cells.values():
        return alone
    return [*alone, *combinations(names[:MOST_PAIRED_COLUMNS], 2)]


def _cells(past: Past, name: str) -> int:
    """How many different pairs of a time and a value of this column there are."""
    return len(pd.unique(past.times * len(past.times) + as_codes(past.columns[name])))


def _may_name_series(past: Past, name: str) -> bool:
    """A number does so only if its name says that it is a label, or nearly every time has every value."""
    column = past.columns[name]
    if not is_category(column) and not (is_number(column) and is_whole(as_numbers(column))):
        return False
    levels = column.nunique()
    if not 1 < levels <= len(column) / LEAST_MEAN_LENGTH:
        return False
    if is_category(column) or is_label(name):
        return True
    return bool(_cells(past, name) >= FULL_GRID * levels * (past.times.max() + 1))


def _is_better(metric: Metric, model: Predictions, naive: Predictions) -> bool:
    ours, theirs = metric.shortfall(model), metric.shortfall(naive)
    if not np.isfinite(theirs) or ours < CLEARLY_LESS * theirs:
        return True
    return bool(theirs - ours > STANDARD_ERRORS * paired_standard_error(metric, model, naive))
