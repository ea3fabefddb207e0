import numpy as np
import pytest

import foldwise
from tests.checks.screened import check, noise, warnings
from tests.tables import RIDGE


def visits(people=60, times=6, effect=3.0):
    """No one of a person's three traits tells people apart."""
    person = np.random.default_rng(0).permutation(people * times) % people
    traits, frame = noise(people, seed=1).iloc[person].reset_index(drop=True), noise(people * times, 3)
    return frame.assign(
        height=(170 + 8 * traits.v0).round(),
        weight=(70 + 10 * traits.v1).round(),
        age=(50 + 12 * traits.v2).round(),
        y=frame.y + frame.v0 + effect * traits.y,
    )


@pytest.mark.parametrize("people", [30, 300])
def test_the_columns_that_are_constant_within_each_group_are_named(people):
    assert warnings(visits(people)) == {"repeated-groups": ("height", "weight", "age")}


def test_the_advice_keeps_each_person_in_one_fold():
    frame = visits()
    typed = check(frame, "repeated-groups").message.values["advice"].values["typed"]
    result = foldwise.select(frame, "y", group=typed, models=RIDGE)
    people = frame.groupby(["height", "weight", "age"]).ngroup().to_numpy()
    assert (result.oof.groupby(people[result.oof.row - 1]).fold.nunique() == 1).all()


def test_rows_are_one_group_only_if_they_agree_in_every_group_column():
    frame = noise(120).assign(school=np.arange(120) % 2, room=np.arange(120) // 2 % 3)
    result = foldwise.select(frame, "y", group=["school", "room"], cv="loo", models=RIDGE)
    assert result.oof.groupby("fold").row.agg(lambda rows: (rows % 6).nunique()).tolist() == [1] * 6
    assert result.to_dict()["features"] == ["v0", "v1", "v2", "v3"]


def test_groups_that_are_kept_together_as_near_copies_are_only_a_notice():
    frame = visits().drop(columns=["v0", "v1", "v2"])
    found = check(frame.assign(pulse=frame.age + 0.01 * noise(len(frame)).y), "repeated-groups")
    assert (found.status, found.gravity) == ("warn", "notice")


def test_groups_that_tell_nothing_of_the_target_pass():
    assert warnings(visits(effect=0)) == {}


def test_the_calendar_makes_no_groups():
    month = np.arange(600) % 12
    frame = noise(600).assign(month=month, quarter=month // 3, days_in_month=28 + month * 7 % 4)
    assert "repeated-groups" not in warnings(frame.assign(y=frame.y + 3 * np.sin(5 * month)))


def test_round_values_that_agree_by_chance_are_no_groups():
    frame = (3 * noise(2000, 3)).round().assign(y=lambda f: f.v0 * f.v1 + noise(2000, seed=1).y)
    assert "repeated-groups" not in warnings(frame)
