"""A model as it is saved without its study, and what it still holds of single rows.

The default families keep nothing of one row (`models/privacy.py`), so little is left to do here.
"""

from dataclasses import replace

from foldwise.in_use.companion import Companion
from foldwise.messages import Message, say
from foldwise.models.families.forest import Trees
from foldwise.models.families.neighbours import KnownRows
from foldwise.models.families.stacking import Stack
from foldwise.models.model import Model
from foldwise.models.storing import supplied_estimators
from foldwise.models.views.kernel import Kernel


def for_a_stranger(model: Model, companion: Companion | None) -> tuple[Model, list[Message]]:
    """A model that gives the same outputs, and what its owner should know before handing it over."""
    notes = []
    if any(isinstance(member.predictor, KnownRows) for member in model.members):
        notes.append(say("alone.neighbours"))
    if supplied_estimators(model):
        notes.append(say("alone.own-estimator"))
    if companion is None or companion.rare_classes is None:
        return model, [*notes, say("alone.earlier-release", held=_held_by_earlier_release(model))]
    if not companion.rare_classes:
        return model, notes
    if not isinstance(model.classes[0], str):  # A stand-in would change the type of every prediction.
        labels = [str(model.classes[place]) for place in companion.rare_classes]
        return model, [*notes, say("alone.rare-classes-kept", labels=labels)]
    stand_ins = {place: f"(rare class {number})" for number, place in enumerate(companion.rare_classes, 1)}
    classes = tuple(stand_ins.get(place, label) for place, label in enumerate(model.classes))
    notes.append(say("alone.rare-classes-renamed", labels=list(stand_ins.values())))
    return replace(model, classes=classes), notes


def _held_by_earlier_release(model: Model) -> list[Message]:
    held = []
    if any(isinstance(member.view.expansion, Kernel) for member in model.members):
        held.append(say("alone.kernel-rows"))
    if any(isinstance(member.predictor, Trees | Stack) for member in model.members):
        held.append(say("alone.forest-leaves"))
    if any(column.kind in ("category", "text") for column in model.schema.columns) or model.classes:
        held.append(say("alone.rare-labels"))
    return [*held, say("alone.extreme-cells")]
