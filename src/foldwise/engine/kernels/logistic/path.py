"""Logistic regression for a whole path of penalties on one set of rows."""

from dataclasses import replace

import numpy as np

from foldwise.engine.kernels.logistic.problems import MOST_STEPS, Design, Problems, goals
from foldwise.engine.kernels.logistic.quasi_newton import Preconditioner, QuasiNewton
from foldwise.engine.kernels.moments import EPSILON

# A preconditioner only steers, so a costly one is built in float32 if the values are of a tame size.
COSTLY_GRAM, TAME_SIZE = 2e7, 1e2
# With values beyond this, an eigendecomposition loses the smaller columns. Cholesky's method does not.
WILD_SIZE = 1e5
# No Hessian is built for more unknowns than this.
MOST_UNKNOWNS = 1600
FIRST_STEPS = 4
# Steps in float32 take under half the time. Those in float64 that follow decide what has converged.
LEAST_ROUGH_WORK, MOST_ROUGH_CELLS, MOST_ROUGH_STEPS = 500_000, 25_000_000, 100
ROUGH_TOLERANCE, ROUGH_SLOPE_ERROR, ROUGH_LOSS_ERROR = 1e-6, 2e-7, 1e-6


def logistic_path(
    design: Design, weights: np.ndarray | None, alphas: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Solutions (alphas, outputs, columns), and which of them converged."""
    weights = np.ones(len(design.Z)) if weights is None else weights
    problems = Problems(design, weights, design.penalties(alphas))
    wanted = goals(np.full(len(alphas), weights.sum()), tolerance)
    can_finish = design.outputs * design.width <= MOST_UNKNOWNS
    budget = 2 * problems.steps_a_hessian(len(alphas)) if can_finish else MOST_STEPS
    if _suits_float32(problems):
        start, precondition = _roughly(problems, alphas, wanted, min(budget, MOST_ROUGH_STEPS))
        descent = QuasiNewton(problems, start, wanted)
        descent.advance(precondition, min(max(budget, 2 * FIRST_STEPS), MOST_ROUGH_STEPS), rescale=True)
        _advance(descent, problems, alphas, 0 if can_finish else budget)
    else:
        descent = _from_constant(problems, wanted)
        _advance(descent, problems, alphas, budget if design.typical_size < WILD_SIZE else 0)
    if can_finish:
        problems.finish(descent)
    return descent.points.reshape(len(alphas), design.outputs, -1), descent.converged


def _from_constant(problems: Problems, wanted: np.ndarray) -> QuasiNewton:
    """Starts at the best constant guess, where no penalty acts, so that one pass serves every problem."""
    design, count = problems.design, len(wanted)
    start = np.zeros((design.outputs, design.width))
    if design.has_intercept:
        logs = np.log(np.bincount(design.codes, problems.weights))
        start[:, -1] = logs[1] - logs[0] if design.outputs == 1 else logs - logs.mean()
    start = start.reshape(1, -1)
    loss, gradient = problems(start, np.arange(1))
    return QuasiNewton(
        problems, start.repeat(count, 0), wanted, (loss.repeat(count), gradient.repeat(count, 0))
    )


def _advance(
    descent: QuasiNewton, problems: Problems, alphas: np.ndarray, budget: int
) -> Preconditioner | None:
    """Takes up to `budget` steps, in ever longer stretches. Returns the last stretch's preconditioner."""
    precondition, steps = None, FIRST_STEPS
    while len(descent.running) and budget > 0:
        typical = descent.points[descent.running[len(descent.running) * 2 // 3]]
        precondition = _shared_preconditioner(problems.design, problems.weights, alphas, typical)
        descent.advance(precondition, steps, rescale=True)
        budget -= steps
        steps = min(8 * steps, max(budget, FIRST_STEPS), 256)
    return precondition


def _is_tame(size: float) -> bool:
    return 1 / TAME_SIZE < size < TAME_SIZE


def _suits_float32(problems: Problems) -> bool:
    design = problems.design
    return (
        design.Z.size * design.outputs * len(problems.penalties) >= LEAST_ROUGH_WORK
        and design.Z.size <= MOST_ROUGH_CELLS
        and _is_tame(design.typical_size)
        and _is_tame(problems.weights.mean())
        and np.linalg.norm(design.Z) < WILD_SIZE * design.Z.size**0.5  # One wild cell could overflow.
    )


def _roughly(
    problems: Problems, alphas: np.ndarray, wanted: np.ndarray, budget: int
) -> tuple[np.ndarray, Preconditioner]:
    """Points as near the optima as float32 can tell, and a preconditioner that suits them."""
    design, total = problems.design, problems.weights.sum()
    # Rounding in the slopes looks like a distance left, most of all where only the penalty curves the loss.
    noise = total * design.outputs * design.width * (ROUGH_SLOPE_ERROR * design.typical_size) ** 2 / alphas
    copy = replace(design, Z=design.Z.astype(np.float32))
    rough = Problems(copy, problems.weights.astype(np.float32), problems.penalties)
    descent = _from_constant(rough, np.maximum(wanted, np.maximum(noise, goals(total, ROUGH_TOLERANCE))))
    descent.loss_rounding = ROUGH_LOSS_ERROR
    precondition = _advance(descent, rough, alphas, budget)
    assert precondition is not None
    return descent.points, precondition


def _shared_preconditioner(
    design: Design, weights: np.ndarray, alphas: np.ndarray, solution: np.ndarray
) -> Preconditioner:
    """Takes the Hessian at one solution as (classes' curvature) ⊗ (weighted Gram matrix). That is exact for
    two classes, and one eigendecomposition of each factor inverts it for every penalty."""
    p = design.probabilities(solution)
    curvature = weights * np.maximum((p * (1 - p)).sum(axis=0), EPSILON)
    between = np.ones((1, 1))
    if design.outputs > 1:
        between = (np.diag(p @ weights) - (p * weights) @ p.T) / curvature.sum()
        between += between.trace() / design.outputs**2
    is_costly = design.Z.size * design.width > COSTLY_GRAM and _is_tame(design.typical_size)
    dtype = np.float32 if is_costly else design.Z.dtype.type
    gram = design.gram(curvature, dtype)
    # Centring under the curvature parts the unpenalised intercept from the rest.
    total = gram[-1, -1] or 1.0
    mean = gram[-1, :-1] / total
    values, vectors = np.linalg.eigh(gram[:-1, :-1] - total * np.outer(mean, mean))
    basis = np.zeros_like(gram)
    basis[:-1, :-1], basis[-1, :-1], basis[-1, -1] = vectors, -mean @ vectors, 1
    values = np.append(np.maximum(values, np.finfo(dtype).eps * abs(values[-1])), total)
    class_values, class_vectors = np.linalg.eigh(between)
    inverses = 1 / (
        np.outer(np.maximum(class_values, EPSILON), values) + design.penalties(alphas)[:, None, :]
    )

    def precondition(rows: np.ndarray, which: np.ndarray) -> np.ndarray:
        rotated = (rows.reshape(-1, len(basis)) @ basis).reshape(len(rows), design.outputs, -1)
        if design.outputs == 1:
            rotated *= inverses[which]
        else:
            rotated = class_vectors @ (class_vectors.T @ rotated * inverses[which])
        return (rotated.reshape(-1, len(basis)) @ basis.T).reshape(rows.shape)

    return precondition
