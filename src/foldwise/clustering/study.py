"""The study without a target, from the request to the result."""

from dataclasses import replace

import numpy as np

from foldwise.clustering.agreement import agreement
from foldwise.clustering.grounds import Grounds, choose_grounds, sample
from foldwise.clustering.labelling import offer
from foldwise.clustering.methods import refined
from foldwise.clustering.model import Model
from foldwise.clustering.portrait import describe_groups, draw_map, rows_to_show
from foldwise.clustering.request import Request
from foldwise.clustering.result import Candidate, Study, Task, TaskScore
from foldwise.clustering.rules import NOISE, numbers_by_size
from foldwise.clustering.search import Found, Search, Trial
from foldwise.clustering.task import judge_by_task
from foldwise.clustering.topics import TextSpace
from foldwise.messages import InputError, Message, Progress, say

REFINING_ROWS = 100_000
EXAMPLE_COLUMNS = 10
FEW_ROWS = 30
NEARLY_ALL = 0.95


def run_study(request: Request, progress: Progress) -> Study:
    """The groups are settled before the labels or the task's target are looked at."""
    features, seed = request.features, request.seed
    progress(say("cluster.doing-columns"), 0.0)
    texts = [column.name for column in request.schema.columns if column.kind == "text"]
    grounds = choose_grounds(features, texts, seed)
    found = _search(request, grounds, progress)
    points, placed = Model(grounds.space, None).locate(features)
    model, groups = _deliver(grounds, found.chosen, points, placed, seed)

    task, task_scores = _task(request, grounds, found, progress)
    candidates = {trial: _candidate(trial, task_scores.get(trial)) for trial in _ranked(found)}
    shown = rows_to_show(groups, placed if model.space.columns else np.ones_like(placed), seed)
    named = features.join(request.visible[list(request.identifiers[:1])])
    columns = (*request.identifiers[:1], *model.space.columns[:EXAMPLE_COLUMNS])
    labels, k = request.labels, int(groups.max()) + 1
    return Study(
        name=request.name,
        schema=request.schema.select(model.space.columns or request.schema.names),
        model=model,
        groups=groups,
        has_structure=found.has_structure,
        strongest=found.best.separation.strongest if found.best else np.nan,
        reference=found.reference,
        chosen=candidates[found.chosen] if found.chosen else None,
        second=candidates[found.second] if found.second else None,
        candidates=tuple(candidates.values()),
        described=describe_groups(named, model.space, points, groups, shown, columns),
        example_columns=columns,
        row_map=draw_map(features, model.space, points, groups, shown),
        labelled=agreement(labels.source, labels.values, groups[labels.rows], k, seed) if labels else None,
        task=task,
        to_label=offer(request.visible, labels, seed),
        notes=(*request.notes, *grounds.notes, *_notes(grounds, found, placed)),
    )


def _search(request: Request, grounds: Grounds, progress: Progress) -> Found:
    ks, distinct = request.ks, grounds.evidence.cloud.distinct
    if ks and ks[0] > distinct:
        raise InputError("cluster.fewer-distinct-than-k", distinct=distinct, k=ks[0])
    return Search(grounds.evidence, request.seed, progress).run(ks)


def _deliver(
    grounds: Grounds, chosen: Trial | None, points: np.ndarray, placed: np.ndarray, seed: int
) -> tuple[Model, np.ndarray]:
    """The model, with its groups numbered from the largest down, and every row's group by that model."""
    if chosen is None:
        model = Model(grounds.space, None)
        return model, model.groups_of(points, placed)
    rule = chosen.partition.rule
    if placed.sum() > 2 * len(grounds.evidence.cloud):
        rule = refined(chosen.partition, points[sample(np.flatnonzero(placed), REFINING_ROWS, seed)])
    groups = Model(grounds.space, rule).groups_of(points, placed)
    numbers = numbers_by_size(groups, chosen.partition.k)
    return Model(grounds.space, replace(rule, groups=numbers[rule.groups])), numbers[groups]


def _ranked(found: Found) -> list[Trial]:
    return sorted(found.trials, key=lambda trial: (trial is not found.chosen, -trial.score))


def _candidate(trial: Trial, task: TaskScore | None) -> Candidate:
    partition, score = trial.partition, None if trial.stability is None else float(trial.score)
    separation = float(trial.separation.total)
    return Candidate(partition.method, partition.k, separation, partition.noise, trial.stability, score, task)


def _task(
    request: Request, grounds: Grounds, found: Found, progress: Progress
) -> tuple[Task | None, dict[Trial, TaskScore]]:
    if request.goal is None:
        return None, {}
    compared = [trial for trial in found.trials if trial.stability is not None]
    partitions = [trial.partition for trial in compared]
    task, scores = judge_by_task(
        request.features, request.schema, request.goal, grounds.space, partitions, request.seed, progress
    )
    by_trial = dict(zip(compared, scores, strict=True))
    return replace(task, chosen=by_trial[found.chosen]) if found.chosen else task, by_trial


def _notes(grounds: Grounds, found: Found, placed: np.ndarray) -> list[Message]:
    searched = len(grounds.evidence.cloud)
    if grounds.evidence.cloud.distinct == 1:
        return [say("cluster.identical")]
    notes = []
    if found.chosen and not placed.all():
        code = "cluster.unplaced-texts" if isinstance(grounds.space, TextSpace) else "cluster.unplaced-rows"
        notes.append(say(code, rows=int((~placed).sum()), noise=NOISE))
    if searched < NEARLY_ALL * placed.sum():
        notes.append(say("cluster.sampled", searched=searched, rows=len(placed)))
    if searched < FEW_ROWS and not found.has_structure:
        notes.append(say("cluster.few-rows", rows=searched))
    return notes
