"""The final choice and its rivals, by their names and settings."""

from typing import Any

from foldwise.messages import Message, say
from foldwise.search.choosing.choice import Choice
from foldwise.search.choosing.search import Search
from foldwise.search.fitting.cache import Blend, Candidate
from foldwise.search.outcome import Rival
from foldwise.search.records import Chosen, Member
from foldwise.search.scorer import Scorer


def describe_choice(choice: Choice) -> Chosen:
    blend = choice.chosen.blend
    members = tuple(
        Member(grid.name, grid.label, grid.params(point), weight) for weight, (grid, point) in blend
    )
    return Chosen(*_identity(blend), members, choice.reason)


def rivals(search: Search) -> tuple[Rival, ...]:
    cache, folds, choice = search.cache, search.folds, search.final_choice
    on_training, found = Scorer.of_folds(cache.data, folds.training), []
    for one in choice.finalists:
        train_score = on_training.score(cache.blended(one.blend, folds.final, folds.training), one.decision)
        name, label, params = _identity(one.blend)
        if one is choice.at_best_setting:
            label = say("select.at-best-setting", model=label)
        found.append(
            Rival(
                name,
                label,
                params,
                one.predictions,
                train_score,
                one is choice.chosen,
                one in choice.as_good,
            )
        )
    for candidate in _failures(search):
        found.append(Rival(*_identity(((1.0, candidate),)), error=cache.errors[candidate]))
    return tuple(found)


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
