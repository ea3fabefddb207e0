import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.descent.penalties import NormPenalty

ONE = np.zeros(1, dtype=int)
SHAPES = [(p, p) for p in (1, 1.01, 1.5, 2, 2.5, 3, 40)]
SHAPES += [(1, 2), (1, 1.3), (1.5, 1), (2, 1), (3, 1), (3, 2), (1.2, 4), (500, 1), (np.inf, 1), (np.inf, 2)]


@pytest.mark.parametrize(("norm", "power"), SHAPES)
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_no_nearby_point_beats_the_proximal_step(norm, power, seed):
    rng = np.random.default_rng(seed)
    start = rng.normal(size=5) * (rng.random(5) > 0.2) * 10 ** rng.uniform(-1, 1)
    steps, alpha = 10 ** rng.uniform(-3, 1, 5), 10 ** rng.uniform(-2, 2)
    shrunk = NormPenalty([(alpha, norm, power)]).shrink(start[None], steps[None], ONE)[0]

    def cost(points):
        largest = np.abs(points).max(axis=1) + 1e-300
        sizes = largest * np.linalg.norm(points / largest[:, None], norm, axis=1)
        return ((points - start) ** 2 / (2 * steps)).sum(axis=1) + alpha * sizes**power

    moves = np.vstack([rng.normal(size=(200, 5)), np.eye(5), -np.eye(5), [shrunk, -shrunk, start]])
    nearby = np.vstack([shrunk + size * moves for size in (1e-2, 1e-4)])
    assert cost(nearby).min() >= cost(shrunk[None])[0] * (1 - 1e-10)


def test_each_model_has_its_own_penalty():
    penalty = NormPenalty([(1, 1, 1), (0.5, 2, 2), (2, np.inf, 1), (0, 3, 3), (1, 2, 1)])
    weights, models = np.tile([3.0, -4.0], (5, 1)), np.arange(5)
    assert penalty.value(weights, models) == pytest.approx([7, 12.5, 8, 0, 5])
    expected = [[2, -3], [1.5, -2], [2.5, -2.5], [3, -4], [2.4, -3.2]]
    np.testing.assert_allclose(penalty.shrink(weights, np.ones((5, 2)), models), expected)
