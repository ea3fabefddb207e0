"""Judges a chosen model from its error against complexity and against the number of rows.

A gap between training and validation error is not overfitting: a good forest has a large one. So the
chosen point is compared with the best-validating point on the same curve.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.diagnosis.verdict import CLEARLY_WORSE, STANDARD_ERRORS, STILL_FALLING, Verdict
from foldwise.messages import Message, say
from foldwise.metrics import Cause, Units

FEW_ROWS = 100
# Without signal, a training loss under this share of the validation loss is memorised noise.
MEMORISED = 0.5
# A loss under this share of the curve's largest leaves nothing worth gaining.
NEAR_PERFECT = 1e-3
# Advice must be borne out by the errors that are shown beside it.
VISIBLE_GAIN = 0.01
MOST_GAIN_SHOWN = 0.99  # More would be rounded to all of the error.
# An excess error that halves with each doubling of the rows: the last two gain thrice what the last one does.
LEVEL_OVER_TWO_STEPS = 3 * CLEARLY_WORSE


@dataclass(frozen=True)
class Curve:
    """Losses (lower is better, never negative) along a setting, from simple to complex, or along rows.

    `row_losses` is (points, rows): each validation row's, or group's, loss at each point. With it a
    difference must pass its paired standard error too. A point that failed has a NaN loss.

    `shown` is the validation error by the metric that the reader sees, where that is another.
    """

    setting: Message | str
    values: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    row_losses: np.ndarray | None = None
    shown: np.ndarray | None = None
    ordered: bool = False  # The validation rows are in time order.

    def gain(self, point: int, other: int) -> float:
        """The share of a point's shown error that the other point is rid of."""
        errors = self.validation if self.shown is None else self.shown
        return float((errors[point] - errors[other]) / abs(errors[point])) if errors[point] else 0.0

    def excess(self, point: int, other: int) -> tuple[float, float]:
        """How far a point's validation loss is above another's, and the noise; as shares of the other's."""
        own, size = (max(float(self.validation[one]), np.finfo(float).tiny) for one in (point, other))
        if self.row_losses is None or self.row_losses.shape[1] < 2:
            return own / size - 1, 0.0
        # The noise of the ratio's logarithm. That of a difference grows with the worse point's loss, and
        # would hide even a tenfold fall.
        differences = self.row_losses[point] / own - self.row_losses[other] / size
        error = Units(len(differences), ordered=self.ordered).spread_of_mean(differences).error
        return own / size - 1, float(np.expm1(STANDARD_ERRORS * error))

    def is_worse(self, point: int, other: int) -> bool:
        excess, noise = self.excess(point, other)
        return excess > max(noise, CLEARLY_WORSE) and self.gain(point, other) >= VISIBLE_GAIN

    def scored_points(self) -> list[int]:
        return np.flatnonzero(np.isfinite(self.validation)).tolist()


@dataclass(frozen=True)
class ModelDiagnosis:
    verdict: Verdict
    advice: tuple[Message, ...]
    more_data_helps: bool | None = None
    tentative: bool = False

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "advice": [message.to_dict(lang) for message in self.advice],
            "more_data_helps": self.more_data_helps,
            "tentative": self.tentative,
        }


def diagnose_model(
    complexity: Curve | None,
    chosen: int,
    learning: Curve | None,
    *,
    rows: int,
    why_not_better: Cause | None = None,
    trees_do_better: bool = False,
    needs_rows: bool = False,
) -> ModelDiagnosis:
    """The verdict on point `chosen` of `complexity`. `learning` has the same model's losses by rows.

    `why_not_better` is None if the model beats guessing. `trees_do_better`: a flexible model beats guessing.
    `needs_rows`: a check has asked for more rows.
    """
    if complexity is not None and chosen not in complexity.scored_points():
        complexity = None
    tentative = rows <= FEW_ROWS
    caution = (say("curves.tentative", rows=rows),) if tentative else ()
    if trees_do_better:
        return ModelDiagnosis("underfit", (say("curves.trees-do-better"), *caution), None, tentative)
    has_signal = why_not_better in (None, "other-metric")
    verdict: Verdict
    if complexity is None:
        verdict, reason = "unknown", say("curves.no-signal" if why_not_better else "curves.no-curve")
    else:
        verdict, reason = _judge_fit(complexity, chosen, has_signal)
    if not has_signal:  # The learning curve then shows only a model that comes to guess a constant.
        more_data_helps = False if why_not_better == "no-signal" else None
        return ModelDiagnosis(verdict, (reason, *caution), more_data_helps, tentative)
    more_data_helps, data_advice = _judge_rows(learning)
    # More rows would still settle what is tentative or not shown, so they are not advised against.
    if (tentative or why_not_better or needs_rows) and not more_data_helps:
        more_data_helps, data_advice = None, ()
    return ModelDiagnosis(verdict, (reason, *data_advice, *caution), more_data_helps, tentative)


def _judge_fit(curve: Curve, chosen: int, has_signal: bool) -> tuple[Verdict, Message]:
    points = curve.scored_points()
    best = min(points, key=lambda point: curve.validation[point])
    if curve.is_worse(chosen, best):
        values = {"setting": curve.setting, "value": float(curve.values[best])}
        gain = curve.gain(chosen, best)
        train = curve.train[chosen], curve.train[best]
        fits_closer = train[0] < train[1] or (not train[0] > train[1] and chosen > best)
        if fits_closer:
            return "overfit", say("curves.too-complex", gain=gain, **values)
        return "underfit", say("curves.too-simple", gain=gain, **values)
    if not has_signal:
        if curve.train[chosen] < MEMORISED * curve.validation[chosen]:
            return "overfit", say("curves.memorised")
        return "unknown", say("curves.no-signal")
    if len(points) < 2:
        return "unknown", say("curves.no-curve")
    has_room = curve.validation[best] > NEAR_PERFECT * max(curve.validation[point] for point in points)
    if best == points[-1] and has_room and curve.is_worse(points[-2], best):
        return "underfit", say("curves.still-improving", setting=curve.setting)
    return "good", say("curves.good", setting=curve.setting)


def _judge_rows(curve: Curve | None) -> tuple[bool | None, tuple[Message, ...]]:
    """What the last doubling of the rows gained is the guide to what the next would."""
    points = curve.scored_points() if curve is not None else []
    if curve is None or len(points) < 2:
        return None, ()
    last = points[-1]
    half = min(points[:-1], key=lambda point: abs(curve.values[point] - curve.values[last] / 2))
    excess, noise = curve.excess(half, last)
    rows = {"fewer": int(curve.values[half]), "more": int(curve.values[last])}
    gain = curve.gain(half, last)
    if excess > max(noise, STILL_FALLING) and gain >= VISIBLE_GAIN:
        return True, (say("curves.more-data-helps", gain=min(gain, MOST_GAIN_SHOWN), **rows),)
    # More rows only bring the two errors together, so where they have met there is nothing to gain.
    has_met = curve.validation[last] <= (1 + CLEARLY_WORSE) * curve.train[last]
    before = points[max(points.index(half) - 1, 0)]
    looks_level = abs(gain) < CLEARLY_WORSE and abs(curve.gain(before, last)) < LEVEL_OVER_TWO_STEPS
    if looks_level and (has_met or excess + noise <= CLEARLY_WORSE):
        return False, (say("curves.enough-data", **rows),)
    return None, (say("curves.more-data-unclear"),)
