"""The parts of the table, each a level or a range of one column, where the metric in use is clearly worse.

A part's excess loss is compared with what as many rows drawn at random would show. Its tail is taken from a
gamma law with the same skew, since losses are far from normal. The chance of a false alarm is divided among
all the parts. A part that passes is named only if the figures that the report prints show it too. Its rows
are then set aside, so that another column cannot name them again.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaincc

from foldwise import metrics
from foldwise.in_use.monitoring.summaries import as_numbers
from foldwise.in_use.phrases import shown
from foldwise.messages import Message, say
from foldwise.metrics.kinds.errors import RSquared
from foldwise.metrics.kinds.losses import MeanLoss
from foldwise.search.dataset import Dataset
from foldwise.search.records import OutOfFold
from foldwise.study.findings import WeakSpot, WeakSpots

FALSE_ALARMS = 0.03
MOST_SPOTS, MOST_COLUMNS, MOST_LEVELS, MOST_ROWS = 5, 60, 30, 20_000
LEAST_ROWS, LARGEST_SHARE = 20, 0.6
MOST_SCORED = 30  # Parts, of those that pass the test.
LEAST_EXCESS = 0.2  # Of a part's error, as a share of the other rows'.
CAPPED_SHARE = 0.02  # The largest losses count as equal, so that a few wild rows do not make a weak spot.
LEAST_SKEW = 0.01
TAILS = (0.1, 0.2, 0.35, 0.5)
FIFTHS = (0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class _Part:
    column: str
    where: Message
    rows: np.ndarray


def weak_spots(data: Dataset, found: OutOfFold, leading: Sequence[str]) -> WeakSpots:
    """`found.rows` are positions in the dataset."""
    target, metric = data.target, data.target.metric
    if isinstance(metric, RSquared):  # A part's own R² would be a share of another variance.
        metric = metrics.get_metric("rmse", 0)
    rows = np.sort(np.random.default_rng(0).permutation(np.unique(found.rows))[:MOST_ROWS])
    is_used = np.isin(found.rows, rows)
    places = rows.searchsorted(found.rows[is_used])
    used = replace(found, times=None).as_predictions(target.n_classes, target.positive, is_used)
    by_entry, is_counted = _losses(metric, used)
    losses = np.bincount(places, by_entry) / np.bincount(places)
    weights = np.bincount(places, used.shares * is_counted)
    # No new row will lie in a stretch of the past.
    names = [name for name in leading if data.schema[name].kind != "text" and name != data.roles.time]
    parts = [part for name in names[:MOST_COLUMNS] for part in _parts(name, data.features[name].take(rows))]
    if not parts or not np.isfinite(losses).all() or not weights.any():
        return WeakSpots(metric.label, 0, ())

    @cache
    def spot(place: int) -> WeakSpot:
        part = parts[place]
        is_inside = np.isin(found.rows, rows[part.rows])
        inside, outside = (
            found.as_predictions(target.n_classes, target.positive, chosen)
            for chosen in (is_inside, is_used & ~is_inside)
        )
        estimate = metrics.estimate(metric, inside)
        return WeakSpot(part.column, part.where, len(part.rows), metric.name, estimate, metric.score(outside))

    worst = worst_parts(
        [part.rows for part in parts],
        losses,
        weights,
        _clusters(data, rows),
        is_shown=lambda place: _figures_show_it(spot(place), metric),
    )
    return WeakSpots(metric.label, len(parts), tuple(map(spot, worst)))


def _losses(metric: metrics.Metric, p: metrics.Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's loss, and whether it counts at all: a true negative is nothing to F1."""
    if isinstance(metric, MeanLoss):
        return metric.losses(p), np.ones(len(p), dtype=bool)
    if not math.isfinite(metric.score(p)):
        return np.full(len(p), np.nan), np.zeros(len(p), dtype=bool)
    harm = np.round(-metric.influence(p) / p.shares, 9)  # Equal harms must stay equal under weights.
    return harm, harm != 0


def _figures_show_it(spot: WeakSpot, metric: metrics.Metric) -> bool:
    """Whether the part's error is much larger than the other rows', and its whole interval lies beyond."""
    found = spot.estimate
    error, at_best, elsewhere = found.value, found.low, spot.elsewhere
    if metric.higher_is_better:
        error, at_best, elsewhere = 1 - found.value, 1 - found.high, 1 - spot.elsewhere
    return at_best > elsewhere and error - elsewhere >= LEAST_EXCESS * abs(elsewhere)


def _clusters(data: Dataset, rows: np.ndarray) -> list[np.ndarray]:
    """Each way in which rows depend on each other: by group, and by stretch of time."""
    ways = [] if data.groups is None else [data.groups[rows]]
    if data.times is not None:
        times = data.times[rows]
        ways.append(np.sort(times).searchsorted(times) // math.isqrt(len(rows)))
    return ways


def _parts(name: str, cells: pd.Series) -> Iterator[_Part]:
    seen = set()
    for where, is_inside in _conditions(cells):
        key = np.packbits(is_inside).tobytes()
        if LEAST_ROWS <= is_inside.sum() <= LARGEST_SHARE * len(cells) and key not in seen:
            seen.add(key)
            yield _Part(name, where, np.flatnonzero(is_inside))


def _conditions(cells: pd.Series) -> Iterator[tuple[Message, np.ndarray]]:
    yield say("use.where-blank"), cells.isna().to_numpy()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.array.codes
        for code in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MOST_LEVELS]:
            yield say("use.where-level", level=str(cells.cat.categories[code])), codes == code
        return
    values, is_date = as_numbers(cells), cells.dtype.kind == "M"
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return

    def at(shares: Sequence[float]) -> np.ndarray:
        return distinct[np.cumsum(counts).searchsorted(np.multiply(shares, counts.sum()))]

    for value in distinct[counts >= TAILS[0] * len(values)]:
        yield say("use.where-equal", value=shown(value, is_date)), values == value
    for low, high in zip(at(TAILS), at(1 - np.array(TAILS)), strict=True):
        yield say("use.where-up-to", value=shown(low, is_date)), values <= low
        yield say("use.where-from", value=shown(high, is_date)), values >= high
    for low, high in combinations(np.unique(at(FIFTHS)), 2):
        where = say("use.where-between", low=shown(low, is_date), high=shown(high, is_date))
        yield where, (low <= values) & (values <= high)


def worst_parts(
    parts: Sequence[np.ndarray],
    losses: np.ndarray,
    weights: np.ndarray,
    clusters: Sequence[np.ndarray] = (),
    is_shown: Callable[[int], bool] = lambda place: True,
) -> list[int]:
    """Which of the parts, each given as its rows, are clearly worse. The clearest comes first."""
    losses = losses - min(losses.min(), 0.0)
    losses = np.minimum(losses, np.quantile(losses, 1 - CAPPED_SHARE) or np.inf) / (losses.mean() or 1.0)
    ends = np.cumsum([0, *map(len, parts)])
    members = sparse.csr_array((np.ones(ends[-1]), np.concatenate(parts), ends), (len(parts), len(losses)))
    weights, level = weights / weights.mean(), FALSE_ALARMS / len(parts)
    chances = _chances(members, losses, weights, clusters)
    is_worse, worst = chances < level, list[int]()
    for _ in range(MOST_SCORED):
        if not is_worse.any() or len(worst) == MOST_SPOTS:
            break
        clearest = int(np.flatnonzero(is_worse)[chances[is_worse].argmin()])
        is_worse[clearest] = False
        if is_shown(clearest):
            worst.append(clearest)
            weights[parts[clearest]] = 0.0
            chances = _chances(members, losses, weights, clusters)
            is_worse &= chances < level
    return worst


def _chances(
    members: sparse.csr_array, losses: np.ndarray, weights: np.ndarray, clusters: Sequence[np.ndarray]
) -> np.ndarray:
    """For each part, that of so large an excess if the loss had nothing to do with it; 1 if it is small."""
    total, inside = weights.sum(), members @ weights
    with np.errstate(all="ignore"):
        shares, centred = inside / total, losses - weights @ losses / total
        within = members @ (weights * losses)
        ratios = (within / inside) / ((weights @ losses - within) / (total - inside))

        def moment(power: int) -> np.ndarray:
            """Of the excess, Σ weight · (is inside − share) · loss."""
            powers = weights**power
            own = members @ powers
            of_design = own * (1 - shares) ** power + (powers.sum() - own) * (-shares) ** power
            # A few heavy rows would give a noisy moment, so the plain one is a floor.
            return of_design * max(powers @ centred**power / powers.sum(), np.mean(centred**power))

        variances, skews = moment(2), np.maximum(moment(3) / moment(2) ** 1.5, LEAST_SKEW)
        for cluster in clusters:
            by_cluster = sparse.csr_array((weights * centred, (np.arange(len(losses)), cluster)))
            own, whole = members @ by_cluster, by_cluster.sum(axis=0)
            squares = (own * own).sum(axis=1) - 2 * shares * (own @ whole) + shares**2 * (whole @ whole)
            variances = np.maximum(variances, squares)
        scores, shapes = members @ (weights * centred) / np.sqrt(variances), 4 / skews**2
        chances = gammaincc(shapes, np.maximum(shapes + scores * np.sqrt(shapes), 0.0))
    # Where chances have all reached 0, the larger score still comes first.
    chances = np.where(chances > 0, chances, -scores)
    return np.where(
        (ratios >= 1 + LEAST_EXCESS) & (members @ (weights > 0) >= LEAST_ROWS),
        np.nan_to_num(chances, nan=1.0),
        1.0,
    )
