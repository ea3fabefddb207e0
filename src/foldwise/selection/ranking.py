"""The final choice and its rivals, as the result lists them."""

import math
from typing import Any

import numpy as np

from foldwise.messages import Message, say
from foldwise.metrics import paired_standard_error, standard_error
from foldwise.selection.choice import Blend, Choice, Finalist
from foldwise.selection.lines import Line, Pick
from foldwise.selection.result import Chosen, Member, Ranked
from foldwise.selection.trials import Trials

NEAR_BEST = 1.96  # Paired standard errors.


def describe_choice(lines: list[Line], choice: Choice) -> Chosen:
    members = tuple(
        Member(lines[pick.line].name, lines[pick.line].label, lines[pick.line].params(pick.point), weight)
        for weight, pick in choice.chosen.blend
    )
    return Chosen(*_identity(lines, choice.chosen.blend), members, choice.reason)


def rank(trials: Trials, choice: Choice, reach: dict[int, int]) -> tuple[Ranked, ...]:
    metric = trials.data.target.metric
    ordered = sorted(choice.finalists, key=lambda one: (one.shortfall, len(one.blend), one.lead))
    best = ordered[0]
    ranked = [
        Ranked(
            *_identity(trials.lines, one.blend),
            validation=float(metric.score(one.predictions)),
            train=_training_score(trials, one),
            standard_error=standard_error(metric, one.predictions),
            near_best=one.shortfall - best.shortfall
            <= NEAR_BEST * paired_standard_error(metric, one.predictions, best.predictions),
            chosen=one is choice.chosen,
        )
        for one in ordered
    ]
    for pick, error in failures(trials, choice, reach).items():
        identity = _identity(trials.lines, ((1.0, pick),))
        ranked.append(Ranked(*identity, math.nan, math.nan, math.nan, False, False, error))
    return tuple(ranked)


def failures(trials: Trials, choice: Choice, reach: dict[int, int]) -> dict[Pick, Message]:
    """Each of the user's candidates that failed, and each built-in line with no point left."""
    standing = {one.lead for one in choice.finalists}
    failed: dict[Pick, Message] = {}
    for pick in sorted(trials.errors):
        if pick.line not in reach or pick in standing:
            continue
        if trials.lines[pick.line].is_own or all(other.line != pick.line for other in [*standing, *failed]):
            failed[pick] = trials.errors[pick]
    return failed


def _identity(lines: list[Line], blend: Blend) -> tuple[str, Message, dict[str, Any]]:
    if len(blend) == 1:
        line, point = lines[blend[0][1].line], blend[0][1].point
        return line.name, line.label, line.params(point)
    params = {lines[p.line].name: {"weight": weight, **lines[p.line].params(p.point)} for weight, p in blend}
    return "blend", say("models.blend", members=len(blend)), params


def _training_score(trials: Trials, one: Finalist) -> float:
    nest = trials.nest
    outputs = np.sum(
        [w * trials.outputs(nest.final, p.line, p.point + 1, nest.training)[p.point] for w, p in one.blend],
        axis=0,
    )
    if not np.isfinite(outputs).all():
        return math.nan
    judge = trials.judge(nest.training)
    return float(judge.metric.score(judge.predictions(outputs, one.decision.predicted(outputs))))
