"""A model's settings in words. The JSON and the printed code have their exact names."""

from collections.abc import Mapping
from typing import Any

from foldwise.messages import Message, say
from foldwise.messages.catalogue import templates
from foldwise.report.document import Text
from foldwise.search.records import Chosen, Member
from foldwise.study.result import Ranked, SelectionResult

LONGEST_BRIEF_SETTINGS = 48


def settings(model: Chosen | Member | Ranked) -> Text:
    return _listed(_each_setting(model))


def share(label: Message, weight: float) -> Message:
    return say("findings.share", model=label, weight=weight)


def of_candidate(candidate: Ranked, result: SelectionResult) -> Text:
    """A blend's members, each of which is a candidate too; or one model's settings."""
    if not _is_blend(candidate):
        return settings(candidate)
    labels = {one.name: one.label for one in result.candidates}
    return _listed([share(labels[name], member["weight"]) for name, member in candidate.params.items()])


def make_up(chosen: Chosen) -> Text:
    """A blend's members with their weights, or one model's settings."""
    if len(chosen.members) > 1:
        return _listed([share(member.label, member.weight) for member in chosen.members])
    return settings(chosen)


def make_up_briefly(chosen: Chosen) -> Text:
    if len(chosen.members) > 1:
        largest = max(chosen.members, key=lambda member: member.weight)
        return say("findings.largest-share", share=share(largest.label, largest.weight))
    text = settings(chosen)
    return text if isinstance(text, Message) and len(text.text("en")) <= LONGEST_BRIEF_SETTINGS else ""


def _is_blend(model: Ranked) -> bool:
    return any(isinstance(value, Mapping) and "weight" in value for value in model.params.values())


def _each_setting(model: Chosen | Member | Ranked) -> list[Text]:
    if model.label.code == "models.own":  # The user chose these names.
        return [f"{name}={_as_typed(value)}" for name, value in model.params.items()]
    worded = templates("settings", "en")
    return [say(f"settings.{name}", value=value) for name, value in model.params.items() if name in worded]


def _as_typed(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _listed(items: list[Text]) -> Text:
    return say("checks.list", items=items) if items else ""
