import inspect
import warnings

import numpy as np
import pytest
from sklearn import model_selection as plain
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from foldwise import LeastSquares
from foldwise import model_selection as fast
from foldwise.engine.compat import logistic
from tests.model_selection.same import FOLDS, classification, regression

X, y = regression()
RIDGE, MSE = make_pipeline(StandardScaler(), Ridge(3.0)), "neg_mean_squared_error"
TIGHT = make_pipeline(StandardScaler(), logistic(1.0, solver="newton-cholesky", tol=1e-11))
NAMES = ["cross_val_score", "cross_validate", "cross_val_predict", "validation_curve", "learning_curve"]


def same(name, *arguments, tolerance=1e-9, **settings):
    ours, theirs = (getattr(module, name)(*arguments, **settings) for module in (fast, plain))
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, tolerance, tolerance, strict=True)


@pytest.fixture
def ridge_fits(monkeypatch):
    """Counts the fits that scikit-learn's Ridge makes."""
    calls, fit = [], Ridge.fit
    monkeypatch.setattr(
        Ridge, "fit", lambda self, X, y, sample_weight=None: calls.append(1) or fit(self, X, y)
    )
    return calls


@pytest.mark.parametrize("name", [*NAMES, "permutation_test_score", "GridSearchCV", "RandomizedSearchCV"])
def test_signatures_are_scikit_learns(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters.values() for module in (fast, plain))
    assert [(p.name, p.kind, repr(p.default)) for p in ours] == [
        (p.name, p.kind, repr(p.default)) for p in theirs
    ]


def test_the_functions_fit_no_ridge(ridge_fits):
    fast.cross_val_score(RIDGE, X, y, cv=plain.LeaveOneOut(), scoring=MSE)
    fast.cross_val_predict(RIDGE, X, y)
    fast.learning_curve(RIDGE, X, y)
    fast.validation_curve(RIDGE, X, y, param_name="ridge__alpha", param_range=[1, 2])
    fast.permutation_test_score(RIDGE, X, y)
    assert not ridge_fits
    with fast.shortcuts("none"):
        fast.cross_val_predict(RIDGE, X, y)
    assert len(ridge_fits) == 5


def test_cross_validate():
    settings = {"scoring": ["r2", MSE], "return_train_score": True, "return_indices": True}
    for more in ({}, {"return_estimator": True}):
        ours, theirs = (module.cross_validate(RIDGE, X, y, **settings, **more) for module in (fast, plain))
        assert list(ours) == list(theirs)
        np.testing.assert_allclose(ours["train_r2"], theirs["train_r2"], atol=1e-9)
        np.testing.assert_array_equal(ours["indices"]["test"], theirs["indices"]["test"])
    assert ours["estimator"][0].predict(X).shape == y.shape


@pytest.mark.parametrize("cv", [FOLDS, plain.LeaveOneOut()])
def test_cross_val_predict(cv):
    same("cross_val_predict", RIDGE, X[:15], np.column_stack([y, -y])[:15], cv=cv)
    for classes, method in enumerate(["decision_function", "predict_log_proba", "predict"], 2):
        same(
            "cross_val_predict",
            TIGHT,
            *classification(16, classes=classes),
            cv=cv,
            method=method,
            tolerance=1e-6,
        )


def test_cross_val_predict_with_a_class_missing_from_a_fold():
    X, y = classification(20)
    y[0] = 2
    with pytest.warns(RuntimeWarning, match="Number of classes"):
        same("cross_val_predict", TIGHT, X, y, cv=plain.LeaveOneOut(), method="predict_proba", tolerance=1e-6)
    with pytest.raises(ValueError, match="only works for partitions"):
        fast.cross_val_predict(RIDGE, X, y, cv=plain.ShuffleSplit())


def test_leave_one_out_of_raw_powers_keeps_its_digits():
    x = np.linspace(50, 230, 30)
    y = np.sin(x / 30) + np.cos(7 * x)
    found = fast.cross_val_predict(make_pipeline(PolynomialFeatures(8), LeastSquares()), x[:, None], y, cv=30)
    expected = [np.polynomial.Chebyshev.fit(np.delete(x, i), np.delete(y, i), 8)(x[i]) for i in range(30)]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_curves():
    same("learning_curve", RIDGE, X, y, train_sizes=[3, 10, 40], cv=3)
    same("learning_curve", RIDGE, X, y, shuffle=True, random_state=0, cv=3)
    same(
        "learning_curve",
        TIGHT,
        *classification(),
        train_sizes=[0.5, 1.0],
        cv=3,
        scoring="neg_log_loss",
        tolerance=1e-6,
    )
    same(
        "validation_curve", KNeighborsRegressor(), X, y, param_name="n_neighbors", param_range=[5, 1, 3], cv=3
    )


@pytest.mark.parametrize(
    ("estimator", "settings"),
    [
        (RIDGE, {}),
        (LinearRegression(), {"cv": plain.GroupKFold(3), "groups": np.arange(15) // 3}),
        (make_pipeline(MinMaxScaler(), Ridge()), {"cv": plain.KFold(2), "random_state": 5}),
        (Ridge(), {"cv": plain.LeaveOneOut(), "scoring": MSE}),
        (Ridge(), {"params": {"sample_weight": np.arange(15.0)}}),
        (make_pipeline(SelectKBest(f_regression, k=1), Ridge()), {}),
    ],
)
def test_permutations(estimator, settings, monkeypatch):
    monkeypatch.setattr("foldwise.model_selection.permutation.BATCH_CELLS", 30)
    same("permutation_test_score", estimator, X[:15], y[:15], n_permutations=3, **{"cv": 3} | settings)


def cautions(work):
    with warnings.catch_warnings(record=True, action="always") as caught:
        work()
    return [one for one in caught if one.category is fast.MisleadingScoreWarning]


def test_one_row_folds_and_a_nan_winner_are_warned_of():
    found = cautions(lambda: fast.GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=plain.LeaveOneOut()).fit(X, y))
    assert ["r2_score" in str(one.message) for one in found] == [True, False]
    assert all("neg_mean_squared_error" in str(one.message) and one.filename == __file__ for one in found)
    assert cautions(
        lambda: fast.cross_val_score(TIGHT, *classification(), cv=plain.LeaveOneOut(), scoring="f1")
    )
    assert not cautions(lambda: fast.cross_val_score(TIGHT, *classification(), cv=plain.LeaveOneOut()))


def test_unshuffled_folds_over_sorted_rows_are_warned_of():
    order, labels = y.argsort(), np.arange(60) // 20
    (found,) = cautions(lambda: fast.cross_val_score(RIDGE, X[order], np.exp(y[order])))
    assert "shuffle=True" in str(found.message)
    tree = DecisionTreeClassifier()
    assert cautions(lambda: fast.cross_val_predict(tree, X, labels, cv=plain.KFold(3)))
    assert not cautions(lambda: fast.cross_val_score(tree, X, labels))
    assert not cautions(lambda: fast.cross_val_score(RIDGE, X[order], y[order], cv=FOLDS))
    assert not cautions(lambda: fast.cross_val_score(RIDGE, X, y))


@pytest.mark.parametrize("name", ["cross_validate", "cross_val_score", "cross_val_predict", "learning_curve"])
def test_a_used_up_iterator_of_splits_is_named(name):
    with pytest.raises(ValueError, match="iterator empty"):
        getattr(fast, name)(Ridge(), *regression(), cv=iter([]))
