from dataclasses import replace

import numpy as np
import pytest

from foldwise.metrics import Predictions, baseline, beats_baseline, estimate, get_metric, usual_metrics
from foldwise.metrics.kinds.decisions import Cost
from tests.metrics.made_up import classes, numbers


def baseline_score(name, p):
    metric = get_metric(name, p.n_classes)
    return metric.score(baseline(metric, p))


def test_each_metric_has_its_own_best_constant():
    p = Predictions(np.array([0.0, 1, 2, 3, 14]), np.zeros(5))
    assert [baseline_score(name, p) for name in ("mse", "mae", "r2")] == pytest.approx([26, 16 / 5, 0])
    p = Predictions(np.array([1, 0, 0, 0, 0]), np.zeros(5, int), n_classes=2, positive=1)
    expected = {
        "accuracy": 0.8,
        "balanced_accuracy": 0.5,
        "f1": 1 / 3,
        "precision": 0.2,
        "recall": 1,
        "roc_auc": 0.5,
        "average_precision": 0.2,
        "log_loss": -(0.2 * np.log(0.2) + 0.8 * np.log(0.8)),
    }
    assert {name: baseline_score(name, p) for name in expected} == pytest.approx(expected)


def test_the_best_constant_of_an_own_loss_is_searched_for():
    p = Predictions(np.random.default_rng(0).exponential(size=301), np.zeros(301))
    assert baseline_score(lambda y, predicted: (y - predicted) ** 2, p) == pytest.approx(p.truth.var())


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.95, 0.05), (0.25, 0.25, 0.25, 0.25)])
def test_noise_rarely_beats_guessing(shares):
    rng = np.random.default_rng(0)
    runs = [classes(rng, 300, shares, skill=0, widened=True) for _ in range(150)]
    for metric in usual_metrics(len(shares)):
        assert np.mean([beats_baseline(metric, p) for p in runs]) <= 0.03, metric


def test_three_lucky_positives_do_not_show_precision():
    truth = np.arange(100) % 2
    p = Predictions(truth, truth * (np.arange(100) < 6), n_classes=2)
    assert not beats_baseline(get_metric("precision", 2), p)


def test_a_few_rows_that_missed_the_dear_mistake_do_not_show_a_lower_cost():
    truth = (np.arange(30) < 16).astype(int)
    predicted = (np.arange(30) < 23).astype(int)  # Half of the false alarms that always saying yes makes.
    assert not beats_baseline(Cost(np.array([[0.0, 1], [5, 0]])), Predictions(truth, predicted, n_classes=2))


def test_real_skill_beats_guessing():
    rng = np.random.default_rng(0)
    for p in (numbers(rng, 300), classes(rng, 300), classes(rng, 300, (0.5, 0.3, 0.2))):
        unbeaten = [metric.name for metric in usual_metrics(p.n_classes) if not beats_baseline(metric, p)]
        assert unbeaten == (["recall"] if p.n_classes == 2 else [])  # Always saying yes recalls everything.


def test_a_skewed_target_does_not_hide_a_good_model():
    rng, rmse = np.random.default_rng(0), get_metric("rmse", 0)
    truths = rng.lognormal(sigma=1.5, size=(40, 64))
    runs = [Predictions(truth, truth + rng.normal(scale=0.5, size=64), widened=True) for truth in truths]
    assert all(beats_baseline(rmse, p) for p in runs)
    assert not any(beats_baseline(rmse, replace(p, predicted=rng.permutation(p.predicted))) for p in runs)


def test_a_gain_too_small_to_matter_is_none():
    truth = np.append(np.random.default_rng(0).normal(size=200), 1e6)
    assert not beats_baseline(
        get_metric("mae", 0), Predictions(truth, np.median(truth) + 1e-3 * np.sign(truth))
    )


def test_a_class_of_one_row_decides_nothing():
    truth = np.append(np.arange(100) % 2, 2)
    predicted = np.where(np.arange(101) % 9 == 0, 1 - truth % 2, truth % 2)
    assert beats_baseline(get_metric("f1", 3), Predictions(truth, predicted, n_classes=3, widened=True))


def test_r2_of_the_mean_left_one_out_has_an_interval():
    truth = np.random.default_rng(0).normal(size=50)
    found = estimate(get_metric("r2", 0), Predictions(truth, (truth.sum() - truth) / 49))
    assert found.low < -5 / 50 < 0 < found.high  # The true R² is -χ² / 50, and χ² is under 5 in 97.5%.
