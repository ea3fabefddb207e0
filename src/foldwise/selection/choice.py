"""One jury's choice: each line tuned, the best blended, and the simpler kept among equals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.messages import Message, say
from foldwise.metrics import Predictions, paired_standard_error, standard_error
from foldwise.models.model import Decision
from foldwise.selection.judge import Judge
from foldwise.selection.lines import Line, Pick
from foldwise.selection.screening import lowest

NEGLIGIBLE_TUNING = 1e-4  # Shares of the loss.
NEGLIGIBLE = 2e-3
NEGLIGIBLE_NOISE = 0.25  # Paired standard errors.
BLEND_STEPS = 20
BLEND_EARNS = 0.7  # Paired standard errors. Fitting one more weight gains about 0.5 by chance.

Blend = tuple[tuple[float, Pick], ...]


@dataclass(frozen=True, eq=False)
class Finalist:
    blend: Blend  # Heaviest first.
    outputs: np.ndarray
    decision: Decision
    predictions: Predictions
    shortfall: float

    @property
    def lead(self) -> Pick:
        return self.blend[0][1]


@dataclass(frozen=True)
class Choice:
    chosen: Finalist
    reason: Message
    finalists: tuple[Finalist, ...]


def choose(
    lines: Sequence[Line],
    reach: Mapping[int, int],
    outputs_of: Callable[[int, int], np.ndarray],
    judge: Judge,
    prefer: str,
) -> Choice:
    """`outputs_of(line, count)` is (count, rows, outputs), and NaN for a candidate that failed."""

    def finalist(blend: Blend, outputs: np.ndarray) -> Finalist:
        outputs = outputs.astype(float)  # A copy, which lets go of the rest of the line.
        decision = judge.decision(outputs)
        predictions = judge.predictions(outputs, decision.predicted(outputs))
        return Finalist(blend, outputs, decision, predictions, judge.shortfall(predictions))

    def points_of(line: int, tuned: bool) -> list[Finalist]:
        outputs = outputs_of(line, reach[line])
        points = np.flatnonzero(np.isfinite(outputs).all(axis=(1, 2))).tolist()
        if tuned and len(points) > 1:
            points = [lowest(judge.smooth_losses(outputs).mean(axis=1), NEGLIGIBLE_TUNING) or points[0]]
        return [finalist(((1.0, Pick(line, point)),), outputs[point]) for point in points]

    # The user's own grid is judged point by point, by the metric itself.
    singles = [one for line in sorted(reach) for one in points_of(line, tuned=not lines[line].is_own)]
    # Calling every row positive has perfect recall, and is no model.
    eligible = (singles[1:] or singles) if judge.metric.name == "recall" else singles
    best = min(eligible, key=lambda one: one.shortfall)
    if prefer == "simplest":
        limit = best.shortfall + np.nan_to_num(standard_error(judge.metric, best.predictions))
        simplest = next(one for one in eligible if one.shortfall <= limit)
        chosen = next(one for one in points_of(simplest.lead.line, tuned=False) if one.shortfall <= limit)
        extra = [chosen] if all(one.lead != chosen.lead for one in singles) else []
        chosen = next(one for one in singles + extra if one.lead == chosen.lead)
        return Choice(chosen, say("select.why-simplest"), (*singles, *extra))

    chosen = next(one for one in eligible if _as_good(judge, one, best))
    reason = say("select.why-best" if chosen is best else "select.why-simpler")
    members = [one for one in singles if lines[one.lead.line].family not in ("baseline", "own")]
    if len({lines[one.lead.line].family for one in members}) < 2:
        return Choice(chosen, reason, tuple(singles))
    blend, outputs, has_earned = _blend(judge, members)
    if len(blend) < 2:
        return Choice(chosen, reason, tuple(singles))
    blended = finalist(blend, outputs)
    if blended.shortfall < best.shortfall:
        if has_earned and not _as_good(judge, chosen, blended):
            chosen, reason = blended, say("select.why-blend")
        else:
            reason = say("select.why-simpler")
    return Choice(chosen, reason, (*singles, blended))


def _as_good(judge: Judge, one: Finalist, best: Finalist) -> bool:
    if one.shortfall <= best.shortfall + NEGLIGIBLE * abs(best.shortfall):
        return True
    noise = paired_standard_error(judge.metric, one.predictions, best.predictions)
    return one.shortfall - best.shortfall <= NEGLIGIBLE_NOISE * noise


def _blend(judge: Judge, members: Sequence[Finalist]) -> tuple[Blend, np.ndarray, bool]:
    """Adds whichever member helps most, again and again; says whether the gain is more than chance."""
    outputs = np.stack([member.outputs for member in members])
    counts, total = np.zeros(len(members)), np.zeros_like(outputs[0])
    steps = []
    for step in range(1, BLEND_STEPS + 1):
        losses = judge.smooth_losses((total + outputs) / step)
        added = lowest(losses.mean(axis=1)) or 0
        counts[added] += 1
        total += outputs[added]
        steps.append((losses[added].copy(), counts / step))
    losses, weights = steps[lowest(np.array([rows.mean() for rows, _ in steps]), NEGLIGIBLE / 4) or 0]
    gains = steps[0][0] - losses
    heaviest = [index for index in np.argsort(-weights, kind="stable") if weights[index]]
    blend = tuple((float(weights[index]), members[index].lead) for index in heaviest)
    return blend, np.tensordot(weights, outputs, axes=1), gains.mean() > BLEND_EARNS * judge.noise(gains)
