import math

import numpy as np
import pytest

from foldwise import InputError, check_gradient, descend


def bowl(w):
    return w @ w, 2 * w


def rosenbrock(w):
    x, y = w
    return (1 - x) ** 2 + 100 * (y - x * x) ** 2, [-2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)]


def test_each_step_multiplies_by_one_minus_twice_the_rate():
    result = descend(bowl, [3, -4], learning_rate=0.1, max_steps=5)
    np.testing.assert_allclose(result.path, 0.8 ** np.arange(6)[:, None] * [3, -4])
    np.testing.assert_allclose(result.losses, 25 * 0.64 ** np.arange(6))
    assert (result.status, result.advice[0].code) == ("max_steps", "descent.unfinished")


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_unit_steps_have_the_rate_as_their_length(size):
    result = descend(lambda w: (size * w @ w, 2 * size * w), [3, 4], 0.5, "unit", max_steps=4)
    np.testing.assert_allclose(result.path, np.outer([1, 0.9, 0.8, 0.7, 0.6], [3, 4]))


@pytest.mark.parametrize("direction", ["gradient", "unit"])
def test_a_zero_gradient_stops_at_once(direction):
    result = descend(bowl, [0, 0], direction=direction)
    assert (result.status, result.path.shape) == ("converged", (1, 2))


def test_converges_to_the_minimum():
    result = descend(lambda w: ((w - 3) ** 2 + 7, 2 * (w - 3)), 0)
    assert result.status == "converged"
    assert result.path[-1] == pytest.approx([3])


@pytest.mark.parametrize(
    ("objective", "start", "rate", "steps"),
    [
        (bowl, [1, 1], 1.01, 20),
        (bowl, [1, 1], 1.5, 1),
        (bowl, [1, 1], 50, 5000),
        (bowl, [1, 1], 1e308, 10),
        (rosenbrock, [-1.2, 1], 0.1, 1000),
        (lambda w: (math.cosh(w[0]), [math.sinh(w[0])]), [5], 20, 10),
        (lambda w: (w - np.log(w), 1 - 1 / w), [5], 20, 10),
    ],
)
def test_too_large_a_step_diverges_with_finite_weights(objective, start, rate, steps):
    result = descend(objective, start, rate, max_steps=steps)
    assert (result.status, result.advice[0].code) == ("diverged", "descent.diverged")
    assert np.isfinite(result.path).all()
    assert np.isfinite(result.losses).all()


@pytest.mark.parametrize(("rate", "direction"), [(1.0, "gradient"), (0.7, "unit")])
def test_going_back_and_forth_is_named(rate, direction):
    result = descend(bowl, [1.0], rate, direction, max_steps=31)
    assert (result.status, result.advice[0].code) == ("max_steps", "descent.bouncing")


def test_an_objective_cannot_change_the_path():
    def doubling_in_place(w):
        loss = w @ w
        w *= 2
        return loss, w

    assert descend(doubling_in_place, [4.0], 0.25, max_steps=2).path.ravel().tolist() == [4, 2, 1]


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"learning_rate": 0}, "above 0"),
        ({"direction": "up"}, "'unit'"),
        ({"max_steps": 1.5}, "whole number"),
        ({"start": [np.nan]}, "starting point"),
        ({"start": "here"}, "starting point"),
        ({"objective": lambda w: w @ w}, "two things"),
        ({"objective": lambda w: (1, [1, 2, 3])}, "3 numbers for 2 weights"),
    ],
)
def test_bad_input_is_explained(changes, told):
    with pytest.raises(InputError, match=told):
        descend(**{"objective": bowl, "start": [1, 2]} | changes)


@pytest.mark.parametrize("point", [[-1.2, 1], [1, 1], [0, 0], [1e4, -3]])
def test_a_right_gradient_passes(point):
    assert check_gradient(rosenbrock, point)


def test_one_wrong_slope_fails_even_beside_a_huge_one():
    check = check_gradient(lambda w: (1e4 * w[0] + w[1] ** 2, [1e4, 1.9 * w[1]]), [0, 1])
    assert not check
    assert check.error == pytest.approx(0.05, rel=1e-3)
    assert check.numerical == pytest.approx([1e4, 2])
