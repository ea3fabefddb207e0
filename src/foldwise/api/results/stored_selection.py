"""What `select` stores. Only saving imports this, since these types bring in the families and the study."""

from dataclasses import dataclass

from foldwise.in_use.companion import Companion
from foldwise.models.recipe import Blend
from foldwise.program.delivered import DeliveredModel
from foldwise.study.result import SelectionResult


@dataclass(frozen=True)
class StoredModel:
    model: DeliveredModel
    blend: Blend
    companion: Companion | None


@dataclass(frozen=True)
class StoredStudy(StoredModel):
    result: SelectionResult
