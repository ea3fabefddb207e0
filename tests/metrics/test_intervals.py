from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, stats

from foldwise.metrics import (
    Predictions,
    confusion,
    difference,
    estimate,
    get_metric,
    paired_standard_error,
    standard_error,
    usual_metrics,
)
from tests.metrics.made_up import classes, numbers

MSE, ACCURACY = get_metric("mse", 0), get_metric("accuracy", 2)


def bounds(found):
    return pytest.approx((found.low, found.high))


def wilson(hits, trials):
    return tuple(stats.binomtest(int(hits), int(trials)).proportion_ci(method="wilson"))


def copied(p, times, **design):
    proba = None if p.proba is None else np.tile(p.proba, (times, 1))
    truth, predicted, units = (np.tile(side, times) for side in (p.truth, p.predicted, np.arange(len(p))))
    return replace(p, truth=truth, predicted=predicted, proba=proba, groups=units, **design)


def width(metric, p):
    found = estimate(metric, p)
    return found.high - found.low


def test_proportions_have_wilsons_interval():
    p = classes(np.random.default_rng(0), 90)
    c = confusion(p)
    assert wilson(c.tp + c.tn, 90) == bounds(estimate(ACCURACY, p))
    assert wilson(c.tp, c.tp + c.fp) == bounds(estimate(get_metric("precision", 2), p))
    assert wilson(c.tp, c.tp + c.fn) == bounds(estimate(get_metric("recall", 2), p))
    overlap = wilson(c.tp, c.tp + c.fp + c.fn)
    assert tuple(2 * j / (1 + j) for j in overlap) == bounds(estimate(get_metric("f1", 2), p))


def test_a_perfect_score_on_few_rows_is_not_certain():
    truth = np.arange(20) % 2
    p = Predictions(truth, truth, np.eye(2)[truth], 2)
    assert wilson(20, 20) == bounds(estimate(ACCURACY, p))
    assert wilson(10, 10) == bounds(estimate(get_metric("roc_auc", 2), p))
    assert estimate(ACCURACY, replace(p, groups=np.arange(20) // 5)).low < wilson(4, 4)[0]


def test_squared_error_has_students_interval_on_its_logarithm():
    p = numbers(np.random.default_rng(0), 200)
    losses = (p.truth - p.predicted) ** 2
    freedom = 2 * 200 / (stats.kurtosis(losses, fisher=False) - 1)
    reach = stats.t.ppf(0.975, freedom) * stats.sem(losses) / losses.mean()
    for_tails = 1 + 4 * stats.kurtosis(losses) / 200
    expected = losses.mean() * np.exp([-reach, for_tails * reach])
    assert tuple(expected) == bounds(estimate(MSE, p))
    assert tuple(np.sqrt(expected)) == bounds(estimate(get_metric("rmse", 0), p))


def test_standard_errors_are_those_of_the_row_losses():
    a = numbers(np.random.default_rng(0), 50)
    b = replace(a, predicted=a.predicted / 2)
    first, second = ((p.truth - p.predicted) ** 2 for p in (a, b))
    assert standard_error(MSE, a) == pytest.approx(stats.sem(first))
    assert paired_standard_error(MSE, a, b) == pytest.approx(stats.sem(first - second))


@pytest.mark.parametrize("metric", usual_metrics(0) + usual_metrics(2), ids=lambda metric: metric.name)
def test_repeats_and_copies_add_no_certainty_and_shared_rows_take_some(metric):
    p = (numbers if metric in usual_metrics(0) else classes)(np.random.default_rng(0), 400)
    repeated = copied(p, 3, folds=np.repeat(np.arange(3), 400))
    assert width(metric, repeated) == pytest.approx(width(metric, p))
    assert width(metric, copied(p, 3)) == pytest.approx(width(metric, p), rel=0.02)
    assert width(metric, replace(p, widened=True)) > 1.15 * width(metric, p)


def test_one_group_gives_no_interval():
    found = estimate(MSE, numbers(np.random.default_rng(0), 30, groups=np.zeros(30, int)))
    assert (found.to_dict()["low"], found.value > 0) == (None, True)


@pytest.mark.parametrize("scale", [1e-60, 1e90])
def test_the_interval_scales_with_the_target(scale):
    p = numbers(np.random.default_rng(0), 100)
    scaled = Predictions(p.truth * scale, p.predicted * scale)
    assert width(MSE, scaled) / scale**2 == pytest.approx(width(MSE, p))


def test_an_own_loss_may_be_negative():
    p = numbers(np.random.default_rng(0), 500)
    found = estimate(get_metric(lambda y, predicted: np.abs(y - predicted) - 0.79, 0), p)
    assert found.low < 0 < found.high


def coverage(metric, truth, draw, runs=300):
    found = [estimate(metric, draw()) for _ in range(runs)]
    return np.mean([one.low <= truth <= one.high for one in found])


@pytest.mark.parametrize("shares", [(), (0.9, 0.1), (0.6, 0.3, 0.1)])
def test_every_interval_covers_the_score_on_endless_rows(shares):
    rng = np.random.default_rng(0)

    def draw(rows=200):
        return classes(rng, rows, shares) if shares else numbers(rng, rows)

    endless = draw(200_000)
    for metric in usual_metrics(len(shares)):
        assert 0.91 <= coverage(metric, metric.score(endless), draw) <= 0.995, metric


def test_skewed_errors_are_covered():
    rng = np.random.default_rng(0)
    truth = np.exp(2 * 0.6**2)  # The mean square of a lognormal.
    assert coverage(MSE, truth, lambda: Predictions(rng.lognormal(0, 0.6, 100), np.zeros(100)), 1000) > 0.93


def test_a_class_that_was_never_predicted_may_have_any_precision():
    truth = np.arange(3000) % 3
    found = estimate(get_metric("precision", 3), Predictions(truth, truth % 2, n_classes=3))
    assert (found.value, found.high > 0.5 + 1 / 3) == (0.5, True)


def test_groups_and_time_order_restore_the_coverage_that_rows_lose():
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 20

    def grouped(**design):
        return Predictions(rng.normal(size=30)[groups] + rng.normal(size=600), np.zeros(600), **design)

    def drifting(**design):
        errors = signal.lfilter([1], [1, -0.8], rng.normal(size=650))[50:]
        return Predictions(errors, np.zeros(600), **design)

    assert coverage(MSE, 2, grouped) < 0.8 < 0.91 < coverage(MSE, 2, lambda: grouped(groups=groups))
    assert (
        coverage(MSE, 1 / 0.36, drifting)
        < 0.8
        < 0.91
        < coverage(MSE, 1 / 0.36, lambda: drifting(ordered=True))
    )


@pytest.mark.parametrize(("mended", "differs"), [(0, False), (5, False), (6, True)])
def test_a_paired_difference_agrees_with_the_sign_test(mended, differs):
    truth = np.arange(1000) % 2
    worse, better = (
        Predictions(truth, truth ^ (np.arange(1000) < wrong), n_classes=2) for wrong in (300, 300 - mended)
    )
    found = difference(ACCURACY, better, worse)
    assert (found.value, found.low > 0) == (pytest.approx(mended / 1000), differs)
