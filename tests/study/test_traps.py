"""Inputs that trip other tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score

import foldwise
from tests.tables import LOGISTIC, RIDGE, check, classes, linear, noise


def coin(rows, seed=0):
    return np.random.default_rng(seed + 50).permutation(rows) % 2


@pytest.mark.parametrize("others", [("a", "b"), ("a", "a")])
def test_a_class_with_one_row_is_named_and_the_study_goes_on(others):
    frame = classes(60, labels=others).astype({"y": object})
    frame.loc[0, "y"] = "lonely"
    found = foldwise.select(frame, "y", models=["linear", "knn", "boosting"]).to_dict()
    assert check(found, "rare-class")["status"] == "warn"
    assert "lonely" in check(found, "rare-class")["message"]
    assert found["estimate"]["value"] is not None
    assert [candidate["error"] for candidate in found["candidates"] if candidate["error"]] == []


def test_a_class_of_three_rows_under_ten_folds():
    result = foldwise.select(classes(60, share=0.05), "y", cv=10, models=LOGISTIC)
    assert result.oof[result.oof.truth == "yes"].fold.nunique() == 3
    assert check(result.to_dict(), "rare-class")["status"] == "warn"
    assert result.to_dict()["metrics"]["roc_auc"]["value"] > 0.8


def test_four_rows_are_refused_with_the_least_number():
    with pytest.raises(foldwise.InputError, match="at least 10"):
        foldwise.select(linear(4), "y")


@pytest.mark.parametrize("make", [linear, classes])
def test_the_least_number_of_rows_is_enough_for_every_default_candidate(make):
    found = foldwise.select(make(10), "y").to_dict()
    assert [candidate["error"] for candidate in found["candidates"] if candidate["error"]] == []
    assert check(found, "few-rows")["status"] == "warn"


@pytest.mark.parametrize(("metric", "peer"), [("f1", f1_score), ("precision", precision_score)])
def test_leave_one_out_scores_the_pooled_predictions(metric, peer):
    result = foldwise.select(classes(24), "y", cv="loo", metric=metric, models=LOGISTIC)
    expected = peer(result.oof.truth, result.oof.prediction, pos_label="yes")
    assert result.oof.fold.nunique() == 24
    assert result.to_dict()["estimate"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy"])
def test_leave_one_out_auc_on_noise_is_near_a_half(metric):
    tables = [noise(24, 1, seed).assign(y=coin(24, seed)) for seed in range(4)]
    results = [foldwise.select(table, "y", cv="loo", metric=metric, models=LOGISTIC) for table in tables]
    assert np.mean([r.to_dict()["metrics"]["roc_auc"]["value"] for r in results]) == pytest.approx(
        0.5, abs=0.12
    )


@pytest.mark.parametrize("labels", [("no", "yes"), ("否", "是")])
def test_the_rarer_class_is_positive_unless_another_is_named(labels):
    frame = classes(100, labels=labels, share=0.2)
    for positive, label, count in ((None, labels[1], 20), (labels[0], labels[0], 80)):
        result = foldwise.select(frame, "y", positive=positive, models=LOGISTIC)
        found = result.to_dict()
        assert (found["positive"], found["confusion"]["tp"] + found["confusion"]["fn"]) == (label, count)
        assert label in repr(result)


def test_rows_without_a_target_are_left_out_and_counted():
    frame = linear(60)
    frame.loc[[0, 5, 9], "y"] = np.nan
    result = foldwise.select(frame, "y", models=RIDGE)
    assert result.to_dict()["rows"] == 57
    assert "3" in check(result.to_dict(), "missing-target")["message"]
    np.testing.assert_array_equal(result.oof.truth, frame.y[result.oof.row - 1])


def test_copies_of_noise_share_a_fold_and_beat_nothing():
    frame = pd.concat([noise(60, 5).assign(y=coin(60))] * 3, ignore_index=True)
    result = foldwise.select(frame, "y", models=["knn", "forest"])
    assert (result.oof.groupby(result.oof.row % 60).fold.nunique() == 1).all()
    assert not result.to_dict()["beats_baseline"]


def test_a_running_number_over_sorted_classes_is_set_aside():
    frame = noise(90).assign(y=np.repeat(["a", "b", "c"], 30))
    frame.insert(0, "n", np.arange(1, 91))
    result = foldwise.select(frame, "y", models="knn")
    assert check(result.to_dict(), "id-column")["columns"] == ["n"]
    assert "n" not in result.to_dict()["features"]
    assert not result.to_dict()["beats_baseline"]
    assert (result.oof.groupby("fold").truth.nunique() == 3).all()


def test_selected_features_of_wide_noise_score_at_chance():
    found = foldwise.select(noise(100, 5000).assign(y=coin(100)), "y", models="linear").to_dict()
    assert "logistic-top10" in [candidate["name"] for candidate in found["candidates"]]
    assert found["estimate"]["low"] < 0.5 < found["estimate"]["high"]


def test_a_category_of_many_levels_on_noise_scores_at_chance():
    frame = noise(200, 1).assign(c=[f"level {row // 2}" for row in range(200)], y=coin(200))
    found = foldwise.select(frame, "y", models=["linear", "boosting"], cv=3).to_dict()
    assert found["estimate"]["low"] < 0.5 < found["estimate"]["high"]


def test_awkward_column_names_work_and_appear_as_typed():
    names = ["a:b", "x[1]", "{y}", '"q"', "a b", "a_b"]
    frame = noise(80, 6).set_axis(names, axis=1).assign(y=lambda f: f["a b"] * 3)
    found = foldwise.select(frame, "y", models="boosting", cv="holdout").to_dict()
    assert found["features"] == names
    assert found["metrics"]["r2"]["value"] > 0.7


def test_integers_and_floats_give_the_same_result():
    frame = (linear(60) * 10).round()
    as_floats, as_integers = (foldwise.select(f, "y", models="linear") for f in (frame, frame.astype(int)))
    assert as_floats.to_dict() == as_integers.to_dict()


@pytest.mark.parametrize("models", ["linear", "knn", "boosting", "forest"])
def test_the_units_of_the_columns_and_of_the_target_do_not_matter(models):
    frame = linear(100)
    awkward = frame.assign(x0=frame.x0 * 1e-9, flat=np.r_[0, np.full(99, 1e9)], y=frame.y * 1e-9 + 1e-3)
    plain, scaled = (foldwise.select(f, "y", models=models, cv=3, metric="r2") for f in (frame, awkward))
    assert scaled.to_dict()["estimate"]["value"] == pytest.approx(
        plain.to_dict()["estimate"]["value"], abs=0.06
    )
    np.testing.assert_allclose((scaled.predict(awkward) - 1e-3).std(), 1e-9 * frame.y.std(), rtol=0.3)


def test_unseen_categories_and_infinite_cells_are_unknown_at_predict():
    frame = linear(60).assign(c=["a", "b", "c"] * 19 + ["a", "b", "once"])
    result = foldwise.select(frame, "y", models=RIDGE)
    new = pd.DataFrame({"c": ["once", "never"], "x0": [np.inf, np.nan], "x1": 1.0, "x2": 0.0})
    first, second = result.predict(new)
    assert first == second


def shuffled_copies():
    return pd.concat([noise(60).assign(y=noise(60, seed=7).x0)] * 3).sample(frac=1, random_state=0)


@pytest.mark.parametrize("flags", [{"group": "g"}, {"time": "g", "drop": "g"}])
def test_copies_that_no_split_can_keep_together_are_left_out(flags):
    frame = shuffled_copies().assign(g=np.arange(180) // 10)
    found = foldwise.select(frame, "y", models="knn", **flags).to_dict()
    assert not found["beats_baseline"]
    assert f"Left out {180 - found['rows']} copies" in check(found, "duplicate-rows")["message"]


def test_a_dropped_column_does_not_part_copies_from_the_test_rows():
    frame = shuffled_copies().assign(junk=noise(180, seed=3).x0.to_numpy())
    found = foldwise.select(frame, "y", drop="junk", test=0.2, models=RIDGE).to_dict()
    assert check(found, "test-overlap")["status"] == "pass"


def test_the_baseline_does_not_know_the_level_of_the_future():
    frame = linear(100).assign(t=np.arange(100), y=lambda f: f.y + f.t)
    found = foldwise.select(frame, "y", time="t", cv="holdout", models=RIDGE).to_dict()
    assert found["baseline"] == pytest.approx(np.sqrt(np.mean((frame.y[80:] - frame.y.mean()) ** 2)))


def test_recall_does_not_choose_the_model_that_always_says_yes():
    found = foldwise.select(classes(), "y", metric="recall", positive="no", models="linear").to_dict()
    assert found["chosen"]["name"] != "baseline"
    assert found["metrics"]["precision"]["value"] > 0.8


def test_a_holdout_of_few_groups_still_has_an_interval():
    frame = linear(60).assign(g=np.arange(60) % 6)
    assert (
        foldwise.select(frame, "y", group="g", cv="holdout", models=RIDGE).to_dict()["estimate"]["high"] > 1
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_loss_that_divides_by_zero_is_named():
    frame = linear(40).assign(y=lambda f: f.y.mask(f.index % 2 == 0, 0))
    with pytest.raises(foldwise.InputError, match="finite"):
        foldwise.select(frame, "y", metric=lambda y, predicted: abs((y - predicted) / y), models="linear")


def test_a_column_taken_for_an_identifier_can_be_kept():
    frame = linear(60).assign(n=np.arange(60))
    assert "n" not in foldwise.select(frame, "y", models=RIDGE).to_dict()["features"]
    assert "n" in foldwise.select(frame, "y", keep=["n"], models=RIDGE).to_dict()["features"]
