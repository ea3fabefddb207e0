import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import precision_recall_curve

from foldwise.metrics import best_threshold, get_metric

F1 = get_metric("f1", 2)


def calibrated(rng, rows):
    proba = expit(2 * rng.normal(size=rows) - 3)
    return rng.random(rows) < proba, proba


def f1_at(threshold, is_positive, proba):
    called = proba >= threshold
    return 2 * np.sum(called & is_positive) / (called.sum() + is_positive.sum())


def test_the_cuts_are_those_of_theory_for_calibrated_probabilities():
    is_positive, proba = calibrated(np.random.default_rng(0), 200_000)
    cut = best_threshold(F1, is_positive, proba)
    assert cut == pytest.approx(f1_at(cut, is_positive, proba) / 2, abs=0.02)
    balanced = best_threshold(get_metric("balanced_accuracy", 2), is_positive, proba)
    assert balanced == pytest.approx(is_positive.mean(), abs=0.02)
    assert best_threshold(get_metric("f2", 2), is_positive, proba) < cut
    assert best_threshold(get_metric("accuracy", 2), is_positive, proba) == 0.5


def test_it_does_better_on_new_rows_than_the_cut_that_scored_best():
    rng = np.random.default_rng(0)
    new, gains = calibrated(rng, 50_000), []
    for _ in range(100):
        rows = calibrated(rng, 300)
        precision, recall, cuts = precision_recall_curve(*rows)
        luckiest = cuts[np.argmax(precision * recall / (precision + recall + 1e-12))]
        gains.append(f1_at(best_threshold(F1, *rows), *new) - f1_at(luckiest, *new))
    assert np.mean(gains) > 0


def test_separate_classes_are_cut_half_way():
    assert best_threshold(F1, np.array([0, 0, 1, 1]), np.array([0.0, 0.1, 0.3, 0.9])) == pytest.approx(0.2)


def test_a_constant_probability_says_yes_to_all():
    assert best_threshold(F1, np.array([0, 0, 1]), np.full(3, 0.3)) == 0
