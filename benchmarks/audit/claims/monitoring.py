"""`monitor`, on 500 new rows: as they come, and after a change whose effect is known."""

from dataclasses import replace

import numpy as np
import pandas as pd

import foldwise
from benchmarks.audit.claims.claim import claim, held, in_words
from benchmarks.audit.populations import SEVERAL

ROWS_TO_SIZE_A_CHANGE = 4000


def _figures(found):
    now, promised = (in_words(found[key]) for key in ("estimate", "promised"))
    return f"{now} against {promised}; drifted: {[one['column'] for one in found['drifted']]}"


@claim(
    at_most=0.05,
    sentences="monitor.none-drifted monitor.and-holds monitor.kept monitor.better monitor.untold "
    "monitor.score-caption monitor.ranges-fail monitor.sets-fail monitor.threshold-noise",
)
def monitor_false_alarm(trial):
    """`monitor` raises an alarm, of drift or of a broken promise, on unchanged rows."""
    found = trial.monitored
    yield "", found["holds"] is False or bool(found["drifted"]), f"holds {found['holds']}: {_figures(found)}"


@claim(at_least=0.9, sentences="monitor.on-these monitor.covered*")
def monitor_interval(trial):
    """`monitor`'s interval holds the model's score on all new rows."""
    if found := trial.monitored["estimate"]:
        yield "", *held(found, trial.truth.score(trial.monitored["metric"]))


def _spoilt(rows, strength, least):
    """Errors are stretched, but not below `least`. Or a share of the rows turn into an unlikely class."""
    if rows.proba is None:
        stretched = rows.predicted + (rows.y - rows.predicted) / (1 - strength)
        return replace(rows, y=np.maximum(stretched, least if least >= 0 else -np.inf))
    is_predicted = rows.predicted[:, None] == np.arange(rows.proba.shape[1])
    unlikely = (rows.proba + is_predicted + (rows.proba.max(axis=0) == 0)).argmin(axis=1)
    is_turned = np.random.default_rng(0).random(len(rows.y)) < strength
    return replace(rows, y=np.where(is_turned, unlikely, rows.y))


def _strength_that_doubles(rows, metric):
    """None if no such change doubles the loss, as for an accuracy under a half."""
    weak, strong, wanted = 0.0, 0.9, 2 * rows.loss(metric)
    if not _spoilt(rows, strong, rows.y.min()).loss(metric) >= wanted > 0:
        return None
    for _ in range(8):
        middle = (weak + strong) / 2
        is_enough = _spoilt(rows, middle, rows.y.min()).loss(metric) >= wanted
        weak, strong = (weak, middle) if is_enough else (middle, strong)
    return strong


@claim(at_least=0.9, sentences="monitor.and-fails monitor.broken monitor.*s-fail monitor.wild-left-out")
def monitor_doubled_loss(trial):
    """`monitor` says that the promise is broken, when the model's loss has doubled."""
    rows = trial.truth[:ROWS_TO_SIZE_A_CHANGE]
    if not (strength := _strength_that_doubles(rows, trial.metric)):
        return
    y = _spoilt(trial.outcomes(trial.study, trial.sample.batch), strength, rows.y.min()).y
    batch = trial.sample.batch.assign(y=y if trial.is_number else trial.classes[y])
    found = foldwise.monitor(trial.study, batch).to_dict()
    yield "", found["holds"] is False, _figures(found)


@claim(at_least=0.9, sentences="monitor.unknown-class*")
def monitor_new_class(trial):
    """`monitor` says that the promise is broken, when half of the rows are of a class never seen."""
    if trial.is_number or trial.truth.loss("accuracy") > 1 / 3:  # Else the errors would not double.
        return
    batch = trial.sample.batch
    is_new = trial.random("new class").random(len(batch)) < 0.5
    found = foldwise.monitor(trial.study, batch.assign(y=batch.y.mask(is_new, "never seen"))).to_dict()
    yield "", found["holds"] is False, _figures(found)


@claim(at_most=0.05, sentences="monitor.absent-classes")
def monitor_absent_class(trial):
    """`monitor` says that the promise is broken, when a class is absent and the rest are no worse."""
    if trial.setting.task != SEVERAL:
        return
    truth, batch = trial.truth, trial.sample.batch
    hardest = pd.Series(truth.y == truth.predicted).groupby(truth.y).mean().idxmin()
    if truth[truth.y != hardest].loss(trial.metric) <= truth.loss(trial.metric):
        found = foldwise.monitor(trial.study, batch[batch.y != trial.classes[hardest]]).to_dict()
        yield "", found["holds"] is False, _figures(found)


@claim(
    at_least=0.95,
    sentences="monitor.one-drifted monitor.drifted monitor.drift monitor.share monitor.are-*",
)
def monitor_moved_column(trial):
    """`monitor` names first a column that has moved by half its deviation, from 1,000 training rows."""
    if trial.setting.size >= 1000:
        batch, name = trial.sample.batch.drop(columns="y"), trial.sample.batch.columns[0]
        moved = batch.assign(**{name: batch[name] + batch[name].std() / 2})
        drifted = foldwise.monitor(trial.study, moved).drifted
        yield "", drifted[:1] == [name], f"{name} moved; named {drifted}"
