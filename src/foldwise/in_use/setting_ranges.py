"""Sets the ranges by the out-of-fold predictions, and checks them on rows that had no say in that."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.in_use.error_size import Errors, ErrorSize, number_scores
from foldwise.in_use.ranges import Ranges, class_scores
from foldwise.messages import Message, say
from foldwise.models.encoders.cross_fitting import PARTS
from foldwise.search.dataset import Dataset
from foldwise.search.records import OutOfFold
from foldwise.study.findings import LEVEL, Coverage, Covered

MOST_ENTRIES = 20_000
FIFTHS = 5
LEAST_ROWS_A_PART = 20  # In fewer, a share says little.
MOST_CLASSES_SHOWN = 12
# The delivered model errs less than the folds' models did. The ranges count on this much of the most that
# the learning curve suggests: without it they cover 1 or 2 points too much, and up to 5 on easy tables.
SHARE_OF_GAIN, MOST_GAIN = 0.5, 0.2


def set_ranges(
    data: Dataset, found: OutOfFold, leading: Sequence[str], gain: float
) -> tuple[Ranges, Coverage | None]:
    """`found.rows` are positions in the dataset. `gain` is the share of the error that refitting may save."""
    entries = np.sort(np.random.default_rng(0).permutation(len(found.rows))[:MOST_ENTRIES])
    rows, truth, predicted = found.rows[entries], found.truth[entries], found.predicted[entries]
    weights = np.ones(len(rows)) if found.weights is None else found.weights[entries]
    weights, parts = weights / weights.mean(), _parts(data, rows)
    size, floor = None, 0.0 if data.y.min() >= 0 else -math.inf
    if found.proba is None:
        errors = Errors(data.features.take(rows), predicted, truth - predicted, weights, parts)
        size, basis = ErrorSize.fit(errors, data.schema, leading)
        scores = number_scores(errors.errors, basis)
    else:
        basis = found.proba[entries]
        scores = class_scores(basis)[np.arange(len(rows)), truth]

    def ranges_by(used: np.ndarray) -> Ranges:
        return Ranges.of(scores[used], weights[used], len(np.unique(rows[used])), size, floor)

    ranges = ranges_by(np.ones(len(rows), dtype=bool))
    if size is not None:
        ranges = replace(ranges, quantiles=ranges.quantiles * (1 - SHARE_OF_GAIN * min(gain, MOST_GAIN)))
    if min(len(np.unique(rows[parts != part])) for part in range(PARTS)) < LEAST_ROWS_A_PART:
        return ranges, None

    is_held, sizes = np.empty(len(rows), dtype=bool), np.empty(len(rows))
    for part in np.unique(parts):
        own, others = parts == part, ranges_by(parts != part)
        is_held[own] = scores[own] <= others.limit(LEVEL)
        if size is None:
            sizes[own] = others.possible(basis[own], LEVEL).sum(axis=1)
        else:
            sizes[own] = np.diff(others.around(predicted[own], basis[own], LEVEL))[:, 0]

    def covered(where: Message | str, chosen: np.ndarray) -> Covered:
        share, mean_size = (
            float(np.average(one[chosen], weights=weights[chosen])) for one in (is_held, sizes)
        )
        return Covered(where, len(np.unique(rows[chosen])), share, mean_size)

    named = _fifths(predicted) if size is not None else _by_class(truth, data.target.spelled)
    shown = [covered(where, chosen) for where, chosen in named]
    overall = covered(say("use.all-rows"), np.arange(len(rows)))
    return ranges, Coverage(overall, tuple(one for one in shown if one.rows >= LEAST_ROWS_A_PART))


def _parts(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Stretches of time, or else whole groups at random."""
    if data.times is not None:
        times = data.times[rows]
        return np.sort(times).searchsorted(times) * PARTS // len(rows)
    _, groups = np.unique(data.groups_or_rows[rows], return_inverse=True)
    return np.random.default_rng(0).permutation(groups.max() + 1)[groups] % PARTS


def _fifths(predicted: np.ndarray) -> list[tuple[Message | str, np.ndarray]]:
    fifths = np.array_split(np.argsort(predicted, kind="stable"), FIFTHS)
    return [
        (say("use.predicted-between", low=float(predicted[one[0]]), high=float(predicted[one[-1]])), one)
        for one in fifths
    ]


def _by_class(truth: np.ndarray, labels: Sequence[str]) -> list[tuple[Message | str, np.ndarray]]:
    counts = np.bincount(truth)
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_CLASSES_SHOWN)]
    return [(say("use.truly", label=labels[code]), np.flatnonzero(truth == code)) for code in commonest]
