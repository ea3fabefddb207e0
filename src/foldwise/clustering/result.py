"""What a study found. These records are stored: a field may be added with a default, and none renamed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.clustering.model import ClusterModel
from foldwise.messages import Message, say
from foldwise.metrics import Estimate, json_number
from foldwise.table import Schema, doubts

FORMAT = 1
TRAITS_IN_A_LINE = 3


@dataclass(frozen=True)
class Example:
    """`row` counts from 1, without the header. `near` is the group that a borderline row is close to."""

    row: int
    values: tuple[Any, ...]
    near: int | None = None
    number: int | None = None  # As a spreadsheet numbers the row. A study of 0.1.0 has none.


@dataclass(frozen=True)
class Trait:
    """What marks a group in one column, and what the other rows have there."""

    short: Message
    elsewhere: Message


@dataclass(frozen=True)
class Group:
    size: int
    traits: tuple[Trait, ...]
    phrases: tuple[str, ...]
    typical: tuple[Example, ...]
    borderline: tuple[Example, ...]


@dataclass(frozen=True, eq=False)
class RowMap:
    """`axes` names the columns drawn, if they are the table's own. A `flat` map's heights are random."""

    rows: np.ndarray
    places: np.ndarray
    groups: np.ndarray
    axes: tuple[str, ...]
    flat: bool
    texts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Agreement:
    """`chance` is each measure's mean when the same labels are shuffled. `counts` is labels × groups."""

    source: str
    rows: int
    estimates: dict[str, Estimate]
    chance: dict[str, float]
    labels: tuple[str, ...]
    counts: np.ndarray  # The last column is noise.

    def to_dict(self) -> dict[str, Any]:
        estimates = {name: estimate.to_dict() for name, estimate in self.estimates.items()}
        return {"rows": self.rows, **estimates, "chance": dict(self.chance)}


@dataclass(frozen=True)
class TaskScore:
    score: Estimate
    gain: Estimate


@dataclass(frozen=True)
class Candidate:
    """One method at one k. Those that could not win were not resampled, and have no stability or score."""

    method: str
    k: int
    separation: float
    noise: float
    stability: float | None
    score: float | None
    task: TaskScore | None = None

    def to_dict(self) -> dict[str, Any]:
        figures = {
            name: json_number(getattr(self, name)) for name in ("score", "separation", "stability", "noise")
        }
        task = {"with": self.task.score.to_dict(), "gain": self.task.gain.to_dict()} if self.task else {}
        return {"method": self.method, "k": self.k, **figures, **task}


@dataclass(frozen=True)
class TaskResult:
    """`chosen` is the score with the delivered groups."""

    target: str
    metric: str
    rows: int
    without: Estimate
    chosen: TaskScore

    def to_dict(self) -> dict[str, Any]:
        estimates = {"without": self.without, "with": self.chosen.score, "gain": self.chosen.gain}
        about = {"target": self.target, "metric": self.metric, "rows": self.rows}
        return about | {name: estimate.to_dict() for name, estimate in estimates.items()}


@dataclass(frozen=True, eq=False)
class ClusterStudy:
    """`groups` has each input row's group, or -1. `chosen` is None when all rows are one group.

    `strongest` is the best candidate's clearest separation; `reference` the most that one cloud gave.
    """

    name: str
    schema: Schema
    model: ClusterModel
    groups: np.ndarray
    has_structure: bool
    strongest: float
    reference: float
    chosen: Candidate | None
    second: Candidate | None
    candidates: tuple[Candidate, ...]
    described: tuple[Group, ...]
    example_columns: tuple[str, ...]
    row_map: RowMap | None
    labelled: Agreement | None
    task: TaskResult | None
    to_label: bytes
    notes: tuple[Message, ...]
    failed_test: Message | None = None  # Why the groups are not real. A study of 0.1.0 does not say.

    @property
    def k(self) -> int:
        return len(self.described)

    @property
    def noise(self) -> float:
        return float(np.mean(self.groups < 0))

    @property
    def compared(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.stability is not None]

    def description(self, group: Group) -> Message:
        if group.phrases:
            return say("cluster.phrases", phrases=group.phrases)
        if not group.traits:
            return say("cluster.all-rows" if self.k == 1 else "cluster.no-trait")
        return say("cluster.phrases", phrases=[trait.short for trait in group.traits[:TRAITS_IN_A_LINE]])

    def to_dict(self, lang: str) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "rows": len(self.groups),
            "features": list(self.model.space.columns),
            "k": self.k,
            "method": self.chosen.method if self.chosen else "none",
            "has_structure": self.has_structure,
            "stability": self.chosen.stability if self.chosen else None,
            "separation": self.chosen.separation if self.chosen else None,
            "noise": self.noise,
            "second_k": self.second.k if self.second else None,
            "clusters": [self._group_dict(group, lang) for group in self.described],
            "candidates": [candidate.to_dict() for candidate in self.compared],
            **({"labelled": self.labelled.to_dict()} if self.labelled else {}),
            **({"task": self.task.to_dict()} if self.task else {}),
            "notes": [note.to_dict(lang) for note in self.notes],
            "doubts": [doubt.to_dict(lang) for doubt in doubts(self.notes)],
        }

    def _group_dict(self, group: Group, lang: str) -> dict[str, Any]:
        def row(example: Example) -> dict[str, Any]:
            return {
                "row": example.row,
                "values": dict(zip(self.example_columns, example.values, strict=True)),
            }

        return {
            "size": group.size,
            "description": self.description(group).text(lang),
            "examples": [row(example) for example in group.typical],
            "borderline": [row(example) | {"near": example.near} for example in group.borderline],
        }
