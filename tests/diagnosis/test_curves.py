from dataclasses import replace

import numpy as np
import pytest

from foldwise.diagnosis.curves import Curve, diagnose_model

TRAIN = [1.0, 0.6, 0.3, 0.1, 0.0]
VALLEY = [1.1, 0.8, 0.7, 0.72, 0.9]


def curve(train, validation, scatter=None, values=None):
    validation, rows = np.array(validation), None
    if scatter is not None:
        noise = np.random.default_rng(0).normal(size=(len(validation), 400))
        rows = validation[:, None] + scatter * (noise - noise.mean(axis=1, keepdims=True))
    return Curve("depth", np.array(values or range(len(train)), float), np.array(train), validation, rows)


def judged(complexity, chosen, learning=None, rows=400, **evidence):
    return diagnose_model(complexity, chosen, learning, rows=rows, **evidence)


def test_each_point_is_compared_with_the_best_one():
    verdicts = [judged(curve(TRAIN, VALLEY, 0.1), point).verdict for point in range(5)]
    assert verdicts == ["underfit", "underfit", "good", "good", "overfit"]


def test_an_excess_within_the_noise_is_not_held_against_a_point():
    assert judged(curve(TRAIN, VALLEY, 3.0), 4).verdict == "good"


def test_a_gap_is_not_overfitting():
    assert judged(curve(TRAIN, [1.1, 0.8, 0.7, 0.69, 0.69]), 4).verdict == "good"


def test_still_falling_at_the_most_complex_is_underfitting_unless_perfect():
    assert judged(curve(TRAIN, [1.1, 0.9, 0.7, 0.5, 0.3]), 4).verdict == "underfit"
    assert judged(curve(TRAIN, [1.1, 0.1, 1e-3, 1e-5, 1e-7]), 4).verdict == "good"


def test_no_better_than_a_constant_is_underfitting_only_if_a_flexible_model_does_better():
    flat = curve(TRAIN, [1.0] * 5)
    verdicts = [judged(flat, point, why_not_better="no-signal").verdict for point in (0, 4)]
    assert verdicts == ["unknown", "overfit"]
    assert judged(flat, 0, why_not_better="no-signal", trees_do_better=True).verdict == "underfit"


@pytest.mark.parametrize("cause", ["too-few-rows", "other-metric"])
def test_more_rows_are_not_advised_against_where_the_verdict_asks_for_them(cause):
    level = curve([0.1, 0.2, 0.3], [0.7, 0.601, 0.6], 0.05, [100, 200, 400])
    found = judged(None, 0, level, why_not_better=cause)
    assert found.more_data_helps is None
    assert "curves.enough-data" not in [advice.code for advice in found.advice]


def test_a_gain_is_that_of_the_metric_shown():
    squared = curve([0.1, 0.2], [1.0, 0.64], 0.1, [200, 400])
    advice = judged(None, 0, replace(squared, shown=np.sqrt(squared.validation))).advice[-1]
    assert "by 20%" in advice.text("en")


def test_failed_points_are_passed_over_and_one_point_cannot_tell():
    assert judged(curve(TRAIN, [np.nan, 0.8, 0.7, np.nan, 0.9]), 4).verdict == "overfit"
    assert judged(curve([0.1], [0.2]), 0).verdict == judged(None, 0).verdict == "unknown"


@pytest.mark.parametrize(
    ("train", "validation", "scatter", "helps"),
    [
        ([0.1, 0.2, 0.3], [1.0, 0.8, 0.6], 0.1, True),
        ([0.1, 0.2, 0.3], [0.7, 0.601, 0.6], 0.05, False),
        ([0.1, 0.2, 0.3], [0.7, 0.62, 0.6], 1.0, None),
        ([0.5, 0.58, 0.59], [0.7, 0.62, 0.6], 1.0, False),
    ],
)
def test_whether_more_data_helps(train, validation, scatter, helps):
    assert judged(None, 0, curve(train, validation, scatter, [100, 200, 400])).more_data_helps is helps


@pytest.mark.parametrize("shown", [[2.4, 0.61, 0.6], [0.3, 0.3, 0.6]])
def test_rows_are_not_said_to_gain_little_over_a_chart_that_is_not_level(shown):
    level = curve([0.5, 0.58, 0.59], [0.7, 0.601, 0.6], 0.05, [100, 200, 400])
    assert judged(None, 0, replace(level, shown=np.array(shown))).more_data_helps is None


def test_a_tenfold_fall_is_no_noise_though_a_few_rows_make_the_loss():
    losses = np.outer([10, 1], np.r_[np.ones(398), 1000, 2000])
    falling = Curve("rows", np.array([200, 400]), np.zeros(2), losses.mean(axis=1), losses)
    assert judged(None, 0, falling).more_data_helps is True


def test_few_rows_make_it_tentative():
    result = judged(curve(TRAIN, VALLEY), 2, rows=100).to_dict("zh")
    assert (result["tentative"], result["advice"][-1]["code"]) == (True, "curves.tentative")
    assert not judged(curve(TRAIN, VALLEY), 2, rows=101).tentative
