"""Sets the ranges by the out-of-fold predictions, and checks them on rows that had no say in that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.in_use.ranges.conformal import Ranges, Scores, Sets
from foldwise.in_use.ranges.error_size import Errors, ErrorSize, number_scores
from foldwise.messages import Message, say
from foldwise.metrics import Predictions
from foldwise.models.encoders.cross_fitting import PARTS
from foldwise.search.dataset import Dataset
from foldwise.search.outcome import SearchOutcome
from foldwise.search.records import OutOfFold
from foldwise.study.findings import LEVEL, Coverage, Covered

MOST_ENTRIES = 20_000
FIFTHS = 5
LEAST_ROWS_A_PART = 20  # In fewer, a share says little.
MOST_CLASSES_SHOWN = 12

_Named = list[tuple[Message | str, np.ndarray]]  # Some of the entries, by their places.


def set_ranges(
    data: Dataset, outcome: SearchOutcome, leading: Sequence[str]
) -> tuple[Ranges, Coverage | None]:
    rows, held = _sample(data, outcome.out_of_fold)
    errors = Errors(data.features.take(rows), held.predicted, held.truth - held.predicted, _parts(data, rows))
    size, sizes = ErrorSize.fit(errors, data.schema, leading)
    scores = number_scores(errors.errors, sizes)

    def ranges_by(used: np.ndarray) -> Ranges:
        return Ranges(Scores.of(scores[used], held.take(used).units), size, *outcome.bounds)

    ranges = ranges_by(np.arange(len(rows)))
    if not (splits := _splits(rows, errors.parts)):
        return ranges, None
    ends = np.empty_like(sizes)
    for own, others in splits:
        ends[own] = ranges_by(others).around(held.predicted[own], sizes[own], LEVEL)
    low, high = ends.T
    is_held = (low <= held.truth) & (held.truth <= high)
    return ranges, _coverage(rows, held, is_held, high - low, _fifths(held.predicted))


def set_sets(data: Dataset, outcome: SearchOutcome) -> tuple[Sets, Coverage | None]:
    rows, held = _sample(data, _by_final_choice(data, outcome))
    assert held.proba is not None
    every, without_proba = np.arange(len(rows)), replace(held, proba=None)
    scores = 1 - held.proba[every, held.truth]
    if outcome.is_constant:  # Any cut would rule a class out for every row or for none.
        scores = np.ones(len(rows))

    def sets_by(used: np.ndarray) -> Sets:
        of_classes = (used[held.truth[used] == code] for code in range(held.n_classes))
        return Sets(tuple(Scores.of(scores[one], without_proba.take(one).units) for one in of_classes))

    if not (splits := _splits(rows, _parts(data, rows))):
        return sets_by(every), None
    is_possible = np.empty(held.proba.shape, dtype=bool)
    for own, others in splits:
        is_possible[own] = sets_by(others).possible(held.proba[own], held.predicted[own], LEVEL)
    is_held, named = is_possible[every, held.truth], _by_class(held.truth, data.target.spelled)
    return sets_by(every), _coverage(rows, held, is_held, is_possible.sum(axis=1), named)


def _by_final_choice(data: Dataset, outcome: SearchOutcome) -> OutOfFold:
    """A cut fits one scale of probabilities, and the outer folds may have chosen models with other scales."""
    if not outcome.fold_models:
        return outcome.out_of_fold
    random, most = np.random.default_rng(0), MOST_ENTRIES // len(outcome.fold_models)
    held_out = [np.sort(random.permutation(fold.held_out)[:most]) for fold in outcome.fold_models]
    outputs = [
        fold.model.outputs(data.features.take(own))
        for fold, own in zip(outcome.fold_models, held_out, strict=True)
    ]
    rows, proba = np.concatenate(held_out), np.concatenate(outputs)
    return OutOfFold(
        rows,
        repeats=np.zeros(len(rows), dtype=int),
        folds=np.repeat(np.arange(len(held_out)), [len(own) for own in held_out]),
        truth=data.y[rows],
        predicted=outcome.model.decision.predicted(proba),
        proba=proba,
        weights=data.weights_of(rows),
        groups=None if data.groups is None else data.groups[rows],
        times=None if data.times is None else data.times[rows],
    )


def _sample(data: Dataset, found: OutOfFold) -> tuple[np.ndarray, Predictions]:
    """Some of the entries, in time order if there is one: their rows, and their predictions."""
    is_used = np.random.default_rng(0).permutation(len(found.rows)) < MOST_ENTRIES
    rows = found.rows[is_used]
    if found.times is not None:
        rows = rows[np.argsort(found.times[is_used], kind="stable")]
    return rows, found.as_predictions(data.target.n_classes, data.target.positive, is_used)


def _splits(rows: np.ndarray, parts: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The places of each part, and of the other entries. There are none where those would be too few."""
    is_own = [parts == part for part in np.unique(parts)]
    if min(len(np.unique(rows[~own])) for own in is_own) < LEAST_ROWS_A_PART:
        return []
    return [(np.flatnonzero(own), np.flatnonzero(~own)) for own in is_own]


def _coverage(
    rows: np.ndarray, held: Predictions, is_held: np.ndarray, sizes: np.ndarray, named: _Named
) -> Coverage:
    def covered(where: Message | str, chosen: np.ndarray) -> Covered:
        share, size = (
            float(np.average(one[chosen], weights=held.shares[chosen])) for one in (is_held, sizes)
        )
        return Covered(where, len(np.unique(rows[chosen])), share, size)

    shown = [covered(where, chosen) for where, chosen in named]
    overall = covered(say("use.all-rows"), np.arange(len(rows)))
    return Coverage(overall, tuple(one for one in shown if one.rows >= LEAST_ROWS_A_PART))


def _parts(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Stretches of time, or else whole groups at random."""
    if data.times is not None:
        times = data.times[rows]
        return np.sort(times).searchsorted(times) * PARTS // len(rows)
    _, groups = np.unique(data.groups_or_rows[rows], return_inverse=True)
    return np.random.default_rng(0).permutation(groups.max() + 1)[groups] % PARTS


def _fifths(predicted: np.ndarray) -> _Named:
    fifths = np.array_split(np.argsort(predicted, kind="stable"), FIFTHS)
    return [
        (say("use.predicted-between", low=float(predicted[one[0]]), high=float(predicted[one[-1]])), one)
        for one in fifths
    ]


def _by_class(truth: np.ndarray, labels: Sequence[str]) -> _Named:
    counts = np.bincount(truth)
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_CLASSES_SHOWN)]
    return [(say("use.truly", label=labels[code]), np.flatnonzero(truth == code)) for code in commonest]
