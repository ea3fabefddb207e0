from dataclasses import replace

import numpy as np
import pytest

from foldwise.metrics import Predictions, estimate, get_metric
from foldwise.metrics.uncertainty.intervals import Allowance
from foldwise.metrics.uncertainty.refitting import Refits

MSE = get_metric("mse", 0)
TRUTH, SHIFTS = np.random.default_rng(0).normal(size=(2, 20_000))
FULL = Predictions(TRUTH, np.zeros(len(TRUTH)), widened=True)


def test_disagreement_and_gain_follow_from_how_far_the_fits_are_apart():
    # With errors e + s of variance 1 + v, the losses differ by 2es + s², of variance 4v + 2v²; e² has 2.
    variance = 0.16
    fewer = replace(FULL, predicted=np.sqrt(variance) * SHIFTS)
    allowance = Refits(FULL, fewer, FULL, row_ratio=2, doublings=1).allowance(MSE)
    assert allowance.widening == pytest.approx(np.sqrt(1 + 2 * variance + variance**2), abs=0.01)
    assert allowance.gain == pytest.approx(1 - 1 / (1 + variance), abs=0.01)


@pytest.mark.parametrize(("name", "power"), [("mse", 1), ("rmse", 0.5)])
def test_a_gain_by_averaging_moves_both_ends_but_keeps_the_score(name, power):
    metric = get_metric(name, 0)
    without, slight, great = (
        estimate(metric, FULL, Refits(FULL, FULL, FULL, 2, 0, gain).allowance(metric))
        for gain in (0.0, 0.01, 0.3)
    )
    assert (slight.low, slight.high) == pytest.approx(0.99**power * np.array([without.low, without.high]))
    assert (great.low, great.high) == pytest.approx((0.7**power * without.low, without.value))


def test_a_stable_model_has_nearly_the_plain_interval():
    own = estimate(MSE, FULL, Refits(FULL, FULL, FULL, row_ratio=2, doublings=0.3).allowance(MSE))
    plain = estimate(MSE, replace(FULL, widened=False))
    assert 1 < (own.high - own.low) / (plain.high - plain.low) < 1.1


@pytest.mark.parametrize("name", ["mse", "r2"])
def test_a_gain_moves_only_the_better_end(name):
    metric = get_metric(name, 0)
    without, found = (estimate(metric, FULL, Allowance(1.0, gain)) for gain in (0.0, 0.1))
    if metric.higher_is_better:
        assert (found.low, found.high > 0.1) == (without.low, True)
    else:
        assert (found.high, found.low < 0.9 * found.value) == (without.high, True)
