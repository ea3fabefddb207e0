"""A model as it is saved without its study, and what it still holds of single rows.

The default families keep nothing of one row (`models/privacy.py`), so little is left to do here.
"""

from collections.abc import Collection
from dataclasses import replace

from foldwise.in_use.companion import Companion
from foldwise.messages import Message, say
from foldwise.program.delivered import DeliveredModel


def for_a_stranger(
    model: DeliveredModel, families: Collection[str], companion: Companion | None
) -> tuple[DeliveredModel, list[Message]]:
    """A model that gives the same outputs, and what its owner should know before handing it over."""
    notes = []
    if "knn" in families:
        notes.append(say("alone.neighbours"))
    if "supplied" in families:
        notes.append(say("alone.own-estimator"))
    if companion is None or companion.rare_classes is None:
        return model, [*notes, say("alone.earlier-release", held=_held_by_earlier_release(model, families))]
    if not companion.rare_classes:
        return model, notes
    if not isinstance(model.classes[0], str):  # A stand-in would change the type of every prediction.
        labels = [str(model.classes[place]) for place in companion.rare_classes]
        return model, [*notes, say("alone.rare-classes-kept", labels=labels)]
    stand_ins = {place: f"(rare class {number})" for number, place in enumerate(companion.rare_classes, 1)}
    classes = tuple(stand_ins.get(place, label) for place, label in enumerate(model.classes))
    notes.append(say("alone.rare-classes-renamed", labels=list(stand_ins.values())))
    return replace(model, classes=classes), notes


def _held_by_earlier_release(model: DeliveredModel, families: Collection[str]) -> list[Message]:
    held = []
    if "kernel" in families:
        held.append(say("alone.kernel-rows"))
    if "forest" in families or "stacking" in families:
        held.append(say("alone.forest-leaves"))
    if any(column.kind in ("category", "text") for column in model.schema.columns) or model.classes:
        held.append(say("alone.rare-labels"))
    return [*held, say("alone.extreme-cells")]
