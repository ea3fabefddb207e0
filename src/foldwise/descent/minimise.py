"""Gradient descent on any function, in its textbook form, keeping the path."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm

from foldwise.descent.settings import Status, check_choice, check_number
from foldwise.messages import InputError, Message, say

Objective = Callable[[Any], tuple[Any, ArrayLike]]

# A loss that has risen by this many times its first size is not coming back.
BLOWN_UP = 1e8
# Steps that go back and forth never arrive, so their last stretch is looked at for that.
LAST_STEPS = 10
GRADIENT_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Descent:
    """`path` has one row a step, the start first, and `losses` has the loss at each. All are finite."""

    path: np.ndarray
    losses: np.ndarray
    status: Status
    advice: tuple[Message, ...] = ()

    def __repr__(self) -> str:
        summary = f"status={self.status!r}, steps={len(self.path) - 1}, loss={self.losses[-1]:.6g}"
        return "\n".join([f"Descent({summary})", *map(str, self.advice)])


@dataclass(frozen=True)
class GradientCheck:
    """True where the gradient given agrees with the numerical one. `error` is relative."""

    ok: bool
    error: float
    given: np.ndarray
    numerical: np.ndarray

    def __bool__(self) -> bool:
        return self.ok


def descend(
    objective: Objective,
    start: ArrayLike,
    learning_rate: float = 0.1,
    direction: Literal["gradient", "unit"] = "gradient",
    max_steps: int = 1000,
    *,
    tol: float = 1e-10,
) -> Descent:
    """Minimises a function by w ← w − η∇L(w), or with `direction="unit"` by w ← w − η∇L/‖∇L‖.

    `objective(w)` returns the loss and its gradient. The gradient counts as zero, which ends the
    descent, once its length is `tol` times its length at the start.

    >>> descend(lambda w: (w @ w, 2 * w), [4.0], learning_rate=0.25, max_steps=2).path.ravel()
    array([4., 2., 1.])
    """
    check_number("learning_rate", learning_rate, above=0)
    check_choice("direction", direction, ("gradient", "unit"))
    check_number("max_steps", max_steps, least=0, kind=numbers.Integral)
    check_number("tol", tol, least=0)
    point, loss, gradient = _begin(objective, start)
    path, losses = [point], [loss]
    length = _length(gradient)
    zero = tol * length
    ceiling = loss + BLOWN_UP * max(abs(loss), length * max(_length(point), 1.0))
    blew_up = False
    while length > zero and len(path) <= max_steps and not blew_up:
        with np.errstate(all="ignore"):
            point = point - learning_rate * (gradient / length if direction == "unit" else gradient)
        loss, gradient = _evaluate(objective, point)
        if is_finite := np.isfinite(loss) and np.isfinite(gradient).all():
            path.append(point)
            losses.append(loss)
            length = _length(gradient)
        blew_up = not is_finite or loss > ceiling
    rows, values = np.array(path).reshape(len(path), -1), np.array(losses)
    arrived = length <= zero
    # Unit steps cannot run away: at worst they circle the minimum.
    if blew_up or (direction == "gradient" and _has_climbed(values, arrived)):
        return Descent(rows, values, "diverged", (say("descent.diverged", rate=learning_rate),))
    if arrived:
        return Descent(rows, values, "converged")
    if _is_bouncing(rows):
        return Descent(rows, values, "max_steps", (say("descent.bouncing", rate=learning_rate),))
    return Descent(rows, values, "max_steps", (say("descent.unfinished", steps=max_steps),))


def check_gradient(objective: Objective, point: ArrayLike) -> GradientCheck:
    """Compares the gradient that `objective` returns at `point` with central differences of its loss.

    >>> bool(check_gradient(lambda w: (w @ w, w), [1.0, 2.0]))
    False
    """
    centre, _, given = _begin(objective, point)
    widths = np.cbrt(np.finfo(float).eps) * np.maximum(np.abs(centre), 1.0)
    numerical, rounding = _differences(objective, centre, widths / 2)
    coarse, _ = _differences(objective, centre, widths)
    # What the differences themselves get wrong is not held against the gradient.
    unexplained = np.maximum(np.abs(given - numerical) - np.abs(numerical - coarse) - rounding, 0.0)
    sizes = np.maximum(np.maximum(np.abs(given), np.abs(numerical)), np.finfo(float).tiny)
    error = float((unexplained / sizes).max())
    return GradientCheck(error <= GRADIENT_TOLERANCE, error, given, numerical)


def _differences(objective: Objective, centre: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, ...]:
    """Central differences, and how much of each may be rounding."""
    losses = np.empty((2, *centre.shape))
    for index in np.ndindex(centre.shape):
        for side, sign in enumerate((1, -1)):
            moved = centre.copy()
            moved[index] += sign * widths[index]
            losses[(side, *index)] = _evaluate(objective, moved)[0]
    rounding = 8 * np.finfo(float).eps * np.abs(losses).max(axis=0) / widths
    return (losses[0] - losses[1]) / (2 * widths), rounding


def _begin(objective: Objective, start: ArrayLike) -> tuple[np.ndarray, float, np.ndarray]:
    try:
        point = np.array(start, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise InputError("descent.bad-start") from None
    loss, gradient = _evaluate(objective, point) if point.size else (np.nan, point)
    if not (np.isfinite(loss) and np.isfinite(gradient).all()):
        raise InputError("descent.bad-start")
    return point, loss, gradient


def _evaluate(objective: Objective, point: np.ndarray) -> tuple[float, np.ndarray]:
    if not np.isfinite(point).all():
        return np.nan, point
    try:
        with np.errstate(all="ignore"):
            answer = objective(point.copy())
    except OverflowError:  # Python's own floats raise where NumPy's give infinity.
        return np.inf, point
    if not isinstance(answer, tuple | list) or len(answer) != 2 or np.size(answer[0]) != 1:
        raise InputError("descent.bad-objective")
    gradient = np.array(answer[1], dtype=float)
    if gradient.size != point.size:
        raise InputError("descent.bad-gradient", got=gradient.size, wanted=point.size)
    return float(np.ravel(answer[0])[0]), gradient.reshape(point.shape)


def _length(vector: np.ndarray) -> float:
    return float(norm(vector.ravel(), check_finite=False))  # SciPy's neither overflows nor underflows.


def _has_climbed(losses: np.ndarray, arrived: bool) -> bool:
    """Whether the loss was rising when the steps ran out, or has been thrown above its start to stay."""
    last = losses[-1:] if arrived else losses[-LAST_STEPS:]
    # Rounding makes a loss that has settled wander in its last digits.
    noise = 1e-9 * np.abs(last).max()
    is_rising = len(last) > 1 and (np.diff(last) > noise).all()
    return bool(is_rising or last.min() > losses[0] + noise)


def _is_bouncing(path: np.ndarray) -> bool:
    moves = np.diff(path[-LAST_STEPS:], axis=0)
    return len(moves) > 1 and bool(((moves[1:] * moves[:-1]).sum(axis=1) < 0).all())
