"""Update rules. Each turns weights and a gradient into the next weights, before the penalty shrinks them."""

from typing import ClassVar, Protocol

import numpy as np

TINY = np.finfo(float).tiny


def inner(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Each model's inner product."""
    return np.einsum("mkd,mkd->m", a, b)


class Rule(Protocol):
    # Whether the rate is the length of a step, rather than a multiple of the gradient.
    rate_is_length: ClassVar[bool]

    def __init__(self, weights: np.ndarray) -> None: ...

    def step(self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        """The next weights, and what each weight's gradient was multiplied by. `rate` is (models, 1, 1)."""

    def restart(self, models: np.ndarray) -> None:
        """Forgets the speed that these models have gathered."""


class Plain:
    """w ← w − η∇L."""

    rate_is_length: ClassVar[bool] = False

    def __init__(self, weights: np.ndarray) -> None:
        pass

    def step(self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        return weights - rate * gradient, rate

    def restart(self, models: np.ndarray) -> None:
        pass


class UnitDirection(Plain):
    """w ← w − η∇L / ‖∇L‖."""

    rate_is_length: ClassVar[bool] = True

    def step(self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        length = np.sqrt(inner(gradient, gradient) + TINY)
        return super().step(weights, gradient, rate / length[:, None, None])


class Momentum:
    """Nesterov's momentum, restarted whenever it carries the weights uphill.

    The gradient at the point ahead is extrapolated like the point itself, which is exact for squared error,
    so a step needs one pass over the rows.
    """

    rate_is_length: ClassVar[bool] = False

    def __init__(self, weights: np.ndarray) -> None:
        self.ahead, self.weights, self.gradient = np.zeros((3, *weights.shape))
        self.run = np.zeros(len(weights))

    def step(self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        speed = weights - self.weights
        self.restart(inner(self.ahead - weights, speed) > 0)
        carry = self._carry(weights, gradient, speed)[:, None, None]
        self.ahead = weights + carry * speed
        gradient_ahead = gradient + carry * (gradient - self.gradient)
        self.weights, self.gradient = weights.copy(), gradient.copy()
        self.run += 1
        return self.ahead - rate * gradient_ahead, rate

    def restart(self, models: np.ndarray) -> None:
        self.run[models] = 0

    def _carry(self, weights: np.ndarray, gradient: np.ndarray, speed: np.ndarray) -> np.ndarray:
        return self.run / (self.run + 3)


class SearchingMomentum(Momentum):
    """At first, carries on along the last move to the lowest point that the slopes at its two ends predict.

    That finishes an easy problem in half the steps. On a hard one Nesterov's schedule is better, and takes
    over. It needs exact gradients, and a step size that takes back a bad step.
    """

    SEARCHING_STEPS = 20
    CARRY_RANGE = (-0.5, 4.0)

    def __init__(self, weights: np.ndarray) -> None:
        super().__init__(weights)
        self.steps = 0
        self.unshrunk, self.slope, self.rate = weights.copy(), np.zeros_like(weights), np.ones(1)

    def step(self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        self.unshrunk, self.rate = super().step(weights, gradient, rate)
        self.steps += 1
        return self.unshrunk.copy(), rate

    def _carry(self, weights: np.ndarray, gradient: np.ndarray, speed: np.ndarray) -> np.ndarray:
        scheduled = super()._carry(weights, gradient, speed)
        if self.steps >= self.SEARCHING_STEPS:
            return scheduled
        # How far the penalty pulled the weights back in the last step is its slope.
        before, self.slope = self.slope, gradient + (self.unshrunk - weights) / self.rate
        lowest = -inner(self.slope, speed) / inner(self.slope - before, speed)
        is_known = np.isfinite(lowest) & (self.run > 0) & (self.steps > 1)
        return np.where(is_known, np.clip(lowest, *self.CARRY_RANGE), scheduled)


class Adam:
    """The gradient's running mean, divided by its running root mean square."""

    rate_is_length: ClassVar[bool] = True
    MEAN_MEMORY = 0.9
    SQUARE_MEMORY = 0.999
    # Added to the divisor, as a share of the model's largest, so that it suits a target in any unit.
    DAMPING = 1e-3

    def __init__(self, weights: np.ndarray) -> None:
        self.mean, self.square = np.zeros((2, *weights.shape))
        self.run, self.steps = np.zeros((2, len(weights), 1, 1))

    def step(self, weights: np.ndarray, gradient: np.ndarray, rate: np.ndarray) -> tuple[np.ndarray, ...]:
        self.run += 1
        self.steps += 1
        self.mean += (gradient - self.mean) * (1 - self.MEAN_MEMORY) / (1 - self.MEAN_MEMORY**self.run)
        renewal = (1 - self.SQUARE_MEMORY) / (1 - self.SQUARE_MEMORY**self.steps)
        self.square += (gradient**2 - self.square) * renewal
        size = np.sqrt(self.square + TINY)
        steps = rate / (size + self.DAMPING * size.max(axis=(1, 2), keepdims=True))
        return weights - steps * self.mean, steps

    def restart(self, models: np.ndarray) -> None:
        self.run[models] = self.mean[models] = 0
        overflowed = ~np.isfinite(self.square).all(axis=(1, 2))
        self.steps[overflowed] = self.square[overflowed] = 0


RULES: dict[str, type[Rule]] = {"momentum": Momentum, "plain": Plain, "unit": UnitDirection, "adam": Adam}
