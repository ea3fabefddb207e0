"""What must be true between two runs, or between two places in one report."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import foldwise
from benchmarks.audit.design import Setting
from benchmarks.audit.populations import AMOUNTS, LINE, LOGISTIC, THREE_CLASSES
from benchmarks.audit.trial import Trial

SETTINGS = {
    "number": Setting(AMOUNTS, 300, split="groups", weights="mild"),
    "two-classes": Setting(LOGISTIC, 200, split="time", flags={"metric": "f1"}),
    "several-classes": Setting(THREE_CLASSES, 150, dirt="blanks"),
}
every_task = pytest.mark.parametrize("task", SETTINGS)


def fault(reason):
    return pytest.mark.xfail(reason=reason, strict=True)


@cache
def trial_of(task):
    return Trial(SETTINGS[task])


def verdicts(said):
    return {
        "verdict": (said["verdict"]["code"], said["verdict"]["warnings"], said["beats_baseline"]),
        "chosen": said["chosen"]["name"],
        "advice": [one["code"] for one in said["diagnosis"]["advice"]],
        "checks": {one["code"]: one["status"] for one in said["checks"]},
        "weak spots": [(one["column"], one["rows"]) for one in said["weak_spots"]],
    }


def width(estimate):
    return np.inf if None in estimate.values() else estimate["high"] - estimate["low"]


@every_task
def test_the_unit_of_a_column_or_of_the_weights_changes_nothing(task):
    trial = trial_of(task)
    rows = trial.sample.seen
    rescaled = rows.assign(**{name: rows[name] * 1024 for name in ("v0", "weight") if name in rows})
    said = trial.select(rescaled).to_dict()
    assert verdicts(said) == verdicts(trial.said)
    assert said["estimate"] == pytest.approx(trial.said["estimate"], rel=1e-4)


def test_the_unit_of_the_target_scales_the_error_and_changes_no_verdict():
    trial = trial_of("number")
    said = trial.select(trial.sample.seen.assign(y=trial.sample.seen.y * 1024)).to_dict()
    assert verdicts(said) == verdicts(trial.said)
    assert {key: one / 1024 for key, one in said["estimate"].items()} == pytest.approx(
        trial.said["estimate"], rel=1e-4
    )


@pytest.mark.parametrize("task", ["two-classes", "several-classes"])
def test_renaming_the_classes_changes_no_verdict(task):
    trial = trial_of(task)
    in_reverse_order = dict(zip(trial.classes, "zyx", strict=False))
    said = trial.select(trial.sample.seen.assign(y=trial.sample.seen.y.map(in_reverse_order))).to_dict()
    assert said["verdict"]["code"] == trial.said["verdict"]["code"]
    assert verdicts(said)["checks"] == verdicts(trial.said)["checks"]
    assert said["positive"] == in_reverse_order.get(trial.said["positive"])


def predicted_batch(trial):
    rows = trial.sample.batch
    found = pd.DataFrame({"y": rows.y, "predicted": trial.study.predict(rows)})
    if not trial.is_number:
        found[list("proba_" + trial.classes)] = trial.study.predict_proba(rows)
    return found


@every_task
def test_whole_number_weights_score_as_repeated_rows(task):
    rows = predicted_batch(trial_of(task))
    counts = np.random.default_rng(0).integers(0, 5, len(rows))
    weighted = foldwise.score(rows.assign(count=counts), "y", "predicted", weight="count").to_dict()
    repeated = foldwise.score(rows.loc[rows.index.repeat(counts)], "y", "predicted").to_dict()
    assert weighted["baseline"] == pytest.approx(repeated["baseline"])
    for name, estimate in repeated["metrics"].items():
        assert weighted["metrics"][name]["value"] == pytest.approx(estimate["value"], rel=1e-6), name


def test_putting_the_weight_on_one_row_narrows_no_interval():
    for task in SETTINGS:
        rows = predicted_batch(trial_of(task))[:200]
        plain = foldwise.score(rows, "y", "predicted").to_dict()["metrics"]
        lopsided = foldwise.score(rows.assign(w=[1e6] + [1] * 199), "y", "predicted", weight="w").to_dict()
        assert [name for name in plain if width(lopsided["metrics"][name]) < width(plain[name])] == []


def test_arbitrary_groups_or_times_leave_an_interval_about_as_wide():
    trial = Trial(Setting(LOGISTIC, 400, goal="costs"))
    rows = trial.sample.seen
    for flag, column in {"group": np.arange(len(rows)) % 40, "time": np.arange(len(rows))}.items():
        said = trial.select(rows.assign(**{flag: column}), **{flag: flag}).to_dict()
        assert 0.5 < width(said["estimate"]) / width(trial.said["estimate"]) < 2, flag


@every_task
def test_a_higher_level_only_widens_a_range(task):
    trial = trial_of(task)
    narrow, wide = (trial.study.predict_interval(trial.sample.batch, level) for level in (0.7, 0.9))
    if trial.is_number:
        assert ((wide.low <= narrow.low) & (narrow.high <= wide.high)).all()
    else:
        assert all(set(few) <= set(more) for few, more in zip(narrow.set, wide.set, strict=True))


@every_task
def test_a_row_gets_the_same_answers_alone_as_among_others(task):
    trial = trial_of(task)
    rows = trial.sample.batch[:20]
    for answer in (trial.study.predict_interval, trial.study.explain):
        pd.testing.assert_frame_equal(answer(rows[7:8]), answer(rows)[7:8])


@every_task
def test_compare_is_the_same_from_either_side_and_finds_no_gain_over_itself(task):
    trial = trial_of(task)
    gain, reverse = trial.compared["gain"], foldwise.compare(trial.study, trial.rival).to_dict()["gain"]
    assert [gain["value"], gain["low"]] == pytest.approx([-reverse["value"], -reverse["high"]])
    itself = foldwise.compare(trial.study, trial.study)
    assert (itself.gain.value, itself.differs) == (0, False)


def test_monitor_counts_a_row_of_a_new_class_as_wrong():
    trial = trial_of("several-classes")
    rows = trial.sample.batch.assign(y=lambda rows: rows.y.mask(rows.index % 3 == 0, "fir"))
    found = foldwise.monitor(trial.study, rows).to_dict()
    assert found["estimate"]["value"] == pytest.approx(np.mean(trial.study.predict(rows) == rows.y))


def test_a_row_has_one_number_in_the_whole_report(tmp_path):
    Trial(Setting(LINE, 150, dirt="wild-target")).sample.seen.to_csv(tmp_path / "rows.csv", index=False)
    study = foldwise.select(tmp_path / "rows.csv", "y", models="linear", effort="quick", jobs=1, lang="en")
    report = (study.save(tmp_path / "study") / "report.md").read_text()
    in_sentences = re.findall(r"\brow (\d+)", report)
    worst_mistake = re.search(r"\| *Row *\|.*\n.*\n\| *(\d+)", report)[1]
    assert set(in_sentences) == {worst_mistake}


@every_task
def test_a_model_is_said_to_have_the_best_validation_score_only_if_it_has(task, tmp_path):
    trial = trial_of(task)
    report = (trial.study.save(tmp_path, lang="en") / "report.md").read_text()
    is_first = trial.said["chosen"]["name"] == trial.said["candidates"][0]["name"]
    assert ("It had the best validation score" in report) == is_first
