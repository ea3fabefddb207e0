"""The penalty alpha · ‖w‖_norm ** power, for any order from 1 to infinity.

Descent never takes this penalty's gradient, which does not exist at the corners where its minima lie. After
each step on the loss it takes the proximal step: from v, to the u that minimises

    Σ (uⱼ − vⱼ)² / (2 tⱼ) + alpha · ‖u‖ ** power,        with tⱼ the step size of weight j.

That is what gives exact zeros at order 1, and exact ties at infinity. The signs of u are those of v, so the
functions here work on sizes a = |v| and on cⱼ = tⱼ · alpha · power, both (models, weights).
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

MOST_ROOT_STEPS = 100
ROOT_TOLERANCE = 1e-13
TINY = np.finfo(float).tiny


class NormPenalty:
    """One (alpha, norm, power) for each model."""

    def __init__(self, settings: Sequence[tuple[float, float, float]]) -> None:
        self.alpha, norms, powers = np.array(settings, dtype=float).T
        self._shapes = {
            (norm, power): (norms == norm) & (powers == power) & (self.alpha > 0)
            for _, norm, power in settings
        }

    def value(self, weights: np.ndarray, models: np.ndarray) -> np.ndarray:
        """The penalty of `weights`, which has a row for each of `models`."""
        values = np.zeros(len(models))
        for rows, norm, power in self._by_shape(models):
            values[rows] = self.alpha[models[rows]] * _norm(np.abs(weights[rows]), norm) ** power
        return values

    def shrink(self, weights: np.ndarray, steps: np.ndarray, models: np.ndarray) -> np.ndarray:
        """The proximal step."""
        sizes = np.abs(weights)
        for rows, norm, power in self._by_shape(models):
            pull = steps[rows] * (self.alpha[models[rows], None] * power)
            sizes[rows] = _shrink(sizes[rows], pull, norm, power)
        return np.copysign(sizes, weights) + 0.0

    def recentre(self, coef: np.ndarray, models: np.ndarray) -> np.ndarray:
        """Moves a column's coefficients (models, classes, columns) together, toward the least penalty.

        Softmax ignores such a move. So only the penalty would drive it, which on wide columns is very slow.
        """
        for rows, norm, _ in self._by_shape(models):
            if norm not in (2, np.inf):
                coef[rows] -= _toward_centre(coef[rows], norm)
        return coef

    def _by_shape(self, models: np.ndarray) -> Iterator[tuple[np.ndarray, float, float]]:
        for (norm, power), members in self._shapes.items():
            rows = members[models].nonzero()[0]
            if len(rows):
                yield rows, norm, power


def _norm(sizes: np.ndarray, order: float) -> np.ndarray:
    if order == 1:
        return sizes.sum(axis=1)
    largest = sizes.max(axis=1)
    if order == np.inf:
        return largest
    return largest * ((sizes / np.maximum(largest, TINY)[:, None]) ** order).sum(axis=1) ** (1 / order)


def _toward_centre(coef: np.ndarray, order: float) -> np.ndarray:
    """A step toward the c with the least Σ |coef − c| ** order over the classes. At order 1, a median."""
    if order == 1:
        ranked, n_classes = np.sort(coef, axis=1), coef.shape[1]
        return np.clip(0.0, ranked[:, [(n_classes - 1) // 2]], ranked[:, [n_classes // 2]])
    sizes = np.abs(coef) + TINY
    pull = np.maximum(sizes / sizes.max(axis=1, keepdims=True), 1e-12) ** (order - 2)
    return (pull * coef).sum(axis=1, keepdims=True) / pull.sum(axis=1, keepdims=True) / max(order - 1, 1)


def _shrink(a: np.ndarray, c: np.ndarray, norm: float, power: float) -> np.ndarray:
    if norm == power:
        return _shrink_each(a, c, norm)
    # At power 1 a strong enough pull removes every weight: where the dual norm of a / c is at most 1.
    survives = _norm(a / c, 1 if norm == np.inf else norm / (norm - 1)) > 1 if power == 1 else a.any(axis=1)
    shrunk = np.zeros_like(a)
    if survives.any():
        a, c = a[survives], c[survives]
        if norm == 1:
            shrunk[survives] = _subtract_level(a, c, power)
        elif norm == np.inf:
            shrunk[survives] = _cap(a, c, power)
        else:
            shrunk[survives] = _shrink_together(a, c, norm, power)
    return shrunk


def _shrink_each(a: np.ndarray, c: np.ndarray, order: float) -> np.ndarray:
    """Where the power is the order, each weight is on its own: u + c · u ** (order − 1) = a."""
    if order == 1:
        return np.maximum(a - c, 0.0)
    if order == 2:
        return a / (1 + c)
    if order == 1.5:
        return np.square(2 * a / (c + np.sqrt(c * c + 4 * a) + TINY))
    if order == 3:
        return 2 * a / (1 + np.sqrt(1 + 4 * c * a))
    return np.exp(_solve_in_logs(np.log(a + TINY), np.log(c), order)[0]) * (a > 0)


def _solve_in_logs(log_a: np.ndarray, log_c: np.ndarray, order: float) -> tuple[np.ndarray, np.ndarray]:
    """log u for u + c · u ** (order − 1) = a, and its slope by log c.

    In logarithms no order overflows, and the equation is convex, so Newton's method descends straight to it.
    """
    log_u = np.minimum(log_a, (log_a - log_c) / (order - 1))
    for _ in range(MOST_ROOT_STEPS):
        pulled = log_c + (order - 1) * log_u
        total = np.logaddexp(log_u, pulled)
        share = np.exp(pulled - total)
        slope = 1 + (order - 2) * share
        error = total - log_a
        log_u -= error / slope
        if not error.max() > 1e-8:  # The step just taken has squared it.
            break
    return log_u, -share / slope


def _shrink_together(a: np.ndarray, c: np.ndarray, norm: float, power: float) -> np.ndarray:
    """As `_shrink_each`, with c multiplied by ‖u‖ ** (power − norm). The root is that factor's logarithm."""
    log_a, log_c = np.log(a + TINY), np.log(c)

    def mismatch(log_factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_u, slopes = _solve_in_logs(log_a, log_c + log_factor[:, None], norm)
        largest = log_u.max(axis=1)
        terms = np.exp(norm * (log_u - largest[:, None]))
        total = terms.sum(axis=1)
        log_norm, slope = largest + np.log(total) / norm, (terms * slopes).sum(axis=1) / total
        return log_factor - (power - norm) * log_norm, 1 - (power - norm) * slope

    # ‖u‖ lies between ‖a‖ and a share of it that is as good as zero.
    unshrunk = (power - norm) * np.log(_norm(a, norm))
    vanished = unshrunk + (power - norm) * np.log(1e-30)
    root = _find_root(mismatch, unshrunk, np.minimum(unshrunk, vanished), np.maximum(unshrunk, vanished), 1.0)
    return np.exp(_solve_in_logs(log_a, log_c + root[:, None], norm)[0]) * (a > 0)


def _subtract_level(a: np.ndarray, c: np.ndarray, power: float) -> np.ndarray:
    """Order 1: u = max(a − c · level, 0), at the level that equals ‖u‖ ** (power − 1)."""

    def mismatch(level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u = np.maximum(a - c * level[:, None], 0.0)
        total = u.sum(axis=1) + TINY
        pull = total ** (power - 1)
        return level - pull, 1 + (power - 1) * pull / total * (c * (u > 0)).sum(axis=1)

    zero = np.zeros(len(a))
    return np.maximum(a - c * _find_root(mismatch, zero, zero, (a / c).max(axis=1))[:, None], 0.0)


def _cap(a: np.ndarray, c: np.ndarray, power: float) -> np.ndarray:
    """Order infinity: u = min(a, cap), at the cap where Σ (a − u) / c = cap ** (power − 1)."""
    resistance = 1 / c

    def mismatch(cap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pressing = resistance * (a >= cap[:, None])
        pull = cap ** (power - 1)
        excess = (pressing * (a - cap[:, None])).sum(axis=1)
        return pull - excess, (power - 1) * pull / (cap + TINY) + pressing.sum(axis=1)

    largest = a.max(axis=1)
    return np.minimum(a, _find_root(mismatch, largest, np.zeros(len(a)), largest)[:, None])


def _find_root(
    rising: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    guess: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    least_size: float = 0.0,
) -> np.ndarray:
    """Newton's method on a rising function and its slope, halving the bracket where Newton would leave it."""
    settled = np.zeros(len(guess), dtype=bool)
    for _ in range(MOST_ROOT_STEPS):
        value, slope = rising(guess)
        low, high = np.where(value < 0, guess, low), np.where(value > 0, guess, high)
        newton = guess - value / np.maximum(slope, TINY)
        is_inside = ((low < newton) & (newton < high)) | (newton == guess)
        better = np.where(settled, guess, np.where(is_inside, newton, (low + high) / 2))
        settled |= ~(np.abs(better - guess) > ROOT_TOLERANCE * (np.abs(guess) + least_size))
        guess = better
        if settled.all():
            break
    return guess
