"""The final choice and its rivals, as the result lists them."""

import math
from typing import Any

from foldwise.messages import Message, say
from foldwise.metrics import paired_standard_error, standard_error
from foldwise.search.cache import Blend, Candidate
from foldwise.search.choice import Choice
from foldwise.search.scorer import Scorer
from foldwise.search.search import Search
from foldwise.study.result import Chosen, Member, Ranked

NEAR_BEST = 1.96  # Paired standard errors.


def describe_choice(choice: Choice) -> Chosen:
    blend = choice.chosen.blend
    members = tuple(
        Member(grid.name, grid.label, grid.params(point), weight) for weight, (grid, point) in blend
    )
    return Chosen(*_identity(blend), members, choice.reason)


def rank(search: Search) -> tuple[Ranked, ...]:
    """Best first, and failures last."""
    cache, folds, choice = search.cache, search.folds, search.final_choice
    metric, on_training = cache.data.target.metric, Scorer.of_folds(cache.data, folds.training)
    ordered = sorted(choice.finalists, key=lambda one: one.shortfall)
    best, ranked = ordered[0], []
    for one in ordered:
        noise = paired_standard_error(metric, one.predictions, best.predictions)
        ranked.append(
            Ranked(
                *_identity(one.blend),
                validation=float(metric.score(one.predictions)),
                train=on_training.score(cache.blended(one.blend, folds.final, folds.training), one.decision),
                standard_error=standard_error(metric, one.predictions),
                near_best=one.shortfall - best.shortfall <= NEAR_BEST * noise,
                chosen=one is choice.chosen,
            )
        )
    for candidate in _failures(search):
        identity = _identity(((1.0, candidate),))
        ranked.append(Ranked(*identity, math.nan, math.nan, math.nan, False, False, cache.errors[candidate]))
    return tuple(ranked)


def _failures(search: Search) -> list[Candidate]:
    """Each of the user's candidates that failed, and the first of a built-in grid with no point left."""
    standing = {one.lead for one in search.final_choice.finalists}
    failures = []
    for grid in search.final_shortlist:
        candidates = [Candidate(grid, point) for point in range(len(grid.points))]
        failed = [one for one in candidates if one in search.cache.errors and one not in standing]
        if grid.family.is_supplied:
            failures += failed
        elif standing.isdisjoint(candidates):
            failures += failed[:1]
    return failures


def _identity(blend: Blend) -> tuple[str, Message, dict[str, Any]]:
    """Its name, label and settings."""
    if len(blend) == 1:
        grid, point = blend[0][1]
        return grid.name, grid.label, grid.params(point)
    params = {grid.name: {"weight": weight, **grid.params(point)} for weight, (grid, point) in blend}
    return "blend", say("models.blend", members=len(blend)), params
