"""The checks that need held-out predictions."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.checks.target.heavy_tail import check_heavy_tail
from foldwise.metrics.target import decide_target
from tests.checks.screened import noise
from tests.tables import LOGISTIC, RIDGE, check


def tail_status(truth, predicted, metric=None):
    return check_heavy_tail(decide_target(truth, "y", metric=metric), truth, predicted).status


def test_a_heavy_tail_is_that_of_the_errors_under_the_metric():
    normal = noise(300).y.to_numpy()
    skewed = np.exp(normal)
    guess = np.full(300, skewed.mean())
    assert tail_status(skewed, guess) == "warn"
    assert tail_status(skewed, guess, "mae") == "pass"
    assert tail_status(skewed, skewed + noise(300, seed=1).y.to_numpy()) == "pass"
    assert tail_status(normal, 0 * normal) == "pass"
    assert tail_status(skewed, skewed) == "skipped"


def test_a_heavy_tail_names_its_worst_row_as_the_file_counts_it(tmp_path):
    frame = noise(300).assign(y=lambda f: np.exp(1.5 * f.y))
    frame.loc[:4, "y"] = np.nan  # These rows are left out, and still count.
    frame.to_csv(tmp_path / "t.csv", index=False)
    result = foldwise.select(tmp_path / "t.csv", "y", models="linear", effort="quick")
    assert f"row {frame.y.idxmax() + 2}, is no slip" in check(result.to_dict(), "heavy-tail")["message"]


def shops(seasonal, count=6, months=60):
    shop, month = np.divmod(np.arange(count * months), months)
    frame, rng = noise(len(shop), 2), np.random.default_rng(1)
    if seasonal:
        level = rng.normal(0, 8, (count, 12))[shop, month % 12]
    else:
        level = rng.normal(0, 3, (count, months)).cumsum(axis=1).ravel()
    return frame.assign(t=month, shop=[f"s{one}" for one in shop], y=level + 0.1 * frame.y)


def rmse_of_repeating(frame, result, series, lag):
    misses = (frame.y - frame.groupby(series).y.shift(lag)).to_numpy()[result.oof.row - 1]
    return f"RMSE is {np.sqrt(np.mean(misses**2)):.4g} for that"


@pytest.mark.parametrize("group", [None, "shop"])
@pytest.mark.parametrize("lag", [1, 12])
def test_the_rival_repeats_each_series_own_past_on_the_scored_rows(lag, group):
    frame = shops(seasonal=lag == 12, count=24)
    result = foldwise.select(frame, "y", time="t", group=group, cv=3, models=RIDGE)
    found = check(result.to_dict(), "naive-forecast")
    assert (found["status"], found["columns"]) == ("warn", ["shop"])
    assert rmse_of_repeating(frame, result, "shop", lag) in found["message"]


def test_two_columns_may_name_a_series():
    frame = shops(seasonal=False)
    frame = frame.assign(shop=frame.index // 60 % 2, item=frame.index // 120)
    result = foldwise.select(frame, "y", time="t", models=RIDGE)
    said = check(result.to_dict(), "naive-forecast")["message"]
    assert rmse_of_repeating(frame, result, ["shop", "item"], 1) in said


def test_rows_of_the_same_time_are_not_known():
    frame = noise(300).assign(t=np.arange(300) // 5)
    frame["y"] = 3 * frame.v0 + 0.1 * frame.y
    result = foldwise.select(frame, "y", time="t", models=RIDGE)
    found = check(result.to_dict(), "naive-forecast")
    misses = (frame.y - frame.t.map(frame.groupby("t").y.mean().shift()))[result.oof.row - 1]
    assert found["status"] == "pass"
    assert f"RMSE is {np.sqrt(np.mean(misses**2)):.4g} for that" in found["message"]


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_a_lasting_class_is_best_repeated(metric):
    frame = noise(200).assign(day=pd.date_range("2020-01-01", periods=200), y=np.arange(200) // 19 % 2)
    found = foldwise.select(frame, "y", time="day", metric=metric, models=LOGISTIC).to_dict()
    assert check(found, "naive-forecast")["status"] == "warn"
