"""A follow-up time beside its outcome."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.checks.target.censored_times import check_censored_times
from tests.tables import check


def trial(rows=300):
    rng = np.random.default_rng(0)
    risk = rng.normal(size=rows)
    event_at, left_at = rng.exponential(900 * np.exp(-risk)), rng.uniform(200, 2000, rows)
    days = np.minimum(event_at, left_at).round()
    return pd.DataFrame({"risk": risk, "days": days, "status": (event_at < left_at).astype(int)})


def columns_named(frame, target):
    return check_censored_times(frame.drop(columns=target), frame[target]).columns


@pytest.mark.parametrize("target", ["status", "days"])
def test_either_target_gets_no_clean_verdict(target):
    said = foldwise.select(trial(), target, models="linear", effort="quick", cv=3).to_dict()
    assert check(said, "censored-times")["columns"] == ["days", "status"]
    assert said["verdict"]["code"] == "too-good"


@pytest.mark.parametrize(
    ("name", "values"),
    [("status", (1, 2)), ("status", ("Alive", "Dead")), ("死亡", ("否", "是")), ("cens", (1, 0))],
)
def test_the_outcome_may_be_spelled_in_many_ways(name, values):
    frame = trial()
    frame[name] = frame.pop("status").map(dict(enumerate(values)))
    assert columns_named(frame, "days") == columns_named(frame, name) == ("days", name)


def test_of_two_times_the_one_that_the_event_cuts_short_is_named():
    frame = trial()
    frame.insert(0, "other_time", frame.days + np.random.default_rng(1).uniform(0, 2000, len(frame)))
    assert columns_named(frame, "status") == ("days", "status")


@pytest.mark.parametrize(
    "change",
    [
        {"status": lambda frame: 1 - frame.status},  # Long loans fail more often.
        {"status": lambda frame: frame.status.map({0: "good", 1: "bad"})},
        {"days": lambda frame: frame.days // 360 * 360},  # A contract's term.
        {"days": lambda frame: frame.days.sample(frac=1, random_state=0).to_numpy()},
    ],
)
def test_the_names_alone_do_not_make_a_follow_up(change):
    assert columns_named(trial().assign(**change), "status") == ()
