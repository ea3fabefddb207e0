import numpy as np
import pandas as pd
import pytest

from foldwise.checks import check_reuse, check_test
from tests.checks.screened import noise


def checked(train, test, **groups):
    features, test_features = (part.drop(columns="y") for part in (train, test))
    return check_test(features, test_features, train.y.to_numpy(), test.y.to_numpy(), **groups)


@pytest.mark.parametrize("seed", range(1, 6))
def test_fresh_rows_pass(seed):
    assert [one.status for one in checked(noise(300, 20), noise(80, 20, seed))] == ["pass", "pass"]


def test_copies_of_training_rows_are_counted_whatever_their_identifier():
    train = noise(300).assign(id=np.arange(300))
    test = pd.concat([train.head(12), noise(88, seed=1)]).assign(id=np.arange(300, 400))
    overlap, shift = checked(train, test)
    assert "Of the 100 test rows, 12 are copies" in str(overlap.message)
    assert (overlap.status, shift.status) == ("warn", "pass")


def test_a_group_on_both_sides_is_overlap():
    groups = {"groups": np.arange(300) // 10, "test_groups": np.arange(295, 395) // 10}
    assert "5 are in a group" in str(checked(noise(300), noise(100, seed=1), **groups)[0].message)


def test_shifted_columns_are_named():
    train = noise(300).assign(kind=pd.Categorical(["a", "b"] * 150))
    test = noise(100, seed=1).assign(v2=lambda f: f.v2 + 1.5, kind=pd.Categorical(["a", "c"] * 50))
    assert set(checked(train, test)[1].columns) == {"v2", "kind"}


def test_without_test_rows_nothing_is_checked():
    assert {one.status for one in check_test(noise(9), None, np.zeros(9), None)} == {"skipped"}


def test_the_second_study_is_warned():
    assert [check_reuse(uses).status for uses in (None, 1, 2)] == ["skipped", "pass", "warn"]
    assert "validation set" in str(check_reuse(2).message)
