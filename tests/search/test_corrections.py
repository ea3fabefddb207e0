import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_pinball_loss

import foldwise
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


def test_an_exponential_of_a_sum_gets_least_squares_on_the_logarithm():
    random = np.random.default_rng(2)
    X = pd.DataFrame(random.normal(size=(20_400, 6)), columns=list("abcdef"))
    y = np.exp(0.4 * X.sum(axis=1) + 0.1 * random.normal(size=len(X)))
    result = foldwise.select(X[:400].assign(y=y), "y", models="linear", jobs=1)
    plain = np.exp(LinearRegression().fit(X[:400], np.log(y[:400])).predict(X[400:]))
    assert result.to_dict()["chosen"]["name"] == "ridge-log"
    assert np.mean((result.predict(X[400:]) - y[400:]) ** 2) < 1.15 * np.mean((plain - y[400:]) ** 2)
