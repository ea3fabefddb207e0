import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.tables import LOGISTIC, RIDGE, check, classes, linear, note_codes


def sealed_rows(result, frame):
    return frame.index.difference(result.oof.row - 1)


@pytest.mark.parametrize("make", [linear, classes])
def test_changing_the_test_rows_targets_leaves_the_model_identical(make):
    frame = make(100)
    before = foldwise.select(frame, "y", test=0.2, models=["linear", "knn"])
    sealed = sealed_rows(before, frame)
    changed = frame.copy()
    changed.loc[sealed, "y"] = frame.y[sealed].to_numpy()[::-1]
    changed.loc[sealed[0], "y"] = None
    after = foldwise.select(changed, "y", test=0.2, models=["linear", "knn"])
    assert len(sealed) == 20
    np.testing.assert_array_equal(before.predict(frame), after.predict(frame))
    for key in ("estimate", "candidates", "chosen", "threshold", "train_score"):
        assert before.to_dict()[key] == after.to_dict()[key]
    assert before.to_dict()["test"]["value"] != after.to_dict()["test"]["value"]


def test_a_test_table_is_scored_by_the_delivered_model():
    test = linear(50, seed=1)[["y", "x2", "x1", "x0"]]
    result = foldwise.select(linear(), "y", test=test, models=RIDGE)
    assert result.to_dict()["test"]["value"] == pytest.approx(
        np.sqrt(np.mean((result.predict(test) - test.y) ** 2))
    )
    np.testing.assert_array_equal(
        result.predict(test), foldwise.select(linear(), "y", models=RIDGE).predict(test)
    )


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return path


@pytest.mark.parametrize("layout", ["same name", "another name", "no workbook"])
def test_the_test_table_is_read_from_the_sheet_that_is_meant(layout, tmp_path):
    test, other = linear(30, seed=1), linear(40, seed=2)
    train = workbook(tmp_path / "train.xlsx", north=other, south=linear())
    if layout == "no workbook":
        test.to_csv(path := tmp_path / "test.csv", index=False)
    elif layout == "same name":
        path = workbook(tmp_path / "test.xlsx", north=other, south=test)
    else:
        path = workbook(tmp_path / "test.xlsx", prices=other.add_prefix("price of "), rows=test)
    result = foldwise.select(train, "y", sheet="south", test=path, models=RIDGE)
    assert result.to_dict()["test"]["value"] == pytest.approx(
        np.sqrt(np.mean((result.predict(test) - test.y) ** 2))
    )
    # The ledger took the same rows for the test set.
    assert foldwise.select(linear(), "y", test=test, models="knn").to_dict()["test"]["uses"] == 2


def test_a_share_takes_whole_groups_or_the_latest_rows():
    frame = linear(100).assign(g=np.arange(100) % 20, t=np.random.default_rng(0).permutation(100))
    by_group = sealed_rows(foldwise.select(frame, "y", test=0.2, group="g", models=RIDGE), frame)
    assert frame.g[by_group].value_counts().tolist() == [5] * 4
    by_time = foldwise.select(frame, "y", test=0.2, time="t", models=RIDGE)
    assert (frame.t[by_time.oof.row - 1].max(), by_time.to_dict()["rows"]) == (79, 80)


def test_a_share_keeps_copies_together():
    frame = pd.concat([linear(40)] * 2, ignore_index=True).assign(id=np.arange(80))
    assert (
        check(foldwise.select(frame, "y", test=0.25, models=RIDGE).to_dict(), "test-overlap")["status"]
        == "pass"
    )


def test_only_different_studies_count_as_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDWISE_HOME", str(tmp_path))
    frame, test = linear(60), linear(30, seed=1)

    def study(test=test, **flags):
        found = foldwise.select(frame, "y", test=test, models="knn", **flags).to_dict()
        return found["test"]["uses"], check(found, "test-reuse")["status"]

    assert study() == study(test=test[::-1], metric="rmse", jobs=1) == (1, "pass")
    assert study(drop=["x2"]) == (2, "warn")


def test_a_class_that_only_the_test_rows_have_is_counted():
    test = classes(30, seed=1).astype({"y": object})
    test.loc[0, "y"] = "maybe"
    found = foldwise.select(classes(), "y", test=test, models=LOGISTIC).to_dict()
    assert "select.test-unknown-classes" in note_codes(found)


def test_two_nameless_losses_are_two_studies(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDWISE_HOME", str(tmp_path))
    losses = [lambda y, p: abs(y - p), lambda y, p: abs(y - p), lambda y, p: (y - p) ** 4]
    studies = [foldwise.select(linear(40), "y", test=0.25, metric=loss, models=RIDGE) for loss in losses]
    assert [study.to_dict()["test"]["uses"] for study in studies] == [1, 1, 2]


def test_copies_of_the_test_rows_add_no_certainty():
    frame, rows = linear(), linear(60, seed=1)
    once, five_times = (
        foldwise.select(frame, "y", test=rows.loc[rows.index.repeat(times)], models=RIDGE).to_dict()["test"]
        for times in (1, 5)
    )
    assert [five_times["low"], five_times["high"]] == pytest.approx([once["low"], once["high"]])
