from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from foldwise.models.simplicity import simplicity_key


def test_the_degree_counts_before_the_penalty():
    pipeline = make_pipeline(PolynomialFeatures(), Ridge())
    pairs = [(2, 100.0), (1, 0.1), (1, 10.0)]

    def key(pair):
        return simplicity_key(pipeline, {"ridge__alpha": pair[1], "polynomialfeatures__degree": pair[0]})

    assert sorted(pairs, key=key) == [(1, 10.0), (1, 0.1), (2, 100.0)]


def test_a_quantile_named_alpha_is_no_penalty():
    assert simplicity_key(GradientBoostingRegressor(), {"alpha": 0.5}) is None
