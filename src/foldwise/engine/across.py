"""The task that fits one group on all folds at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from foldwise.engine.data import Data, LeftOut, Split, private
from foldwise.engine.generators import Drew
from foldwise.engine.groups import split_scaler
from foldwise.engine.shortcuts.base import CrossFoldShortcut, Declined, Whole
from foldwise.engine.shortcuts.inputs import dense_numbers, float_type, row_weights
from foldwise.engine.tasks import EVERY_SPLIT, Job, Outcome, error_text, parts_of, read_shortcut, reason_of
from foldwise.messages import Message, say


def run_across(data: Data, splits: Sequence[Split], job: Job) -> tuple[list[Outcome], dict[int, Message]]:
    """The outcomes, and for candidates with some splits left to be done one by one, the reason."""
    outcomes: list[Outcome] = []
    reasons: dict[int, Message] = {}
    try:
        for outcome in _outcomes(data, splits, job, reasons):
            outcomes.append(replace(outcome, across=True))
    except (Declined, Drew) as refusal:
        reason = refusal.reason if isinstance(refusal, Declined) else reason_of(refusal)
        reasons = dict.fromkeys(range(len(job.group.models)), reason)
    pairs = zip(job.group.candidates.tolist(), job.group.points.tolist(), strict=True)
    return outcomes, {candidate: reasons[point] for candidate, point in pairs if point in reasons}


def _outcomes(
    data: Data, splits: Sequence[Split], job: Job, reasons: dict[int, Message]
) -> Iterator[Outcome]:
    shortcut, models, wanted, started = job.group.shortcut, job.models, job.wanted, perf_counter()
    assert isinstance(shortcut, CrossFoldShortcut)
    whole = _whole(data, job)
    in_bulk = isinstance(splits, LeftOut) and not job.reader.reads_training and wanted.all()
    if in_bulk and (bulk := shortcut.leave_one_out(models, whole)):
        left_out, unanswered = bulk
        wanted = unanswered[job.group.points].T
        if not wanted.all():
            (outcome,) = read_shortcut(data, EVERY_SPLIT, job, job.wanted[0], left_out, None, started)
            yield replace(outcome, left=wanted)
    indices, started = np.flatnonzero(wanted.any(axis=1)).tolist(), perf_counter()
    fits = shortcut.fit_across(models, whole, (splits[index] for index in indices)) if indices else ()
    for index, fitted in zip(indices, fits, strict=True):
        if fitted is None:
            reasons.update(dict.fromkeys(range(len(models)), say("engine.odd-fold")))
        else:
            reasons.update(fitted.declined)
            parts = [(fitted.rows_of(whole.X, rows), rows) for rows in parts_of(splits[index], job.reader)]
            yield from read_shortcut(data, index, job, wanted[index], fitted, parts, started)
        started = perf_counter()


def _whole(data: Data, job: Job) -> Whole:
    row_wise, scaler = split_scaler(job.group.prefix)
    X = dense_numbers(data.X)
    try:
        for step in row_wise:
            X = dense_numbers(step.build().fit_transform(private(X), **step.own(data.fit_params)))
    except (TypeError, ValueError) as error:  # A bad setting, which each fold will report.
        raise Declined("engine.failed", error=error_text(error)) from error
    scaler_params = scaler.own(data.fit_params) if scaler else {}
    if unknown := scaler_params.keys() - {"sample_weight"}:
        raise Declined("engine.fit-parameter", name=min(unknown))
    weights = row_weights(job.models[0].own(data.fit_params).get("sample_weight"), len(X))
    scaler_weights = row_weights(scaler_params.get("sample_weight"), len(X))
    # Folds gather rows, which is slow in the column order of a frame.
    X = np.ascontiguousarray(X)
    return Whole(X, data.y, weights, scaler is not None, scaler_weights, job.strict, float_type(data.X))
