import numpy as np
import pytest
from scipy.special import ndtri
from sklearn.metrics import mean_pinball_loss

from foldwise.search.fitting.corrections import cautious_quantile

ERRORS = ndtri(np.linspace(0.0005, 0.9995, 1000))


def test_many_rows_get_the_whole_correction():
    assert cautious_quantile(ERRORS, 0.0, 0.9, None) == pytest.approx(ndtri(0.9), abs=0.01)


def test_few_weighted_rows_harm_a_model_that_is_right_less_than_their_own_quantile_would():
    random, errors = np.random.default_rng(0), ERRORS - ndtri(0.9)

    def harm(shift):
        moved, unmoved = (mean_pinball_loss(errors, 0 * errors + one, alpha=0.9) for one in (shift, 0))
        return moved - unmoved

    samples = [(random.choice(errors, 30), random.exponential(size=30)) for _ in range(100)]
    cautious = [harm(cautious_quantile(rows, 0.0, 0.9, weights)) for rows, weights in samples]
    plain = [
        harm(np.quantile(rows, 0.9, weights=weights, method="inverted_cdf")) for rows, weights in samples
    ]
    assert np.mean(cautious) < 0.7 * np.mean(plain)
