import numpy as np
import pandas as pd
import pytest

from foldwise.checks import find_copies
from tests.checks.screened import check, noise, screening


def levels(rows, columns, values, seed=0):
    cells = np.random.default_rng(seed).integers(values, size=(rows, columns + 1))
    return pd.DataFrame(cells, columns=[*(f"v{at}" for at in range(columns)), "y"])


@pytest.mark.parametrize("original", [noise(100), noise(100, 1), levels(200, 24, 2), levels(200, 8, 5)])
def test_every_copy_shares_its_originals_id(original):
    copies = screening(pd.concat([original] * 3)).groups
    assert copies.tolist() == list(range(len(original))) * 3


def test_a_single_copy_is_found_with_missing_cells_and_under_another_identifier():
    frame = noise(300)
    frame.loc[7, "v1"] = np.nan
    frame = pd.concat([frame, frame.loc[[7]]]).assign(id=np.arange(301))
    assert screening(frame).groups.tolist() == [*range(300), 7]
    assert "1 copy" in str(check(frame, "duplicate-rows").message)


def test_an_oversampled_class_is_copies():
    frame = noise(400).assign(y=np.arange(400) < 10)
    copies = screening(pd.concat([frame, *[frame[frame.y]] * 38])).groups
    assert len(np.unique(copies)) == 400


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("rows", "columns", "values"), [(500, 3, 2), (2000, 12, 2), (1000, 5, 5), (300, 2, 30)]
)
def test_rows_of_few_values_agree_by_chance(rows, columns, values, seed):
    frame = levels(rows, columns, values, seed)
    assert frame.duplicated().any() or values == 30
    assert find_copies(frame) is None


def test_columns_that_repeat_each_other_do_not_make_chance_look_unlikely():
    rng = np.random.default_rng(0)
    districts = pd.DataFrame(rng.normal(size=(40, 10))).add_prefix("district")
    frame = districts.iloc[rng.integers(40, size=1000)].assign(rooms=rng.integers(5, size=1000))
    assert find_copies(frame, rng.integers(2, size=1000)) is None


@pytest.mark.parametrize("columns", [4, 30])
def test_rows_at_every_columns_floor_are_not_copies(columns):
    frame = noise(1000, columns).abs().assign(y=np.arange(1000) > 950)
    frame.iloc[:300, :-1] = 0.0
    found = check(frame, "duplicate-rows")
    assert (found.status, "299" in str(found.message)) == ("pass", True)
