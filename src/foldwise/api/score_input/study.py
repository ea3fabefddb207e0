"""`score` on a study's `oof.csv`. The study knows more than the file shows, so its answer stands."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.api.score_input.out_of_fold import is_out_of_fold
from foldwise.messages import InputError, say
from foldwise.metrics import Metric
from foldwise.metrics.goal import Goal
from foldwise.metrics.kinds.decisions import AtLeast, Cost
from foldwise.metrics.scoring import ScoreResult, StudyVerdict
from foldwise.table import Data, Table

if TYPE_CHECKING:
    from foldwise.study.result import SelectionResult


def its_study(data: Data, table: Table, truth: str) -> "SelectionResult | None":
    """The study in the file's folder, if the file has that study's out-of-fold rows."""
    if not (is_out_of_fold(table) and truth == "truth" and isinstance(data, str | os.PathLike)):
        return None
    study = _study_beside(Path(data).expanduser())
    return study if study and np.array_equal(table.frame["row"], study.out_of_fold.rows + 1) else None


def with_its_choices(study: "SelectionResult", task: Any, goal: Goal, positive: Any) -> tuple[Any, Goal, Any]:
    """The task, the metric and the positive class: the study's, unless the user has named others."""
    if task not in (None, study.task):
        return task, goal, positive
    if goal == Goal() and study.metric_label.code != "metrics.own":
        goal = Goal(study.judged_by)
    if positive is None and study.positive is not None:
        positive = study.classes[study.positive]
    return study.task, goal, positive


def with_its_verdict(
    scored: ScoreResult, study: "SelectionResult | None", *, keeps_intervals: bool
) -> ScoreResult:
    """`keeps_intervals`: the user said how the rows count, so only warnings are added."""
    if study is None or not _made(study, scored):
        return replace(scored, notes=(*scored.notes, say("score.out-of-fold")))
    from foldwise.study.verdict import decide

    verdict = decide(study)
    scored = replace(scored, warnings=(*(check.message for check in verdict.warnings), *scored.warnings))
    its_verdict = StudyVerdict(verdict.code, verdict.message)
    if verdict.code == "too-good":
        scored = replace(scored, study=its_verdict)
    if keeps_intervals or study.positive != scored.target.positive:
        return scored
    is_judged_alike = _is_judged_alike(study, scored.target.metric)
    known = {name: one for name, one in study.metrics.items() if is_judged_alike or name != Cost.name}
    estimates = {name: known.get(name, own) for name, own in scored.metrics.items()}
    scored = replace(scored, metrics=estimates, notes=(*scored.notes, say("score.of-study")))
    if not is_judged_alike:
        note = say("score.study-verdict", metric=study.metric_label, verdict=verdict.message)
        return replace(scored, notes=(*scored.notes, note))
    cause = None if study.beats_baseline else study.why_not_better or "too-few-rows"
    return replace(scored, baseline=study.baseline, why_not_better=cause, study=its_verdict)


def _is_judged_alike(study: "SelectionResult", metric: Metric) -> bool:
    if isinstance(metric, Cost) and not np.array_equal(metric.matrix, study.costs or ()):
        return False
    return study.metric == metric.name and (study.at_least is not None) == isinstance(metric, AtLeast)


def _study_beside(path: Path) -> "SelectionResult | None":
    from foldwise.store.saved import saved_kind, saved_part
    from foldwise.study.result import SelectionResult

    try:
        is_select = saved_kind(path.parent) == "select"
        return saved_part(path.parent, "result", SelectionResult) if is_select else None
    except InputError:  # The folder holds no study that can be read. The file can still be scored.
        return None


def _made(study: "SelectionResult", scored: ScoreResult) -> bool:
    made, given = study.out_of_fold, scored.predictions
    if len(made.truth) != len(given) or len(study.classes) != given.n_classes:
        return False
    pairs = ((made.truth, given.truth), (made.predicted, given.predicted))
    return all(np.allclose(ours, theirs, rtol=1e-9, atol=0) for ours, theirs in pairs)
