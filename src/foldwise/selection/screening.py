"""Spends fits where they can change a choice.

Each jury takes a first look at a fifth of its folds. It follows a line further while that still
improves, cuts it once it has turned, and drops it if it is far behind. A jury decides from its own
rows alone, and later sees only the candidates that it asked for, whatever other juries had computed.
"""

from collections.abc import Sequence

import numpy as np

from foldwise.selection.judge import Judge
from foldwise.selection.nesting import Jury
from foldwise.selection.trials import Trials, Wants

FAR_BEHIND = 0.10  # Of the leader's loss, after allowing for the noise.
NOISE_ALLOWANCE = 2.0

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
        extend = looking is reaches
        looking = {
            jury: reach for jury, reach in looking.items() if _reconsider(trials, jury, reach, lines, extend)
        }
        trials.expect(_wants(reaches))
    trials.run(_wants(reaches))


def _wants(reaches: Reaches, first_look: bool = False) -> Wants:
    wants: Wants = {}
    for jury, reach in reaches.items():
        for part in jury.first_look if first_look else jury.parts:
            for line, count in reach.items():
                wants[part.fit, line] = max(wants.get((part.fit, line), 0), count)
    return wants


def _reconsider(
    trials: Trials, jury: Jury, reach: dict[int, int], lines: Sequence[int], extend: bool
) -> bool:
    """Changes `reach`, and says whether any line now goes further."""
    judge = trials.judge(jury.first_look)
    losses = {
        line: judge.smooth_losses(trials.outputs(jury, line, count, jury.first_look))
        for line, count in reach.items()
        if not trials.lines[line].is_own
    }
    bests = {line: best for line, rows in losses.items() if (best := lowest(rows.mean(axis=1))) is not None}
    leader = min((losses[line][best] for line, best in bests.items()), key=np.mean)
    extended = False
    for index in sorted(set(lines) & set(bests)):
        line, best, count = trials.lines[index], bests[index], reach[index]
        if line.learner.is_constant:
            continue
        is_behind = _excess(judge, losses[index][best], leader, NOISE_ALLOWANCE) > FAR_BEHIND * abs(
            leader.mean()
        )
        if is_behind and jury is not trials.nest.final:  # The final jury ranks every line for the user.
            del reach[index]
        elif extend and not is_behind and best == count - 1 and count < len(line.points):
            reach[index], extended = len(line.points), True
        elif line.margin is not None:
            # On few rows the best point is mostly noise, so all that might be as good stay in.
            close = [
                p for p in range(min(count, line.reach)) if _excess(judge, *losses[index][[p, best]], 1) <= 0
            ]
            reach[index] = min(count, max([best + line.margin, *close]) + 1)
    return extended


def _excess(judge: Judge, losses: np.ndarray, other: np.ndarray, noises: float) -> float:
    return float(np.mean(losses - other)) - noises * judge.noise(losses - other)


def lowest(losses: np.ndarray, tolerance: float = 0.0) -> int | None:
    """The first loss within a share `tolerance` of the least; None if none is finite."""
    finite = np.isfinite(losses)
    if not finite.any():
        return None
    least = losses[finite].min()
    return int(np.flatnonzero(finite & (losses <= least + tolerance * abs(least)))[0])
