"""The study without a target, from the inputs to the result."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.clustering.assignment import NOISE, numbers_by_size
from foldwise.clustering.describing.groups import describe_groups, draw_map, rows_to_show
from foldwise.clustering.inputs import Inputs
from foldwise.clustering.judging.agreement import agreement
from foldwise.clustering.judging.labels import rows_to_label
from foldwise.clustering.judging.restating import restated_column
from foldwise.clustering.judging.task import judge_by_task
from foldwise.clustering.model import ClusterModel
from foldwise.clustering.result import Candidate, ClusterStudy, TaskResult, TaskScore
from foldwise.clustering.sampling import sample_rows
from foldwise.clustering.search.methods import refined
from foldwise.clustering.search.sample import SEARCH_ROWS, SearchSample, choose_sample
from foldwise.clustering.search.trials import ClusterSearch, SearchResult, Trial
from foldwise.clustering.space.text import TextSpace
from foldwise.messages import InputError, Message, Progress, say

REFINING_ROWS = 100_000
EXAMPLE_COLUMNS = 10
FEW_ROWS = 30
NEARLY_ALL = 0.95
MOST_RESTATED = 4  # Each costs a search.


def run_study(inputs: Inputs, progress: Progress) -> ClusterStudy:
    """The groups are settled before the labels or the task's target are looked at."""
    features, seed = inputs.features, inputs.seed
    progress(say("cluster.doing-columns"), 0.0)
    sample, found = _search(inputs, progress)
    points, placed = ClusterModel(sample.space).locate(features)
    model, groups = _deliver(sample, found.chosen, points, placed, seed)

    task, task_scores = _judge_by_task(inputs, sample, found, progress)
    ranked = sorted(found.trials, key=lambda trial: (trial is not found.chosen, -trial.score))
    candidates = {trial: _candidate(trial, task_scores.get(trial)) for trial in ranked}
    shown = rows_to_show(groups, placed if model.space.columns else np.ones_like(placed), seed)
    named = features.join(inputs.visible[list(inputs.identifiers[:1])])
    columns = (*inputs.identifiers[:1], *model.space.columns[:EXAMPLE_COLUMNS])
    labels, k = inputs.labels, int(groups.max()) + 1
    return ClusterStudy(
        name=inputs.name,
        schema=inputs.schema.select(model.space.columns or inputs.schema.names),
        model=model,
        groups=groups,
        has_structure=found.has_structure,
        strongest=found.best.separation.strongest if found.best else np.nan,
        reference=found.reference,
        chosen=candidates[found.chosen] if found.chosen else None,
        second=candidates[found.second] if found.second else None,
        candidates=tuple(candidates.values()),
        described=describe_groups(named, model.space, points, groups, shown, columns, inputs.row_numbers),
        example_columns=columns,
        row_map=draw_map(features, model.space, points, groups, shown, inputs.row_numbers),
        labelled=agreement(labels.source, labels.values, groups[labels.rows], k, seed) if labels else None,
        task=task,
        to_label=rows_to_label(inputs.visible, labels, seed),
        notes=(*inputs.notes, *sample.notes, *_notes(sample, found, placed)),
        failed_test=found.failed_test,
    )


def _search(inputs: Inputs, progress: Progress) -> tuple[SearchSample, SearchResult]:
    """Where the best groups only restate a column, it searches again without that one."""
    features, seed, restated = inputs.features, inputs.seed, list[str]()
    texts = [column.name for column in inputs.schema.columns if column.kind == "text"]
    sample = choose_sample(features, texts, seed)
    distinct = sample.evidence.cloud.distinct
    if inputs.ks and inputs.ks[0] > distinct:
        raise InputError("cluster.fewer-distinct-than-k", distinct=distinct, k=inputs.ks[0])
    found = ClusterSearch(sample.evidence, seed, progress).run(inputs.ks)
    while len(restated) < MOST_RESTATED and (name := _restated(features, sample, found, seed)):
        without = choose_sample(features.drop(columns=[*restated, name]), texts, seed)
        if inputs.ks and inputs.ks[0] > without.evidence.cloud.distinct:
            break
        restated.append(name)
        sample, found = (
            without,
            ClusterSearch(without.evidence, seed, lambda doing, share: None).run(inputs.ks),
        )
    notes = (say("cluster.restated", names=restated),) if restated else ()
    return replace(sample, notes=(*notes, *sample.notes)), found


def _restated(features: pd.DataFrame, sample: SearchSample, found: SearchResult, seed: int) -> str | None:
    if found.best is None or not found.has_structure or isinstance(sample.space, TextSpace):
        return None
    rows = features.iloc[sample_rows(np.arange(len(features)), SEARCH_ROWS, seed)]
    model = ClusterModel(sample.space, found.best.partition.rule)
    return restated_column(rows[list(sample.space.columns)], model.predict(rows))


def _deliver(
    sample: SearchSample, chosen: Trial | None, points: np.ndarray, placed: np.ndarray, seed: int
) -> tuple[ClusterModel, np.ndarray]:
    """The model, with its groups numbered from the largest down, and every row's group by that model."""
    if chosen is None:
        model = ClusterModel(sample.space)
        return model, model.groups_of(points, placed)
    rule = chosen.partition.rule
    if placed.sum() > 2 * len(sample.evidence.cloud):
        rule = refined(chosen.partition, points[sample_rows(np.flatnonzero(placed), REFINING_ROWS, seed)])
    groups = ClusterModel(sample.space, rule).groups_of(points, placed)
    numbers = numbers_by_size(groups, chosen.partition.k)
    return ClusterModel(sample.space, replace(rule, groups=numbers[rule.groups])), numbers[groups]


def _candidate(trial: Trial, task: TaskScore | None) -> Candidate:
    partition, separation = trial.partition, float(trial.separation.total)
    score = None if trial.stability is None else float(trial.score)
    return Candidate(partition.method, partition.k, separation, partition.noise, trial.stability, score, task)


def _judge_by_task(
    inputs: Inputs, sample: SearchSample, found: SearchResult, progress: Progress
) -> tuple[TaskResult | None, dict[Trial, TaskScore]]:
    if inputs.task_target is None:
        return None, {}
    compared = [trial for trial in found.trials if trial.stability is not None]
    partitions = [trial.partition for trial in compared]
    task, scores = judge_by_task(
        inputs.features, inputs.schema, inputs.task_target, sample.space, partitions, inputs.seed, progress
    )
    by_trial = dict(zip(compared, scores, strict=True))
    if found.chosen:
        task = replace(task, chosen=by_trial[found.chosen])
    return task, by_trial


def _notes(sample: SearchSample, found: SearchResult, placed: np.ndarray) -> list[Message]:
    searched = len(sample.evidence.cloud)
    if sample.evidence.cloud.distinct == 1:
        return [say("cluster.identical")]
    notes = []
    if found.chosen and not placed.all():
        code = "cluster.unplaced-texts" if isinstance(sample.space, TextSpace) else "cluster.unplaced-rows"
        notes.append(say(code, rows=int((~placed).sum()), noise=NOISE))
    if searched < NEARLY_ALL * placed.sum():
        notes.append(say("cluster.sampled", searched=searched, rows=len(placed)))
    if searched < FEW_ROWS and not found.has_structure:
        notes.append(say("cluster.few-rows", rows=searched))
    return notes
