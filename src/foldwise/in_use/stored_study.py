"""A finished study with its model."""

from dataclasses import dataclass

from foldwise.in_use.companion import Companion
from foldwise.models.model import Model
from foldwise.study.result import SelectionResult


@dataclass(frozen=True)
class Study:
    result: SelectionResult
    model: Model
    companion: Companion | None = None
