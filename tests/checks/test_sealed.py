import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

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


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_alike_only_within_their_group_are_no_overlap(seed):
    # A town's rows lie close together, and two towns may lie close too.
    towns, drift = np.repeat(np.arange(60), 7), noise(420, 3, seed + 5).to_numpy()
    centres = noise(60, 3, seed).to_numpy(copy=True)
    centres[-4:] = centres[:4] + 0.06
    rows = pd.DataFrame(centres[towns] + 0.01 * drift, columns=noise(1, 3).columns)
    overlap, _ = checked(rows[:350], rows[350:], groups=towns[:350], test_groups=towns[350:])
    assert overlap.status == "pass"


def test_near_copies_in_another_group_are_overlap():
    train = noise(300)
    test = train.head(100) + 1e-3 * noise(100, seed=1)
    overlap, _ = checked(train, test, groups=np.arange(300), test_groups=np.arange(300, 400))
    assert "100 are near copies" in str(overlap.message)


def test_shifted_columns_are_named():
    train = noise(300).assign(kind=pd.Categorical(["a", "b"] * 150))
    test = noise(100, seed=1).assign(v2=lambda f: f.v2 + 1.5, kind=pd.Categorical(["a", "c"] * 50))
    assert set(checked(train, test)[1].columns) == {"v2", "kind"}


def test_without_test_rows_nothing_is_checked():
    assert {one.status for one in check_test(noise(9), None, np.zeros(9), None)} == {"skipped"}


def test_the_second_study_is_warned():
    assert [check_reuse(uses).status for uses in (None, 1, 2)] == ["skipped", "pass", "warn"]
    assert "validation set" in str(check_reuse(2).message)


def test_columns_that_persist_in_time_have_not_shifted():
    def status(seed, step=0.0, **order):
        frame = noise(500, 8, seed).apply(lambda column: lfilter([1], [1, -0.9], column))
        later = frame[400:].assign(v0=lambda rows: rows.v0 + step)
        return checked(frame[:400], later, **order)[1].status

    times = np.arange(400)
    assert sum(status(seed) == "warn" for seed in range(10)) >= 8
    assert {status(seed, times=times) for seed in range(10)} == {"pass"}
    assert status(0, step=20.0, times=times) == "warn"
