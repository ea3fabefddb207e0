"""The checks that need held-out predictions."""

import re

import numpy as np
import pytest
from scipy.signal import lfilter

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
    """Month by month, each fold's unknown targets are filled in with those of `lag` months before."""
    wide, misses = frame.pivot_table("y", "t", series), []
    for _, fold in result.oof.groupby("fold"):
        months, filled = sorted(set(frame.t[fold.row - 1])), wide.copy()
        for month in months:
            filled.loc[month] = filled.loc[month - lag]
        misses.append((wide - filled).loc[months].to_numpy().ravel())
    return f"RMSE is {np.sqrt(np.mean(np.concatenate(misses) ** 2)):.4g} for that"


def rival(frame, **flags):
    result = foldwise.select(frame, "y", time="t", **{"models": RIDGE} | flags)
    return result, check(result.to_dict(), "naive-forecast")


@pytest.mark.parametrize("lag", [1, 12])
def test_the_rival_repeats_each_series_own_past_as_the_model_knew_it(lag):
    frame = shops(seasonal=lag == 12, count=24)
    result, found = rival(frame, cv=3)
    assert (found["status"], found["columns"]) == ("warn", ["shop"])
    assert rmse_of_repeating(frame, result, "shop", lag) in found["message"]


def test_the_past_of_a_new_group_is_not_known():
    _, found = rival(shops(seasonal=True, count=24), cv=3, group="shop")
    assert "shop" not in found["message"]


def test_a_value_that_the_model_is_given_is_known_to_the_rival_too():
    frame = shops(seasonal=False)
    frame["before"] = frame.groupby("shop").y.shift()
    result, found = rival(frame)
    misses = (frame.y - frame.before)[result.oof.row - 1]
    assert found["status"] == "warn"
    assert f"RMSE is {np.sqrt(np.mean(misses**2)):.4g} for that" in found["message"]


def test_a_series_that_soon_forgets_is_not_best_repeated():
    """One step ahead its last value is the better guess, but the model is scored on many steps."""
    shocks = noise(400, 1)
    _, found = rival(shocks.assign(t=np.arange(400), y=lfilter([1], [1, -0.8], shocks.y)))
    assert "does better than the model" not in found["message"]


def test_two_columns_may_name_a_series():
    frame = shops(seasonal=False)
    frame = frame.assign(shop=frame.index // 60 % 2, item=frame.index // 120)
    result, found = rival(frame)
    assert rmse_of_repeating(frame, result, ["shop", "item"], 1) in found["message"]


def test_rows_of_the_same_time_are_repeated_as_their_mean():
    frame = noise(300).assign(t=np.arange(300) // 5)
    frame["y"] = 3 * frame.v0 + 0.1 * frame.y
    result, found = rival(frame)
    scored = frame.iloc[result.oof.row - 1]
    last_known = scored.t.groupby(result.oof.fold.to_numpy()).transform("min") - 1
    misses = scored.y - last_known.map(frame.groupby("t").y.mean())
    assert found["status"] == "pass"
    assert f"RMSE is {np.sqrt(np.mean(misses**2)):.4g} for that" in found["message"]


@pytest.mark.parametrize(
    ("metric", "shown"), [("accuracy", "ccuracy"), ("log_loss", "Brier"), ("roc_auc", "AUC")]
)
def test_a_lasting_class_is_best_repeated(metric, shown):
    frame = shops(seasonal=False, count=24).assign(y=lambda f: (f.t + 11 * (f.index // 60)) // 70 % 2)
    frame["before"] = frame.groupby("shop").y.shift()
    _, found = rival(frame.dropna(), metric=metric, models=LOGISTIC)
    assert found["status"] == "warn"
    assert shown in found["message"]


def test_a_repeated_class_keeps_no_floor_so_it_is_judged_by_its_probabilities():
    frame = noise(200).assign(t=np.arange(200), y=lambda rows: rows.y > 1.2)
    flags = {"time": "t", "at_least": "recall=0.8", "models": "linear", "effort": "quick"}
    message = check(foldwise.select(frame, "y", **flags).to_dict(), "naive-forecast")["message"]
    assert "Brier" in message
    assert "–" not in message


def test_a_wild_target_does_not_swamp_both_figures_of_the_naive_rule():
    frame = noise(200).assign(t=np.arange(200), y=lambda rows: 3 * rows.v0 + rows.y)
    frame.loc[150, "y"] = 1e6
    found = foldwise.select(frame, "y", time="t", models="linear", effort="quick").to_dict()
    figures = re.search(
        r"is (\S+) for that and (\S+) for the model", check(found, "naive-forecast")["message"]
    )
    naive, model = map(float, figures.groups())
    assert model == pytest.approx(1, abs=0.2)  # The noise.
    assert naive > 3
