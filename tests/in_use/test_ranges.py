"""`predict_interval`, against tables whose noise is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import foldwise
from foldwise.in_use import gathering
from foldwise.in_use.ranges.conformal import Scores
from foldwise.in_use.ranges.error_size import Errors, ErrorSize
from foldwise.in_use.ranges.setting import set_sets
from foldwise.metrics import Units
from foldwise.table import read
from tests.tables import LOGISTIC, RIDGE, linear, noise


def uneven(rows, seed):
    """The noise has the deviation exp(x1 / 2), and x1 says nothing of the mean."""
    frame = noise(rows, 4, seed)
    return frame.assign(y=3 * frame.x0 + np.exp(frame.x1 / 2) * frame.pop("x3")).drop(
        columns="x3", errors="ignore"
    )


def is_held(result, frame, level=0.9):
    ranges = result.predict_interval(frame, level)
    return (ranges.low <= frame.y) & (frame.y <= ranges.high)


@pytest.fixture(scope="module")
def result():
    return foldwise.select(uneven(1500, 0), "y", models=RIDGE, jobs=1)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_ranges_hold_the_truth_as_often_as_asked(result, level):
    assert is_held(result, uneven(10_000, 1), level).mean() == pytest.approx(
        level, abs=0.06 * (1 - level) ** 0.5
    )


def test_they_are_wider_where_the_noise_is(result):
    new = uneven(10_000, 1)
    ranges, fifths = result.predict_interval(new), pd.qcut(new.x1, 5, labels=False)
    widths = (ranges.high - ranges.low).groupby(fifths).mean()
    assert widths[4] > 2.3 * widths[0]
    assert is_held(result, new).groupby(fifths).mean().min() > 0.82  # One width for all gives 0.72.
    assert result.to_dict()["ranges"]["share"] == pytest.approx(0.9, abs=0.02)


def test_a_high_quantiles_range_lies_mostly_below_it():
    result, new = (
        foldwise.select(linear(800), "y", metric="quantile:0.9", models="linear", jobs=1),
        linear(5000, 1),
    )
    ranges, predicted = result.predict_interval(new), result.predict(new)
    assert is_held(result, new).mean() == pytest.approx(0.9, abs=0.03)
    assert (ranges.high - ranges.low).mean() == pytest.approx(2 * 1.645, rel=0.1)
    assert (predicted - ranges.low).mean() > 4 * (ranges.high - predicted).mean()


def test_the_level_is_a_share_of_the_weight():
    def table(seed):
        frame = linear(2000, seed).assign(w=np.resize([1.0, 9.0], 2000))
        return frame.assign(y=frame.y + 4 * (frame.w > 1) * noise(2000, 1, seed + 50).x0)

    new = pd.concat(map(table, range(1, 6)), ignore_index=True)
    held = is_held(foldwise.select(table(0), "y", weight="w", models=RIDGE, jobs=1), new)
    assert np.average(held, weights=new.w) == pytest.approx(0.9, abs=0.03)


def test_a_target_that_is_never_negative_has_no_range_below_zero():
    frame = linear(200).assign(y=lambda frame: frame.y.clip(0))
    assert foldwise.select(frame, "y", models="linear", effort="quick").predict_interval(frame).low.min() == 0


def test_sets_of_labels():
    def table(rows, seed):
        frame = noise(rows, seed=seed)
        return frame.assign(y=np.random.default_rng(seed + 9).random(rows) < expit(1.5 * frame.x0))

    result, new = foldwise.select(table(1000, 0), "y", models=LOGISTIC, jobs=1), table(5000, 1)
    sets = result.predict_interval(new)["set"]
    assert np.mean([truth in labels for truth, labels in zip(new.y, sets, strict=True)]) == pytest.approx(
        0.9, abs=0.025
    )
    assert set(sets[new.x0.abs() < 0.2].map(len)) == {2}
    assert set(sets[new.x0 > 2]) == {(True,)}
    assert set(result.predict_interval(new, 0.1)["set"].map(len)) == {1}


def loans(rows, seed):
    """About one in ten fails."""
    frame = noise(rows, seed=seed)
    fails = np.random.default_rng(seed + 9).random(rows) < expit(1.5 * frame.x0 - 3)
    return frame.assign(y=np.where(fails, "failed", "repaid"))


@pytest.mark.parametrize("goal", [{"costs": "fn=20,fp=1"}, {"metric": "log_loss"}])
def test_a_set_holds_its_prediction_and_each_class_at_the_level(goal):
    result, new = foldwise.select(loans(1500, 0), "y", models=LOGISTIC, jobs=1, **goal), loans(8000, 1)
    sets = result.predict_interval(new)["set"]
    assert all(map(tuple.__contains__, sets, result.predict(new)))
    held = pd.Series(map(tuple.__contains__, sets, new.y)).groupby(new.y).mean()
    assert held["failed"] == pytest.approx(0.9, abs=0.05)
    assert held["repaid"] > 0.88
    moved = result.prediction_frame(new[result.schema.names], threshold=0.001, interval=0.5)
    assert all(map(tuple.__contains__, moved["set"], moved.prediction))


def test_a_class_with_too_few_rows_is_never_ruled_out():
    frame = loans(300, 0)
    frame.loc[:5, "y"] = "fraud"
    result = foldwise.select(frame, "y", models=LOGISTIC, cv=3, jobs=1)
    assert all("fraud" in labels for labels in result.predict_interval(frame)["set"])
    assert not all("fraud" in labels for labels in result.predict_interval(frame, 0.3)["set"])


def test_a_constant_guess_rules_out_no_class():
    """The share of failures falls, so every fold gave them more probability than the delivered guess does."""
    frame = pd.DataFrame(
        {"t": np.arange(200), "y": np.where(np.arange(200) % np.repeat([3, 8], 100), "a", "b")}
    )
    result = foldwise.select(
        frame.assign(x=noise(200).x0), "y", time="t", models="linear", effort="quick", metric="accuracy"
    )
    assert result.to_dict()["chosen"]["name"] == "baseline"
    assert set(result.predict_interval(frame.assign(x=0.0))["set"]) == {("a", "b")}
    half_new = frame.assign(x=0.0, y=frame.y.mask(frame.t % 2 == 0, "c"))
    assert "fewer than chance explains" in " ".join(str(foldwise.monitor(result, half_new)).split())


def test_sets_go_by_the_delivered_models_scale_of_probabilities(monkeypatch):
    def with_timid_folds(data, outcome):
        timid = replace(outcome.out_of_fold, proba=0.4 + 0.2 * outcome.out_of_fold.proba)
        return set_sets(data, replace(outcome, out_of_fold=timid))

    monkeypatch.setattr(gathering, "set_sets", with_timid_folds)
    result, new = foldwise.select(loans(1500, 0), "y", metric="log_loss", models=LOGISTIC), loans(8000, 1)
    held = pd.Series(map(tuple.__contains__, result.predict_interval(new)["set"], new.y))
    assert held[new.y == "failed"].mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("kind", ["plain", "weights", "groups"])
def test_few_independent_rows_hold_the_level_on_average(kind):
    """The scores are uniform, so a limit is itself the share that it holds."""
    random, limits = np.random.default_rng(0), []
    for _ in range(400):
        groups = np.arange(100) // (5 if kind == "groups" else 1)
        weights = random.lognormal(0, 2, 100) if kind == "weights" else None
        limits.append(Scores.of(random.random(100)[groups], Units(100, groups, weights)).limit(0.9))
    assert np.mean(limits) == pytest.approx(0.9, abs=0.02)


def test_cheap_and_dear_rows_are_held_alike():
    def prices(rows, seed):
        frame = noise(rows, 3, seed)
        return frame.assign(y=np.exp(frame.x0 + 0.2 * noise(rows, 1, seed + 50).x0))

    result, new = foldwise.select(prices(1500, 0), "y", models="linear", effort="quick"), prices(10_000, 1)
    by_fifth = is_held(result, new).groupby(pd.qcut(new.x0, 5, labels=False)).mean()
    assert by_fifth.between(0.85, 0.95).all()


def test_ranges_stop_at_a_ceiling():
    frame = linear(300).assign(y=lambda frame: frame.y.clip(upper=4))
    ranges = foldwise.select(frame, "y", models="linear", effort="quick").predict_interval(frame)
    assert ranges.high.max() == 4


def test_one_wild_error_leaves_the_expected_sizes_alone():
    features, errors = noise(200, seed=1), noise(200).x0.to_numpy()
    sizes = []
    for first in (3.0, 1e9):
        found = Errors(features, np.zeros(200), np.r_[first, errors[1:]], np.arange(200) % 5)
        size, _ = ErrorSize.fit(found, read(features).schema, ["x0"])
        sizes.append(size.below_and_above(features, np.zeros(200)))
    np.testing.assert_allclose(*sizes, rtol=0.1)


@pytest.mark.parametrize(
    ("level", "said"), [(90, "give 0.9"), (0, "give 0.9"), ("a", "give 0.9"), (0.9999, "at most 0.999")]
)
def test_a_level_that_cannot_be_had_is_refused(result, level, said):
    with pytest.raises(foldwise.InputError, match=said):
        result.predict_interval(uneven(3, 0), level)


def test_a_model_saved_alone_has_ranges_and_reasons_and_no_row(result, tmp_path):
    frame = uneven(1500, 0)
    alone = foldwise.load(result.save(tmp_path, model_only=True), trust=True)
    pd.testing.assert_frame_equal(alone.predict_interval(frame[:9]), result.predict_interval(frame[:9]))
    pd.testing.assert_frame_equal(alone.explain(frame[:9]), result.explain(frame[:9]))
    assert foldwise.monitor(alone, frame.assign(x0=frame.x0 + 1)).drifted == ["x0"]

    with np.load(tmp_path / "model.npz") as arrays:
        stored = np.concatenate([array.ravel() for array in arrays.values() if array.dtype.kind == "f"])
    text = (tmp_path / "model.json").read_text()
    for name, cells in frame.items():
        is_stored = np.isin(cells, stored) | [repr(cell) in text for cell in cells.tolist()]
        assert is_stored.sum() <= (0 if name == "y" else 3)  # Its least, its greatest and its median.


def test_errors_that_lean_one_way_and_then_the_other_get_even_sides():
    parts = np.repeat(np.arange(5), 200)
    errors = noise(1000).x0.to_numpy() + np.array([3, 3, 3, 3, -3])[parts]
    found = Errors(noise(1000, seed=1), np.zeros(1000), errors, parts)
    size, _ = ErrorSize.fit(found, read(found.features).schema, ["x0"])
    assert (size.sides == 1).all()
