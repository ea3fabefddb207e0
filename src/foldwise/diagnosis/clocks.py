"""Renumbers validation in training's steps, where the two count different things: epochs and batches."""

from dataclasses import replace

import numpy as np

from foldwise.diagnosis.log import Log
from foldwise.diagnosis.names import Name
from foldwise.diagnosis.timeline import covers, find_counters, find_epochs
from foldwise.messages import Message, say

# An epoch has at least this many batches, so a count of one runs this much further than a count of the other.
FEWEST_BATCHES = 2
# Validation's lines stand among training's unless more than this share of them follow the same step.
MOST_IN_ONE_PLACE = 1 / 3


def on_one_clock(log: Log, train: Name, valid: Name, notes: list[Message]) -> Log:
    is_trained, is_validated = ~np.isnan(log.columns[train]), ~np.isnan(log.columns[valid])
    if not (is_trained.any() and is_validated.any()):
        return log
    of_training = [name for name in find_counters(log) if covers(log.columns[name], log.columns[train])]
    shared = [name for name in of_training if covers(log.columns[name], log.columns[valid])]
    for counter in shared or of_training:
        steps = log.columns[counter]
        training_rows = (is_trained & np.isfinite(steps)).nonzero()[0]
        if np.ptp(steps[training_rows]) > 0:
            break
    else:
        return log
    rows = is_validated.nonzero()[0]
    placed = _after_the_line_before(steps, training_rows, rows)
    if placed is not None and not (shared and _run_alike(steps[rows], placed)):
        notes.append(say("diagnose.placed-by-line", name=valid.text, counter=counter.text))
        return _renumbered(log, counter, valid, train, placed)
    if shared and (placed := _as_epochs(log, steps, training_rows, rows)) is not None:
        notes.append(say("diagnose.counts-epochs", name=valid.text, counter=counter.text))
        return _renumbered(log, counter, valid, train, placed)
    return log


def _after_the_line_before(
    steps: np.ndarray, training_rows: np.ndarray, rows: np.ndarray
) -> np.ndarray | None:
    """The step that training had reached at each of the rows. None unless the log is in the order of time."""
    before = np.searchsorted(training_rows, rows, side="right") - 1
    placed = steps[training_rows[np.maximum(before, 0)]]
    _, counts = np.unique(placed, return_counts=True)
    return placed if counts.max() <= MOST_IN_ONE_PLACE * len(placed) else None


def _run_alike(own: np.ndarray, placed: np.ndarray) -> bool:
    """By how far they run, since a validation that is logged late is still on training's clock."""
    shorter, longer = sorted([np.ptp(own[np.isfinite(own)]), np.ptp(placed)])
    return bool(longer < FEWEST_BATCHES * shorter)


def _as_epochs(log: Log, steps: np.ndarray, training_rows: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    """The step at which each epoch ended, if validation's numbers are epochs."""
    own, trained = steps[rows], steps[training_rows]
    pauses = np.diff(np.sort(own))
    if not (len(pauses) and (pauses > 0).all() and FEWEST_BATCHES * own.max() <= trained.max()):
        return None
    epoch_name = find_epochs(log)
    if epoch_name is None or not np.isfinite(epochs := log.columns[epoch_name][training_rows]).all():
        # No run is validated at every step, while its training loss is logged only now and then.
        counts_one_by_one = (pauses == 1).all() and np.median(np.diff(np.sort(trained))) > 1
        return np.ceil((own - own.min() + 1) * trained.max() / len(own)) if counts_one_by_one else None
    if abs(own.max() - epochs.max()) > pauses.max():
        return None
    # One side may count from 0, and the other from 1.
    shift = int(own.max() > np.ceil(epochs.max())) - int(own.min() < np.floor(epochs.min()))
    order = np.lexsort((trained, epochs))
    last_of_epoch = np.searchsorted(epochs[order], own - shift, side="right") - 1
    return trained[order][np.maximum(last_of_epoch, 0)]


def _renumbered(log: Log, counter: Name, valid: Name, train: Name, placed: np.ndarray) -> Log:
    """A row that holds both curves, because their numbers happened to agree, becomes two."""
    is_validated = ~np.isnan(log.columns[valid])
    is_shared = is_validated & ~np.isnan(log.columns[train])
    columns = {name: np.repeat(column, 1 + is_shared) for name, column in log.columns.items()}
    last_copy = np.cumsum(1 + is_shared) - 1
    columns[valid][last_copy[is_shared] - 1] = np.nan
    for name, column in columns.items():
        if name != valid:
            column[last_copy[is_shared]] = np.nan
    for name in find_counters(log):  # So that no other shared counter is taken for the clock.
        if name != counter and name != find_epochs(log):
            columns[name][last_copy[is_validated]] = np.nan
    columns[counter][last_copy[is_validated]] = placed
    return replace(log, columns=columns, blanks_may_be_nan=log.blanks_may_be_nan and not is_shared.any())
