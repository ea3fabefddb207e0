"""`foldwise.score`: judges predictions that were made elsewhere."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from foldwise.api.results.shown import Shown
from foldwise.api.score_input.columns import find_columns
from foldwise.api.score_input.models import read_models
from foldwise.api.score_input.out_of_fold import is_out_of_fold, study_weights
from foldwise.api.score_input.study import its_study, with_its_choices, with_its_verdict
from foldwise.api.score_input.tidying import (
    percentages_as_shares,
    usable_rows,
    with_classes,
    without_idle_doubts,
)
from foldwise.messages import say
from foldwise.metrics.goal import Goal
from foldwise.metrics.kinds.decisions import Amounts
from foldwise.metrics.kinds.losses import RowLoss
from foldwise.metrics.scoring import ScoreResult, judge
from foldwise.metrics.threshold import usual_threshold
from foldwise.report.document import Document
from foldwise.report.score import describe_score
from foldwise.store.results import check_folder_for
from foldwise.table import Data, Kinds, Missing, doubts, read


class Score(Shown):
    """Every metric with its interval, and the paired differences between models."""

    def __init__(self, result: ScoreResult, lang: str | None) -> None:
        self._result = result
        self._lang = lang

    def _to_dict(self, lang: str) -> dict[str, Any]:
        return self._result.to_dict(lang)

    def _describe(self) -> Document:
        return describe_score(self._result)


def score(
    data: Data,
    truth: str,
    pred: str | Sequence[str] | None = None,
    *,
    proba: str | Sequence[str] | None = None,
    task: str | None = None,
    positive: Any = None,
    metric: str | RowLoss | None = None,
    costs: Amounts | None = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    out: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    kinds: Kinds = None,
    missing: Missing = None,
    lang: str | None = None,
) -> Score:
    """Scores the column `pred` against `truth`. Further `pred` columns are compared with the first.

    `proba` names the positive class's probability, a column for each of `pred`. `group` and `time` say which
    rows depend on each other, which widens the intervals. `weight` names a column of row weights.
    """
    goal = Goal(metric, costs)
    check_folder_for("report", out)
    table = read(data, sheet=sheet, encoding=encoding, no_header=no_header, kinds=kinds, missing=missing)
    columns = find_columns(table, truth, pred, proba, group, time, weight)
    if study := its_study(data, table, columns.truth):
        task, goal, positive = with_its_choices(study, task, goal, positive)
    task = task or goal.implied_task(table.labels(columns.truth))
    table = with_classes(percentages_as_shares(table, columns), columns, task)
    table, warnings = usable_rows(without_idle_doubts(table, columns), columns)
    target, models, notes = read_models(table, columns, task=task, goal=goal, positive=positive)
    if columns.group is not None:
        notes.append(say("score.by-group", name=columns.group))
    if columns.time is not None:
        notes.append(say("score.by-time", name=columns.time))
    judged = judge(
        table.name, target, models, warnings, [*table.notes, *notes], out_of_fold=is_out_of_fold(table)
    )
    if is_out_of_fold(table):
        is_described = group is not None or time is not None or columns.weight != study_weights(table)
        judged = with_its_verdict(judged, study, keeps_intervals=is_described)
    cut = None if target.positive is None else usual_threshold(target.metric, target.positive)
    result = Score(
        replace(judged, doubts=tuple(doubts(table.notes)), threshold=cut, weight=columns.weight), lang
    )
    if out is not None:
        result.save(out)
    return result
