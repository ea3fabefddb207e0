import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from tests.checks.screened import check, noise, screening, warnings

ROWS = 400


@pytest.mark.parametrize("name", ["iris", "breast_cancer", "digits", "diabetes", "wine"])
def test_strong_real_features_raise_no_alarm(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "y"})
    assert warnings(frame) == {}


@pytest.mark.parametrize(("rows", "columns"), [(100, 1000), (ROWS, 4)])
def test_noise_raises_no_alarm(rows, columns):
    frame = noise(rows, columns)
    assert warnings(frame) == warnings(frame.assign(y=frame.y > 0)) == {}


LEAKS = {
    "noisy copy": lambda f: f.assign(leak=f.y + 0.03 * noise(ROWS, seed=1).y),
    "transformed": lambda f: f.assign(leak=np.exp(3 * f.y)),
    "bands of the target": lambda f: f.assign(leak=pd.cut(f.y, [-9, -0.5, 0.5, 9], labels=list("bac"))),
    "target in bands": lambda f: f.assign(leak=f.y, y=pd.cut(f.y, [-9, -0.5, 0.5, 9], labels=list("bac"))),
    "finer labels": lambda f: f.assign(leak=np.where(f.y > 0, "a", np.where(f.v0 > 0, "b", "c")), y=f.y > 0),
    "filled in afterwards": lambda f: f.assign(leak=f.v0.where(f.y > 1), y=f.y > 1),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_one_column_that_gives_the_target_away(kind):
    assert warnings(LEAKS[kind](noise(ROWS)))["target-leak"] == ("leak",)


FORMULAS = {
    "sum": lambda f: f.assign(y=f.v1 + f.v5),
    "small difference": lambda f: f.assign(v1=50 * f.v0 + f.v1, v5=50 * f.v0 + f.v5, v0=f.y, y=f.v1 - f.v5),
    "rounded product": lambda f: f.assign(v1=np.exp(f.v1), v5=np.exp(f.v5), y=np.exp(f.v1 + f.v5).round(3)),
    "with blanks": lambda f: f.assign(y=f.v1 + f.v5, v1=f.v1.where(f.v2 < 1)),
    "of counts": lambda f: f.assign(v1=f.v1.round(), v5=1 * (f.v5 > 0), y=f.v1.round() + (f.v5 > 0)),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_a_formula_of_a_few_columns(kind):
    found = check(FORMULAS[kind](noise(ROWS, 8)), "target-leak")
    assert (found.columns, "--drop v1,v5" in str(found.message)) == (("v1", "v5"), True)


def test_the_only_column_is_not_to_be_dropped():
    found = check(noise(ROWS, 1).assign(y=lambda f: f.v0 + 0.01 * f.y), "target-leak")
    assert (found.status, found.gravity, "--drop" in str(found.message)) == ("warn", "look", False)


@pytest.mark.parametrize(
    ("blur", "by_others", "gravity"), [(0.05, 0, "look"), (0.001, 0, "flatters"), (0.05, 1, "flatters")]
)
def test_a_close_column_may_be_the_cause_unless_it_is_exact_or_outdoes_others(blur, by_others, gravity):
    frame = noise(ROWS).assign(y=lambda f: f.y + by_others * f.v0)
    found = check(frame.assign(close=frame.y + blur * noise(ROWS, seed=1).y), "target-leak")
    assert (found.status, found.gravity, "--drop close" in str(found.message)) == ("warn", gravity, True)


def test_a_strong_effect_is_no_leak():
    frame = noise(ROWS).assign(treated=np.arange(ROWS) % 2)
    assert warnings(frame.assign(y=frame.y + 12 * frame.treated)) == {}
    assert warnings(frame.assign(y=0.1 * frame.y + frame.v0 + frame.v1)) == {}


def visits(name, label=lambda person: person, effect=2.0):
    people = np.arange(ROWS) // 10
    traits = noise(40, seed=1).iloc[people].reset_index(drop=True)
    frame = noise(ROWS)
    return frame.assign(v0=traits.v0, v1=traits.v1, y=frame.y + effect * traits.y, **{name: label(people)})


@pytest.mark.parametrize(
    ("name", "label"),
    [("patient", lambda at: at * 37), ("a", lambda at: at), ("b", lambda at: [f"S{one}" for one in at])],
)
def test_groups_are_found_with_their_effect(name, label):
    frame = visits(name, label).sample(frac=1, random_state=0)
    assert warnings(frame) == {"repeated-groups": (name,)}
    said = str(check(frame, "repeated-groups").message)
    assert f"shuffled, below 0 by '{name}'" in said
    assert f"--group {name}" in said


def test_a_forecast_for_the_same_groups_is_not_called_too_good():
    frame = visits("store_id")
    assert check(frame, "repeated-groups").gravity == "flatters"
    in_time = check(frame, "repeated-groups", times=np.arange(ROWS) % 10)
    assert (in_time.status, in_time.gravity) == ("warn", "look")


def test_groups_too_small_for_a_tree_to_learn_are_found():
    subject = np.arange(300) // 3
    frame = noise(300).assign(subject=[f"s{one}" for one in subject])
    own_levels = noise(100, seed=1).y.to_numpy()[subject]
    assert warnings(frame.assign(y=frame.y + frame.v0 + own_levels)) == {"repeated-groups": ("subject",)}


def test_a_label_shared_by_each_group_is_not_a_leak():
    frame = visits("patient").assign(y=np.repeat(np.random.default_rng(0).random(40) < 0.5, 10))
    frame = pd.concat([frame.assign(v2=noise(ROWS, seed=seed).y) for seed in range(4)])
    assert warnings(frame) == {"repeated-groups": ("patient",)}
    assert warnings(frame.drop(columns="patient"), groups=frame.patient.to_numpy()) == {}


def test_groups_that_do_not_matter_pass_with_the_evidence():
    found = check(visits("patient", effect=0), "repeated-groups")
    assert (found.status, "40 groups" in str(found.message)) == ("pass", True)


def test_a_whole_number_measurement_is_not_a_group():
    frame = noise(1000).assign(a=np.arange(1000) // 25)
    assert "repeated-groups" not in warnings(frame.assign(y=frame.y + np.sin(frame.a / 4)))


def series():
    frame = noise(ROWS)
    return frame.assign(y=frame.y.cumsum() + frame.v0, day=pd.date_range("2020-01-01", periods=ROWS))


@pytest.mark.parametrize("shuffled", [False, True])
def test_time_order_is_found_with_its_effect(shuffled):
    frame = series().sample(frac=1, random_state=0) if shuffled else series()
    assert warnings(frame) == {"time-order": ("day",)}
    assert "--time day" in str(check(frame, "time-order").message)
    assert warnings(frame, times=frame.day.to_numpy()) == {}


def test_a_steady_trend_by_year_is_an_order_in_time_and_no_leak():
    frame = noise(150).assign(year=1870 + np.arange(150))
    assert warnings(frame.assign(y=frame.year + 0.3 * frame.y)) == {"time-order": ("year",)}


def test_a_shared_trend_is_no_leak_but_a_shared_noise_or_a_sorted_table_hides_none():
    frame = noise(ROWS)
    trend = 0.2 * np.arange(ROWS)
    frame = frame.assign(y=trend + frame.y, close=trend + frame.v0)
    assert "target-leak" not in warnings(frame)
    assert "target-leak" in warnings(frame.assign(close=frame.y + 0.1 * frame.v0))
    assert "target-leak" in warnings(frame.sort_values("y"))


def test_dates_that_do_not_matter_pass():
    frame = series()
    assert warnings(frame.assign(y=noise(ROWS).y + frame.v0)) == {}


def test_a_series_without_its_dates_is_suspected_but_a_sorted_table_is_not():
    assert warnings(series().drop(columns="day")) == {"time-order": ()}
    frame = noise(ROWS).assign(y=lambda f: 0.5 * f.y + f.v0)
    assert warnings(frame.sort_values("y")) == warnings(frame.sort_values("v0")) == {}


def test_counts_are_reported():
    frame = noise(60).assign(y=["a"] * 30 + ["b"] * 29 + ["odd"])
    checks = {one.code: one for one in screening(frame, missing_targets=7).checks}
    assert "'odd' (1 row)" in str(checks["rare-class"].message)
    assert "missing from some" in str(checks["rare-class"].message)
    assert "7 rows" in str(checks["missing-target"].message)
    assert "50.0% accurate" in str(checks["imbalance"].message)
    assert checks["few-rows"].status == "warn"


def test_a_class_of_one_row_is_not_said_to_have_none():
    frame = noise(4000, 1).assign(y=np.append(np.arange(3999) % 2, 2))
    assert "only 0.03% of the rows" in str(check(frame, "imbalance").message)


def test_a_tiny_table_skips_what_it_cannot_tell():
    statuses = {one.code: one.status for one in screening(noise(6)).checks}
    assert [statuses[code] for code in ("target-leak", "repeated-groups", "time-order")] == ["skipped"] * 3


def test_a_leak_of_a_rare_class_is_found_in_a_long_table():
    frame = noise(60_000, 1).assign(y=np.arange(60_000) < 30)
    assert check(frame.assign(refund=frame.v0.where(frame.y)), "target-leak").columns == ("refund",)


def test_one_row_that_stands_out_everywhere_makes_no_leak():
    frame = noise(ROWS)
    top = frame.y == frame.y.max()
    assert check(frame.assign(flag=top), "target-leak").status == "pass"
    assert check(frame.assign(y=frame.v0 == frame.v0.max()), "target-leak").status == "pass"
    assert check(frame.mask(top, 99999), "target-leak").status == "pass"


def test_numbered_labels_are_groups_and_other_labels_are_kinds():
    place = np.arange(ROWS) % 20
    frame = noise(ROWS).assign(y=lambda f: f.y + f.v0 + 2 * noise(20, seed=1).y.to_numpy()[place])
    assert warnings(frame.assign(zip=[f"z{95800 + one}" for one in place])) == {"repeated-groups": ("zip",)}
    assert warnings(frame.assign(style=np.array(list("abcdefghijklmnopqrst"))[place])) == {}
