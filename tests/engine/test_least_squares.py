import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_estimator

from foldwise import LeastSquares

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(30, 4)), rng.normal(size=(30, 2))


@pytest.mark.filterwarnings("ignore")
def test_estimator_checks():
    check_estimator(LeastSquares())


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_it_is_linear_regression_on_easy_columns(fit_intercept):
    weights = np.arange(30) % 3
    ours, theirs = (
        kind(fit_intercept=fit_intercept).fit(X, Y, weights) for kind in (LeastSquares, LinearRegression)
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-12)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-12)


def test_an_exact_polynomial_comes_back_whole():
    powers = np.arange(21.0)[:, None] ** np.arange(1, 6)
    model = LeastSquares().fit(powers, 1 + powers.sum(axis=1))
    np.testing.assert_allclose([model.intercept_, *model.coef_], 1, rtol=1e-13)


def test_units_do_not_matter():
    units = np.array([1e-12, 1, 1e7, 1e15])
    np.testing.assert_allclose(
        LeastSquares().fit(X * units, Y).coef_ * units, LinearRegression().fit(X, Y).coef_
    )


def test_dependent_and_constant_columns():
    more = np.column_stack([X, 1000 + 3 * X[:, 0], np.full(30, 0.1)])
    model = LeastSquares().fit(more, Y[:, 0])
    assert (model.rank_, model.coef_[-1]) == (4, 0)
    np.testing.assert_allclose(model.predict(more), LinearRegression().fit(X, Y[:, 0]).predict(X), atol=1e-10)
