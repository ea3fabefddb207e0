"""Limited-memory BFGS for many smooth convex problems at once, each a row of one matrix."""

from collections.abc import Callable

import numpy as np

# Both take points, one a row, and the numbers of the problems that those belong to.
Objective = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
Preconditioner = Callable[[np.ndarray, np.ndarray], np.ndarray]

MEMORY = 8
SUFFICIENT_DECREASE = 1e-4
# Losses this close are equal but for rounding.
LOSS_ROUNDING = 1e-13


class QuasiNewton:
    """`points` holds where each problem stands; `running` numbers those that have not converged.

    A problem has converged when the Newton decrement gᵀH⁻¹g, as far as it is known, is below its `goals`.
    """

    def __init__(
        self,
        objective: Objective,
        start: np.ndarray,
        goals: np.ndarray,
        at_start: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        self.objective, self.points, self.goals = objective, start.copy(), goals
        self.running = np.arange(len(start))
        self.losses, self.gradients = at_start or objective(start, self.running)
        self.lengths = np.ones(len(start))
        self.loss_rounding = LOSS_ROUNDING

    @property
    def converged(self) -> np.ndarray:
        converged = np.ones(len(self.points), dtype=bool)
        converged[self.running] = False
        return converged

    def advance(self, precondition: Preconditioner, steps: int, rescale: bool = False) -> None:
        """Takes up to `steps` steps. With `rescale`, the preconditioner is only right up to a factor."""
        history: list[tuple[np.ndarray, ...]] = []
        scales = np.ones(len(self.running))
        for _ in range(steps):
            directions = self._directions(precondition, history, scales)
            slopes = np.vecdot(directions, self.gradients)
            done = np.abs(slopes) <= self.goals[self.running]
            if done.any():
                self.points[self.running[done]] += directions[done]
                keep = ~done
                self.running, self.losses = self.running[keep], self.losses[keep]
                self.gradients, self.lengths = self.gradients[keep], self.lengths[keep]
                directions, slopes, scales = directions[keep], slopes[keep], scales[keep]
                history = [tuple(part[keep] for part in pair) for pair in history]
            if not len(self.running):
                return
            moves = directions * self.lengths[:, None]
            changes = self._try(moves, slopes * self.lengths)
            curvatures = np.vecdot(moves, changes)
            known = curvatures > 0
            inverses = np.divide(1, curvatures, out=np.zeros(len(known)), where=known)
            history = [*history[1 - MEMORY :], (moves, changes, inverses)]
            if rescale:
                expected = np.vecdot(changes, precondition(changes, self.running))
                np.divide(curvatures, expected, out=scales, where=known & (expected > 0))

    def _directions(
        self, precondition: Preconditioner, history: list[tuple[np.ndarray, ...]], scales: np.ndarray
    ) -> np.ndarray:
        directions, shares = -self.gradients, []
        for moves, changes, inverses in reversed(history):
            shares.append(inverses * np.vecdot(moves, directions))
            directions -= shares[-1][:, None] * changes
        directions = precondition(directions, self.running) * scales[:, None]
        for (moves, changes, inverses), share in zip(history, reversed(shares), strict=True):
            directions += (share - inverses * np.vecdot(changes, directions))[:, None] * moves
        return directions

    def _try(self, moves: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Moves where that lowers the loss, else shortens the next step. Returns the gradients' change."""
        losses, gradients = self.objective(self.points[self.running] + moves, self.running)
        changes = gradients - self.gradients
        better = losses <= self.losses * (1 + self.loss_rounding) + SUFFICIENT_DECREASE * slopes
        self.points[self.running[better]] += moves[better]
        self.losses[better], self.gradients[better] = losses[better], gradients[better]
        self.lengths = np.where(better, np.minimum(1, 4 * self.lengths), self.lengths / 2)
        return changes
