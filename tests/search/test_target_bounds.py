import math

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.models.target_bounds import target_bounds

NORMAL = np.random.default_rng(0).normal(size=400)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (NORMAL, (-math.inf, math.inf)),
        (np.exp(NORMAL), (0, math.inf)),
        (np.clip(NORMAL, -1, 1.5), (-1, 1.5)),
        (np.repeat([1.0, 2, 3, 4, 5], [30, 60, 150, 120, 40]), (1, 5)),
        (np.repeat([0.0, 1, 2], [300, 90, 10]), (0, math.inf)),  # A count thins out.
    ],
)
def test_only_an_end_at_which_the_targets_pile_up_is_a_bound(y, expected):
    assert target_bounds(y, np.arange(len(y))) == expected


def test_one_group_makes_no_pile():
    assert target_bounds(np.repeat(NORMAL, 20), np.repeat(np.arange(400), 20)) == (-math.inf, math.inf)


def test_predictions_stop_at_the_bounds_and_a_refit_keeps_those_that_still_hold():
    x = np.random.default_rng(1).normal(size=400)
    table = pd.DataFrame({"x": x, "y": np.clip(75 + 20 * x + 5 * NORMAL, 50, 100)})
    result = foldwise.select(table, "y", models="linear", effort="quick", prefer="simplest")
    far = pd.DataFrame({"x": [-4.0, 4.0]})
    assert list(result.predict(far)) == [50, 100]
    assert list(result.model.fit(table[["x"]], table["y"]).predict(far)) == [50, 100]
    low, high = result.model.fit(table[["x"]], np.maximum(75 + 20 * x, 0)).predict(far)
    assert low < 40
    assert high > 110
