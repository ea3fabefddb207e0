"""A line is one kind of model along one setting, from simple to complex. Its points are the candidates."""

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from foldwise.messages import Message
from foldwise.models.learners import Learner


class Pick(NamedTuple):
    """A candidate. Lines are listed simplest first, so the smaller pick is the simpler model."""

    line: int
    point: int


@dataclass(frozen=True)
class Cost:
    """Rough seconds for one fit of a line's first reach. It orders and shares out work, and is no timing."""

    fixed: float
    per_row: float

    def of(self, rows: int) -> float:
        return self.fixed + self.per_row * rows


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    label: Message
    family: str
    learner: Learner
    setting: str | None
    points: tuple[dict[str, Any], ...]
    cost: Cost
    # How many points are tried at first. The rest follow only while the line is still improving.
    first_reach: int | None = None
    stride: int = 3  # How many more at a time.
    # How many points past the first look's best are worth their cost; None if all of them are.
    margin: int | None = None

    @property
    def reach(self) -> int:
        return min(self.first_reach or len(self.points), len(self.points))

    @property
    def is_own(self) -> bool:
        return self.learner.method == "own"

    def at(self, point: int) -> Learner:
        return self.learner.with_settings(self.points[point])

    def cut(self, reach: int) -> "Line":
        return replace(self, points=self.points[:reach])

    def only(self, point: int) -> "Line":
        return replace(self, points=(self.points[point],))

    def effort(self, rows: int, reach: int) -> float:
        return self.cost.of(rows) * self._size(reach) / self._size(self.first_reach or len(self.points))

    def params(self, point: int) -> dict[str, Any]:
        """The candidate's settings, as JSON values."""
        learner = self.at(point)
        params = {name: _plain(value) for name, value in learner.settings.items()}
        if learner.shape == "kernel":
            params |= {"sharpness": learner.sharpness, "centres": learner.centres}
        if learner.keep is not None:
            params["columns"] = learner.keep
        return params

    def _size(self, reach: int) -> float:
        if self.learner.method == "boosting":
            return self.points[min(reach, len(self.points)) - 1]["n_estimators"]
        return reach


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return repr(value)
