from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from foldwise.metrics import Predictions, Units, difference, estimate, get_metric, undefined_notes
from foldwise.metrics.kinds.decisions import Cost
from tests.metrics.made_up import classes, numbers

COST = Cost(np.array([[0.0, 1], [5, 0]]))


def test_groups_repeats_and_weights_are_counted():
    groups, weights = np.array([7, 7, 3, 9]), np.array([1.0, 2, 1, 4])
    once = Units(4, groups, weights)
    twice = Units(8, np.tile(groups, 2), np.tile(weights, 2), folds=np.repeat([0, 1], 4))
    for units in (once, twice):
        assert (units.count, units.rows) == (3, 4)
        assert (units.effective, units.effective_rows) == pytest.approx((64 / 26, 64 / 22))


def test_a_plain_mean_has_the_usual_standard_error():
    values = np.random.default_rng(0).normal(size=30)
    assert Units(30).spread_of_mean(values).error == pytest.approx(stats.sem(values))


def test_a_heavy_row_does_not_hide_its_own_variance():
    rng, weights = np.random.default_rng(0), np.r_[50.0, np.ones(20)]
    variances = [
        Units(21, weights=weights).spread_of_mean(rng.normal(size=21)).error ** 2 for _ in range(2000)
    ]
    assert np.mean(variances) == pytest.approx(weights @ weights / weights.sum() ** 2, rel=0.1)


@pytest.mark.parametrize("design", [{"groups": np.arange(3000) % 30}, {"ordered": True}])
@pytest.mark.parametrize("metric", [COST, get_metric("r2", 0)])
def test_arbitrary_groups_or_order_give_about_the_plain_width(metric, design):
    p = (classes if metric.is_for_classes else numbers)(np.random.default_rng(0), 3000)
    plain, found = estimate(metric, p), estimate(metric, replace(p, **design))
    assert 0.7 < (found.high - found.low) / (plain.high - plain.low) < 1.6


def test_no_interval_passes_what_a_row_can_cost():
    p = Predictions(np.array([1, 1, 0, 0]), np.array([0, 0, 1, 0]), n_classes=2)
    assert estimate(COST, p).high == 5
    assert difference(COST, p, replace(p, predicted=p.truth)).high == 5


def test_one_row_with_all_the_weight_gives_no_interval():
    p = numbers(np.random.default_rng(0), 200, weights=np.r_[1e6, np.ones(199)])
    found = estimate(get_metric("rmse", 0), p).to_dict()
    assert (found["low"], found["high"]) == (None, None)
    assert [note.code for note in undefined_notes(p)] == ["metrics.one-unit"]
