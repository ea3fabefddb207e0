"""What the report says of the model in use, as plain data."""

from dataclasses import dataclass
from typing import Any, Literal

from foldwise.messages import Message
from foldwise.metrics import Estimate, json_number

LEVEL = 0.9  # Of the ranges whose coverage is reported.


@dataclass(frozen=True)
class Covered:
    """Some held-out rows, each with a range that was set without it."""

    where: Message | str
    rows: int
    share: float  # Whose range held the truth.
    size: float  # A range's mean width, or a set's mean number of labels.


@dataclass(frozen=True)
class Coverage:
    overall: Covered
    parts: tuple[Covered, ...]  # By fifths of the predictions, or by the true class.

    def to_dict(self) -> dict[str, float]:
        return {"level": LEVEL, "share": self.overall.share, "size": self.overall.size}


@dataclass(frozen=True)
class Effect:
    """The mean output when every row is given each of these values in one column."""

    column: str
    values: tuple[float, ...]  # Of a number; of a date, as years. Empty for a category.
    levels: tuple[str | None, ...]
    classes: tuple[int, ...]  # Whose probabilities the outputs are; empty for a number.
    outputs: tuple[tuple[float, ...], ...]  # A curve for each.


@dataclass(frozen=True)
class Term:
    """A step up in a number, or a level in place of the commonest one."""

    column: str
    change: Message
    effects: tuple[float, ...]  # One for each of `LinearTerms.classes`, or just one.


@dataclass(frozen=True)
class LinearTerms:
    model: Message
    is_delivered: bool
    scale: Literal["difference", "ratio", "odds"]
    classes: tuple[int, ...]  # For odds: each of these against `reference`.
    reference: int | None
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Words:
    column: str
    toward: int | None  # A class; None for a number.
    raising: tuple[str, ...]
    lowering: tuple[str, ...]


@dataclass(frozen=True)
class WeakSpot:
    column: str
    where: Message
    rows: int
    metric: str
    estimate: Estimate
    elsewhere: float

    def to_dict(self, lang: str | None) -> dict[str, Any]:
        return {
            "column": self.column,
            "where": self.where.text(lang),
            "rows": self.rows,
            "metric": self.metric,
            "estimate": self.estimate.to_dict(),
            "elsewhere": json_number(self.elsewhere),
        }


@dataclass(frozen=True)
class WeakSpots:
    metric_label: Message
    looked_at: int
    found: tuple[WeakSpot, ...]


@dataclass(frozen=True)
class UseFindings:
    coverage: Coverage | None = None
    weak_spots: WeakSpots | None = None
    effects: tuple[Effect, ...] = ()
    linear: LinearTerms | None = None
    words: tuple[Words, ...] = ()
    wild_rows: tuple[int, ...] = ()  # Whose targets are wild, as `OutOfFold.rows` numbers them.

    def to_dict(self, lang: str | None) -> dict[str, Any]:
        return {
            "weak_spots": [spot.to_dict(lang) for spot in self.weak_spots.found] if self.weak_spots else [],
            "ranges": self.coverage and self.coverage.to_dict(),
        }
