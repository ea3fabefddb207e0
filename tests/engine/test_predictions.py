import threading
from contextlib import closing

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Lasso, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from foldwise.engine import Plan, linear_solution, predict_folds, predict_left_out
from foldwise.engine.compat import logistic
from tests.engine.cases import table

X, y, _ = table("ordinary", 0)
SPLITS = list(KFold(3).split(X))
FITS = []


class Counted(TransformerMixin, BaseEstimator):
    def __init__(self, name="", power=1):
        self.name, self.power = name, power

    def fit(self, X, y):
        FITS.append(self.name)
        self.mean_ = X.mean(axis=0) / self.power
        return self

    def transform(self, X):
        return (X - self.mean_) ** self.power


PIPELINE = Pipeline([("encode", Counted("encode")), ("view", "passthrough"), ("model", Ridge())])
CUBES, FOREST = Counted("cubes", 3), ExtraTreesRegressor(random_state=0)
CANDIDATES = [
    {"model__alpha": 1.0},
    {"view": CUBES, "model__alpha": 2.0},
    {"model": FOREST, "model__n_estimators": 3},
    {"view": CUBES, "model": make_pipeline(StandardScaler(), SVR())},
    {"model__alpha": 9.0},
    {"model": FOREST, "model__n_estimators": 1},
    {"view": CUBES, "model": KNeighborsRegressor()},
]


def gathered(results, candidates=CANDIDATES):
    values = np.full((len(candidates), len(X)), np.nan)
    for result in results:
        values[np.ix_(result.candidates, SPLITS[result.split][1])] = result.values
    return values


def test_shared_steps_are_fitted_once_a_split_and_threads_change_no_bit():
    FITS.clear()
    alone = gathered(predict_folds(PIPELINE, CANDIDATES, X, y, SPLITS))
    with parallel_config("threading"):
        np.testing.assert_array_equal(
            gathered(predict_folds(PIPELINE, CANDIDATES, X, y, SPLITS, n_jobs=3)), alone
        )
    assert sorted(FITS) == ["cubes"] * 6 + ["encode"] * 6
    for values, candidate in zip(alone, CANDIDATES, strict=True):
        estimator = clone(PIPELINE).set_params(**clone(candidate, safe=False))
        np.testing.assert_allclose(values, cross_val_predict(estimator, X, y, cv=SPLITS), atol=1e-9)


def test_only_wanted_pairs_are_computed():
    wanted = np.zeros((3, len(CANDIDATES)), dtype=bool)
    wanted[0, [0, 5]] = wanted[2, 4] = True
    FITS.clear()
    results = list(predict_folds(PIPELINE, CANDIDATES, X, y, SPLITS, wanted=wanted))
    assert sorted((one.split, *one.candidates) for one in results) == [(0, 0), (0, 5), (2, 4)]
    assert FITS == ["encode"] * 2


def test_a_failing_candidate_or_step_stops_no_other():
    candidates = [{"model__alpha": -1}, {"view": Counted(power="x")}, {}]
    results = list(predict_folds(PIPELINE, candidates, X, y, SPLITS))
    errors = {index: text for result in results for index, text in result.errors.items()}
    assert errors.keys() == {0, 1}
    assert "alpha" in errors[0]
    assert np.isnan(gathered(results, candidates)).mean(axis=1).tolist() == [1, 1, 0]


class Meeting(BaseEstimator):
    """Can only be fitted while another is being fitted."""

    barrier = threading.Barrier(2, timeout=20)

    def fit(self, X, y):
        self.barrier.wait()
        return self

    def predict(self, X):
        return X[:, 0]


def test_one_split_keeps_several_threads_busy():
    with parallel_config("threading"):
        results = list(predict_folds(PIPELINE, [{"model": Meeting()}] * 2, X, y, SPLITS[:1], n_jobs=2))
    assert [result.errors for result in results] == [{}, {}]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_closing_stops_the_work(n_jobs):
    FITS.clear()
    with (
        parallel_config("threading"),
        closing(predict_folds(PIPELINE, [{}], X, y, SPLITS * 300, n_jobs=n_jobs)) as results,
    ):
        next(results)
    assert len(FITS) < 900


def test_a_classifier_without_probabilities_is_sure_of_its_label():
    X, y, _ = table("ordinary", 0, classes=3)
    (result,) = predict_folds(RidgeClassifier(), [{}], X, y, SPLITS[:1], method="predict_proba")
    train, test = SPLITS[0]
    np.testing.assert_array_equal(
        result.values[0], np.eye(3)[RidgeClassifier().fit(X[train], y[train]).predict(X[test])]
    )


def test_leave_one_out_comes_as_one_result():
    X, y, _ = table("constant-in-a-fold", 0, rows=12)
    pipeline = Pipeline([("scale", StandardScaler()), ("model", Ridge())])
    candidates = [{"model__alpha": 3.0}, {"model": KNeighborsRegressor(2)}]
    plan = Plan.of(pipeline, candidates, 12)
    assert [entry.across_folds for entry in plan.entries] == [True, False]
    expected = [
        cross_val_predict(clone(pipeline).set_params(**one), X, y, cv=LeaveOneOut()) for one in candidates
    ]
    np.testing.assert_allclose(predict_left_out(pipeline, candidates, X, y).values, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [(Ridge(), 0), (Ridge(positive=True), 0), (Lasso(0.1, tol=1e-12), 0), (logistic(1.0, tol=1e-10), 3)],
)
def test_linear_solution(estimator, classes):
    X, y, _ = table("ordinary", 1, classes)
    coef, intercept = linear_solution(estimator, X + 2, y)
    fitted = clone(estimator).fit(X + 2, y)
    np.testing.assert_allclose(coef, np.atleast_2d(fitted.coef_), atol=1e-5)
    np.testing.assert_allclose(intercept, fitted.intercept_, atol=1e-4)


def test_stopping_early_touches_no_warning_filter(monkeypatch):
    candidates = [{"model": Constant()}]
    monkeypatch.setattr("warnings.catch_warnings", lambda **_: pytest.fail("The filters were swapped."))
    with (
        parallel_config("threading"),
        closing(predict_folds(PIPELINE, candidates, X, y, SPLITS * 50, n_jobs=2)) as results,
    ):
        assert not next(results).errors


class Constant(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X))


def test_fit_parameters_are_cut_to_the_fold_and_may_name_a_skipped_step():
    weights = np.arange(len(X)) % 4.0
    params = {"model__sample_weight": weights, "view__groups": weights}
    FITS.clear()
    found = gathered(predict_folds(PIPELINE, [{}, {}], X, y, SPLITS, fit_params=params), [{}, {}])
    assert FITS == ["encode"] * 3
    np.testing.assert_allclose(
        found[0], cross_val_predict(PIPELINE, X, y, cv=SPLITS, params=params), atol=1e-9
    )
