"""Whether the study's estimate holds on new rows that have the target."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise import metrics
from foldwise.in_use.ranges import Ranges
from foldwise.messages import InputError, Message, say
from foldwise.metrics import Estimate, Predictions
from foldwise.metrics.classes import find_class
from foldwise.metrics.task import Task
from foldwise.program.delivered import DeliveredModel
from foldwise.search.dataset import ranks, target_labels
from foldwise.search.roles import Roles
from foldwise.study.findings import LEVEL
from foldwise.study.result import SelectionResult
from foldwise.table import Table


@dataclass(frozen=True)
class Promise:
    """One of the study's estimates, and the same score on the new rows."""

    metric: metrics.Metric
    promised: Estimate
    found: Estimate

    @property
    def side(self) -> int | None:
        """-1 if it is clearly worse now, 1 if clearly better, else 0. None if there is no telling."""
        if math.isnan(self.promised.low + self.found.low):
            return None
        # Both are uncertain. Each interval's reach toward the other is combined with the other's.
        lower, upper = sorted((self.promised, self.found), key=lambda one: one.value)
        if upper.value - lower.value <= math.hypot(lower.high - lower.value, upper.value - upper.low):
            return 0
        return 1 if (upper is self.found) == self.metric.higher_is_better else -1


@dataclass(frozen=True)
class Scored:
    notes: tuple[Message, ...]
    promises: tuple[Promise, ...] = ()  # The study's metric, and then the floor of `--at-least`.
    covered: float | None = None  # The share of the rows whose range held the truth.
    predicted: np.ndarray | None = None  # For all the rows, if any were scored.


def role_columns(study: SelectionResult) -> list[str]:
    """Those that scoring needs beside the features."""
    named = (study.target, study.weight, study.splitting.time, *study.group_columns)
    return [name for name in dict.fromkeys(named) if name is not None]


def score_rows(model: DeliveredModel, ranges: Ranges, study: SelectionResult, table: Table) -> Scored:
    frame = table.frame
    if study.target not in frame or frame[study.target].isna().all():
        return Scored((say("monitor.no-target", target=study.target),))
    roles, notes = _roles(study, frame)
    usable, labels, left_out = _scorable(study, table, roles)
    notes += left_out
    if not usable.any():
        return Scored(tuple(notes))
    metric, promised = study.judged_by, study.estimate
    if metric is None:
        metric, promised = metrics.get_metric("rmse", 0), study.metrics["rmse"]
        notes.append(say("monitor.own-loss", name=study.metric, metric=metric.label))
    truth = Task.of(study.classes).encode(labels, study.target)
    try:
        metric.require_truth(truth, study.target)
    except InputError:  # The columns can still be compared.
        return Scored((*notes, say("monitor.unfit-targets", metric=metric.label, target=study.target)))

    rows, predicted = frame[usable], np.empty(len(frame), dtype=truth.dtype)
    has_ranges = study.use.coverage is not None  # Otherwise the study had too few rows for such ranges.
    predicted[usable], proba, held = _judged(model, ranges if has_ranges else None, metric, rows, truth)
    predicted[~usable] = model.predicted(frame.loc[~usable, model.schema.names])
    groups = roles.group_labels(rows)
    predictions = Predictions(
        truth,
        predicted[usable],
        proba,
        len(study.classes),
        study.positive,
        groups=None if groups is None else ranks(groups),
        ordered=roles.time is not None,
        weights=roles.weights(table, usable),
    )
    covered = predictions.mean(held) if has_ranges else None
    if roles.time is not None:
        predictions = predictions.take(np.argsort(ranks(rows[roles.time]), kind="stable"))
    promises = [Promise(metric, promised, metrics.estimate(metric, predictions))]
    if study.at_least is not None:
        floor = metrics.get_metric(study.at_least.name, 2)
        promises.append(Promise(floor, study.metrics[floor.name], metrics.estimate(floor, predictions)))
    return Scored(tuple(notes), tuple(promises), covered, predicted)


def _judged(
    model: DeliveredModel,
    ranges: Ranges | None,
    metric: metrics.Metric,
    rows: pd.DataFrame,
    truth: np.ndarray,
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """The predictions, the probabilities if the metric needs them, and whether each range held its truth."""
    predicted, held = np.empty_like(truth), np.zeros(len(rows), dtype=bool)
    proba = np.empty((len(rows), len(model.classes))) if metric.needs_proba else None
    for batch, outputs in model.in_batches(rows[model.schema.names]):
        predicted[batch] = model.decision.predicted(outputs)
        if proba is not None:
            proba[batch] = outputs
        if ranges is not None:
            held[batch] = ranges.hold(rows.iloc[batch], outputs, truth[batch], LEVEL)
    return predicted, proba, held


def _roles(study: SelectionResult, frame: pd.DataFrame) -> tuple[Roles, list[Message]]:
    """The study's, as far as these rows have their columns."""
    groups = [name for name in study.group_columns if name in frame]
    weight, time = (name if name in frame else None for name in (study.weight, study.splitting.time))
    absent = [name for name in (study.weight, *study.group_columns) if name and name not in frame]
    notes = [say("monitor.role-absent", columns=absent)] if absent else []
    return Roles(study.target, groups, time, features=[], kept=[], weight=weight), notes


def _scorable(
    study: SelectionResult, table: Table, roles: Roles
) -> tuple[np.ndarray, np.ndarray, list[Message]]:
    """Which rows can be scored, their labels, and why the others cannot."""
    has_target = table.frame[study.target].notna().to_numpy(copy=True)
    blank = int((~has_target).sum())
    usable, notes = roles.with_weight(table, has_target)
    if blank:
        notes.append(say("monitor.blank-targets", rows=blank, target=study.target))
    labels = target_labels(table, study.target, usable)
    found = pd.unique(labels) if study.classes else ()
    if unknown := [label for label in found if find_class(label, study.classes) is None]:
        is_known = ~pd.Series(labels).isin(unknown).to_numpy()
        spelled = [str(label) for label in unknown]
        notes.append(say("monitor.unknown-classes", rows=int((~is_known).sum()), labels=spelled))
        usable[usable], labels = is_known, labels[is_known]
    return usable, labels, notes
