"""What the user wants of a decision: the least cost, or the best above a floor on recall or precision."""

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from foldwise.messages import InputError, Message, say
from foldwise.metrics.kinds.labels import HitRatio
from foldwise.metrics.kinds.losses import MeanLoss
from foldwise.metrics.metric import best_guess, guess
from foldwise.metrics.predictions import Predictions

# As a flag's text, `fn=5,fp=1`, or as a dict.
Amounts = str | Mapping[Any, float]

LARGEST_COST = 1e100
_AMOUNT = re.compile(r"\s*(.+?)\s*[=＝]\s*([^,，=]*?)\s*(?:[,，]|$)")


def read_amounts(given: Any, refusal: str) -> dict[Any, float]:
    """`refusal` is the code of the message for anything that is not names with finite numbers."""
    error = InputError(refusal, value=str(given))
    if isinstance(given, str):
        pairs = _AMOUNT.findall(given)
        if _AMOUNT.sub("", given).strip() or len(dict(pairs)) < len(pairs):
            raise error
        given = {name: _number(text) for name, text in pairs}
    if not isinstance(given, Mapping) or not given:
        raise error
    if not all(isinstance(one, numbers.Real) and abs(float(one)) <= LARGEST_COST for one in given.values()):
        raise error
    return {name: float(amount) for name, amount in given.items()}


def write_amounts(amounts: Mapping[Any, float]) -> str:
    """As the flag takes them."""
    names = (":".join(map(str, name)) if isinstance(name, tuple) else name for name in amounts)
    return ",".join(f"{name}={amount:.12g}" for name, amount in zip(names, amounts.values(), strict=True))


def _number(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


class Cost(MeanLoss):
    name = "cost"
    tunes_threshold = is_decision = True

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix

    def costs(self, n_classes: int) -> np.ndarray:
        return self.matrix

    def losses(self, p: Predictions) -> np.ndarray:
        return self.matrix[p.truth, p.predicted]

    def is_bounded(self, p: Predictions) -> bool:
        return bool(self.matrix.min() >= 0)

    def limits(self, p: Predictions) -> tuple[float, float]:
        return float(self.matrix.min()), float(self.matrix.max())

    def least_error(self, p: Predictions) -> float:
        """A dear mistake that never happened shows no variance. Allow for half a row that made it."""
        return float(np.ptp(self.matrix)) / 2 / p.units.effective_rows

    def best_constant(self, p: Predictions) -> Predictions:
        return best_guess(self, p, range(p.n_classes))


def listed_costs(costs: Sequence[Sequence[float]], classes: Sequence[Any]) -> list[dict[str, Any]]:
    """As JSON values, without those of 0."""
    return [
        {"truth": truth, "predicted": predicted, "cost": float(cost)}
        for truth, row in zip(classes, costs, strict=True)
        for predicted, cost in zip(classes, row, strict=True)
        if cost
    ]


def miss_and_alarm(costs: np.ndarray, positive: int) -> tuple[float, float]:
    """With two classes: how much more a miss costs than a hit, and a false alarm than a right pass."""
    negative = 1 - positive
    miss = costs[positive, negative] - costs[positive, positive]
    return float(miss), float(costs[negative, positive] - costs[negative, negative])


@dataclass(frozen=True)
class Floor:
    """An `--at-least` value."""

    name: Literal["recall", "precision"]
    share: float

    @classmethod
    def of(cls, given: Amounts) -> Self:
        (name, share), *others = read_amounts(given, "losses.bad-at-least").items()
        name = str(name).lower()
        if others or name not in ("recall", "precision") or not 0 < share <= 1:
            raise InputError("losses.bad-at-least", value=str(given))
        return cls("recall" if name == "recall" else "precision", share)

    @property
    def label(self) -> Message:
        return say("losses.floor", metric=say(f"metrics.{self.name}"), percent=100 * self.share)


class AtLeast(HitRatio):
    """The one of precision and recall that the floor leaves free. The threshold sees to the floor."""

    tunes_threshold = is_decision = True

    def __init__(self, floor: Floor) -> None:
        super().__init__(*(("precision", 0.0) if floor.name == "recall" else ("recall", 1.0)))
        self.floor = floor

    def best_constant(self, p: Predictions) -> Predictions:
        positive = p.judged_classes[0]
        may_call_all = self.floor.name == "recall" or p.mean(p.truth == positive) >= self.floor.share
        return guess(p, positive if may_call_all else 1 - positive)
