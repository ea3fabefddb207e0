import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.feature_selection import SelectFdr, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import Pipeline

from foldwise import InputError
from foldwise.model_selection import GridSearchCV, one_standard_error
from tests.model_selection.same import regression


def results(name, values, means=(0.5, 0.86, 0.9, 0.88, 0.7), metric="score"):
    """The best has a standard error of 0.05, so the middle three are as good."""
    scores = np.array(means)[:, None] + [-0.05, 0.05]
    return {
        "params": [value if name is None else {name: value} for value in values],
        **{f"split{split}_test_{metric}": scores[:, split] for split in range(2)},
        f"mean_test_{metric}": scores.mean(axis=1),
        f"std_test_{metric}": scores.std(axis=1),
    }


@pytest.mark.parametrize(
    ("name", "values", "simplest"),
    [
        ("ridge__alpha", [1, 2, 3, 4, 5], 3),
        ("C", [1, 2, 3, 4, 5], 1),
        ("n_neighbors", [1, 2, 3, 4, 5], 3),
        ("max_depth", [1, None, 5, 3, 2], 3),
        ("selectfdr__alpha", [0.1, 0.2, 0.3, 0.4, 0.5], 1),
        ("selectkbest__k", [1, "all", 9, 5, 2], 3),
    ],
)
def test_it_knows_the_common_settings(name, values, simplest):
    assert one_standard_error(results(name, values)) == simplest


def test_settings_without_an_order_go_by_score():
    pairs = [(1, "gini"), (2, "gini"), (3, "gini"), (2, "entropy"), (1, "entropy")]
    assert one_standard_error(results(None, [{"max_depth": d, "criterion": c} for d, c in pairs])) == 3


def test_it_asks_about_other_settings():
    table = results("model__wiggle", [1, 2, 3, 4, 5])
    with pytest.raises(InputError, match='"model__wiggle": "lower"'):
        one_standard_error(table)
    assert one_standard_error(simpler={"wiggle": "lower"})(table) == 1
    assert one_standard_error(simpler={"model__wiggle": "higher"})(table) == 3
    assert one_standard_error(simpler=lambda params: abs(params["model__wiggle"] - 3))(table) == 2


def test_counts_and_shares_are_not_compared():
    table = results("max_features", [1, 1.0, 3, 2, 5])  # 1.0 is all the columns.
    with pytest.raises(InputError, match="counts and as shares"):
        one_standard_error(table)
    assert one_standard_error(results("max_features", [0.1, 1.0, 0.3, 0.2, 0.5])) == 3
    assert one_standard_error(results("alpha", [1, 0.5, 3, 2.5, 5])) == 2


def test_it_asks_which_metric():
    table = results("C", range(5), metric="f1") | results("C", range(5), (0.9, 0, 0, 0, 0), "recall")
    with pytest.raises(InputError, match="metric="):
        one_standard_error(table)
    assert [one_standard_error(metric=name)(table) for name in ("f1", "recall")] == [1, 0]


def test_as_a_searchs_refit():
    X, y = regression()
    search = GridSearchCV(Ridge(), {"alpha": [1e-3, 1.0, 1e4]}, refit=one_standard_error)
    assert pickle.loads(pickle.dumps(clone(search).fit(X, y))).best_params_ == {"alpha": 1.0}
    with pytest.raises(InputError, match="'tol'"):  # Before any fit could fail on the missing values.
        search.set_params(param_grid={"tol": [0.1, 0.2]}).fit(X * np.nan, y)


def test_a_settings_meaning_comes_from_its_class_not_its_steps_name():
    X, y = regression()
    pipeline = Pipeline([("pick", SelectFdr(f_regression)), ("model", DummyRegressor())])
    search = GridSearchCV(pipeline, {"pick__alpha": [0.9, 0.5, 0.7]}, refit=one_standard_error)
    assert search.fit(X, y).best_params_ == {"pick__alpha": 0.5}  # All tie; it keeps the fewest columns.
    with pytest.raises(InputError, match="'alpha'"):  # A quantile.
        GridSearchCV(GradientBoostingRegressor(), {"alpha": [0.1, 0.9]}, refit=one_standard_error).fit(X, y)


@pytest.mark.parametrize("unlimited", [None, -1])
def test_no_limit_is_the_highest_value(unlimited):
    table = results("max_depth", [1, unlimited, 5, 3, 2])
    assert one_standard_error(simpler={"max_depth": "lower"})(table) == 3


def test_one_split_is_refused_before_any_fit():
    X, y = regression()
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=ShuffleSplit(1), refit=one_standard_error)
    with pytest.raises(InputError, match="two folds"):
        search.fit(X * np.nan, y)
