"""Judges clusterings by a supervised task: one fixed linear model, without the groups and with them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV

from foldwise.checks import find_copies
from foldwise.clustering.model import ClusterModel
from foldwise.clustering.result import TaskResult, TaskScore
from foldwise.clustering.sampling import sample_rows
from foldwise.clustering.search.methods import Partition
from foldwise.clustering.search.sample import table_sample, text_sample
from foldwise.clustering.search.trials import refit
from foldwise.clustering.space.table import TableSpace
from foldwise.clustering.space.text import TextSpace
from foldwise.messages import InputError, Progress, say
from foldwise.metrics import Estimate, Predictions, difference, estimate
from foldwise.metrics.target import Target, decide_target
from foldwise.models.encoders.encoder import Encoder
from foldwise.splits import Splitter
from foldwise.table import Schema, Table

FOLDS = 5
LEAST_ROWS = 20
MOST_ROWS = 10_000
PENALTIES = np.geomspace(1e-3, 1e4, 15)


@dataclass(frozen=True)
class TaskTarget:
    """The rows of the table that have the target, and its values there."""

    target: Target
    rows: np.ndarray
    truth: np.ndarray


def read_task_target(table: Table, name: str, seed: int) -> TaskTarget:
    labels = table.labels(name)
    target = decide_target(labels, name)
    if len(labels) < LEAST_ROWS:
        raise InputError("cluster.task-too-few-rows", name=name, rows=len(labels), least=LEAST_ROWS)
    used = sample_rows(np.arange(len(labels)), MOST_ROWS, seed)
    return TaskTarget(target, np.flatnonzero(table.frame[name].notna())[used], target.encode(labels)[used])


def judge_by_task(
    frame: pd.DataFrame,
    schema: Schema,
    task_target: TaskTarget,
    space: TableSpace | TextSpace,
    partitions: Sequence[Partition],
    seed: int,
    progress: Progress,
) -> tuple[TaskResult, list[TaskScore]]:
    """The task as one group leaves it, and its score with each partition's method and k.

    `frame` lacks the target. Every fold finds its own groups, from all the rows that it does not score.
    """
    target, rows = task_target.target, frame.iloc[task_target.rows]
    units = find_copies(rows)
    everyone = np.arange(len(rows))
    groups = everyone if units is None else units
    predicted = np.empty((1 + len(partitions), len(rows)), dtype=task_target.truth.dtype)
    splits = Splitter(task_target.truth, target.n_classes, seed, units).folds(everyone, FOLDS)
    for done, (train, test) in enumerate(splits):
        progress(say("cluster.doing-task"), 0.9 + 0.1 * done / FOLDS)
        known = frame.iloc[np.delete(np.arange(len(frame)), task_target.rows[test])]
        groupings = _groupings(known, rows, schema, space, partitions, seed)
        encoder, features = Encoder.fit(
            rows.iloc[train], schema, task_target.truth[train], target.n_classes, groups[train]
        )
        held_out = encoder.program(rows.iloc[test])
        for index, flags in enumerate([np.empty((len(rows), 0)), *groupings]):
            inputs = np.hstack([features, flags[train]]), np.hstack([held_out, flags[test]])
            predicted[index, test] = _predict(target, task_target.truth[train], *inputs)
    without, *others = (
        Predictions(
            task_target.truth, values, None, target.n_classes, target.positive, groups=units, widened=True
        )
        for values in predicted
    )
    metric = target.metric
    scores = []
    for grouped in others:
        higher, lower = (grouped, without) if metric.higher_is_better else (without, grouped)
        scores.append(TaskScore(estimate(metric, grouped), gain=difference(metric, higher, lower)))
    one_group = TaskScore(estimate(metric, without), gain=Estimate(0.0, 0.0, 0.0))
    return TaskResult(target.name, metric.name, len(rows), one_group.score, one_group), scores


def _groupings(
    known: pd.DataFrame,
    rows: pd.DataFrame,
    schema: Schema,
    space: TableSpace | TextSpace,
    partitions: Sequence[Partition],
    seed: int,
) -> list[np.ndarray]:
    """For each partition, a 0/1 column a group for `rows`, with everything fitted on `known`."""
    if not partitions:
        return []
    if isinstance(space, TextSpace):
        sample = text_sample(known[space.column], seed)
    else:
        sample = table_sample(known[[one.name for one in schema.columns if one.kind != "text"]], seed)
    points, placed = ClusterModel(sample.space).locate(rows)
    flags = []
    for again in refit(partitions, sample.evidence.cloud, seed):
        groups = ClusterModel(sample.space, again.rule if again else None).groups_of(points, placed)
        flags.append(groups[:, None] == np.arange(again.parts if again else 0))
    return flags


def _predict(target: Target, truth: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    if not target.n_classes:
        return RidgeCV(PENALTIES).fit(train, truth).predict(test)
    if (truth == truth[0]).all():
        return np.full(len(test), truth[0])
    # F1 is the metric where a class is rare, and a model that ignores that class scores 0 either way.
    model = LogisticRegression(class_weight="balanced" if target.metric.tunes_threshold else None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(train, truth).predict(test)
