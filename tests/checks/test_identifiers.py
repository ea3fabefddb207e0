import numpy as np
import pandas as pd
import pytest

from tests.checks.screened import noise, screening, warnings

RNG = np.random.default_rng(0)
ROWS = 200


def identifiers(name, values):
    return screening(noise(ROWS).assign(**{name: values})).identifiers


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(ROWS) + 1),
        ("Unnamed: 0", np.arange(ROWS)),
        ("X", np.arange(ROWS) + 1),
        ("a", RNG.permutation(ROWS) + 5000),
        ("left", np.sort(RNG.choice(280, ROWS, replace=False))),
        ("customerID", RNG.choice(10**9, ROWS, replace=False)),
        ("订单编号", RNG.choice(10**9, ROWS, replace=False)),
        ("order_no", 100_000 + 37 * np.arange(ROWS)),
        ("Sample Number", np.arange(ROWS) % 70),
        ("ref", [f"A-{number:x}" for number in RNG.choice(10**9, ROWS, replace=False)]),
    ],
)
def test_running_numbers_and_unique_codes(name, values):
    assert identifiers(name, values) == (name,)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", RNG.choice(10**6, ROWS, replace=False)),
        ("sorted_income", np.sort(RNG.choice(10**6, ROWS, replace=False))),
        ("price index", RNG.choice(10**4, ROWS, replace=False)),
        ("number of visits", RNG.choice(10**4, ROWS, replace=False)),
        ("paid", RNG.choice(10**4, ROWS, replace=False)),
        ("a", np.linspace(0, 1, ROWS)),
        ("b", 1800 + np.arange(ROWS)),
        ("dose", np.arange(ROWS)),
        ("review", [f"the food was number {at} of all that we tried this year" for at in range(ROWS)]),
        ("评论", [f"这家店的菜在我们今年吃过的里面排第{at}名" for at in range(ROWS)]),
    ],
)
def test_measurements_and_prose_are_kept(name, values):
    assert identifiers(name, values) == ()


def test_the_only_column_of_a_curve_is_kept():
    assert screening(pd.DataFrame({"u": np.arange(50), "y": noise(50).y})).identifiers == ()


def test_a_column_can_be_kept_on_request():
    assert screening(noise(50).assign(n=np.arange(50)), keep=["n"]).identifiers == ()


def test_a_running_number_over_sorted_classes_is_one_warning():
    assert warnings(noise(ROWS).assign(n=np.arange(ROWS), y=np.arange(ROWS) < 100)) == {"id-column": ("n",)}


def test_a_running_number_is_found_in_a_short_table_and_in_one_pasted_twice():
    frame = noise(20).assign(n=np.arange(20))
    assert screening(frame).identifiers == screening(pd.concat([frame] * 2)).identifiers == ("n",)
