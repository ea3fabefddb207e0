"""Spends fits where they can change a choice.

Each jury takes a first look at a fifth of its folds. It follows a line further while that still
improves, cuts it once it has turned, and drops it if it is far behind. A jury decides from its own
rows alone, and later sees only the candidates that it asked for, whatever other juries had computed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.messages import InputError
from foldwise.selection.judge import Judge
from foldwise.selection.nesting import Jury
from foldwise.selection.trials import Trials, Wants

FAR_BEHIND = 0.03  # Of the leader's loss, after allowing for the noise.
NOISE_ALLOWANCE = 2.0
TRIAL_WEIGHT = 0.1  # A line that helps the leader at this weight may yet serve a blend.
STILL_IMPROVING = 5e-3  # The last point's gain, as a share of the loss.
STEPS_AHEAD = 4  # A line that still improves is judged as if by this many more such gains.

# For each jury and line, how many of the line's points the jury considers.
Reaches = dict[Jury, dict[int, int]]


def search(trials: Trials, lines: Sequence[int], reaches: Reaches) -> None:
    """Adds these lines to every jury's reach, with the predictions for it."""
    for reach in reaches.values():
        reach.update({line: trials.lines[line].reach for line in lines})
    trials.expect(_wants(reaches))
    looking = reaches
    while looking:
        trials.run(_wants(looking, first_look=True))
        looking = {jury: reach for jury, reach in looking.items() if _reconsider(trials, jury, reach, lines)}
        trials.expect(_wants(reaches))
    trials.run(_wants(reaches))


def _wants(reaches: Reaches, first_look: bool = False) -> Wants:
    wants: Wants = {}
    for jury, reach in reaches.items():
        for part in jury.first_look if first_look else jury.parts:
            for line, count in reach.items():
                wants[part.fit, line] = max(wants.get((part.fit, line), 0), count)
    return wants


@dataclass(frozen=True)
class _Look:
    """A line on a first look's rows."""

    losses: np.ndarray  # (points, rows)
    best: int
    outputs: np.ndarray  # The best point's.

    @property
    def loss(self) -> float:
        return float(self.losses[self.best].mean())

    @property
    def last_gain(self) -> float:
        """Zero unless the last point is the best."""
        if self.best != len(self.losses) - 1 or not self.best:
            return 0.0
        return float(np.nan_to_num(self.losses[-2].mean() - self.loss))


def _reconsider(trials: Trials, jury: Jury, reach: dict[int, int], lines: Sequence[int]) -> bool:
    """Changes `reach`, and says whether any line now goes further."""
    judge, looks = trials.judge(jury.first_look), {}
    for index, count in reach.items():
        if not trials.lines[index].is_own:
            outputs = trials.outputs(jury, index, count, jury.first_look)
            losses = judge.smooth_losses(outputs)
            if (best := lowest(losses.mean(axis=1))) is not None:
                looks[index] = _Look(losses, best, outputs[best])
    if not looks:  # Not even the constant guess has a loss, so the user's own is at fault.
        raise InputError("select.loss-not-finite", name=judge.metric.name)
    leader = min(looks.values(), key=lambda look: look.loss)
    extended = False
    for index in sorted(set(lines) & set(looks)):
        line, look, count = trials.lines[index], looks[index], reach[index]
        is_improving = count < len(line.points) and look.last_gain > STILL_IMPROVING * abs(look.loss)
        is_behind = _is_far_behind(judge, look, leader, STEPS_AHEAD * look.last_gain * is_improving)
        # The final jury keeps every line, to rank them all for the user.
        may_drop = jury is not trials.nest.final and not line.learner.is_constant
        if is_behind and may_drop and not _helps(judge, look, leader):
            del reach[index]
        elif is_improving and not is_behind:
            reach[index], extended = min(count + line.stride, len(line.points)), True
        elif line.margin is not None:
            # On few rows the best point is mostly noise, so all that might be as good stay in.
            best = look.losses[look.best]
            close = [p for p in range(min(count, line.reach)) if _excess(judge, look.losses[p], best, 1) <= 0]
            reach[index] = min(count, max([look.best + line.margin, *close]) + 1)
    return extended


def _is_far_behind(judge: Judge, look: _Look, leader: _Look, to_come: float) -> bool:
    excess = _excess(judge, look.losses[look.best], leader.losses[leader.best], NOISE_ALLOWANCE)
    return excess - to_come > FAR_BEHIND * abs(leader.loss)


def _helps(judge: Judge, look: _Look, leader: _Look) -> bool:
    mixed = (1 - TRIAL_WEIGHT) * leader.outputs + TRIAL_WEIGHT * look.outputs
    return bool(judge.smooth_losses(mixed[None]).mean() < leader.loss)


def _excess(judge: Judge, losses: np.ndarray, other: np.ndarray, noises: float) -> float:
    return float(np.mean(losses - other)) - noises * judge.noise(losses - other)


def lowest(losses: np.ndarray, tolerance: float = 0.0) -> int | None:
    """The first loss within a share `tolerance` of the least; None if none is finite."""
    finite = np.isfinite(losses)
    if not finite.any():
        return None
    least = losses[finite].min()
    return int(np.flatnonzero(finite & (losses <= least + tolerance * abs(least)))[0])
