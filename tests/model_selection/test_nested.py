import numpy as np
import pytest
from scipy import stats
from sklearn import model_selection as plain
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsClassifier

from foldwise import InputError
from foldwise.model_selection import GridSearchCV, nested_score
from tests.model_selection.same import FOLDS, classification, regression

X, y = regression()
ALPHAS, NEIGHBOURS = {"alpha": [0.1, 10.0]}, {"n_neighbors": [1, 5]}


@pytest.mark.parametrize(
    ("estimator", "grid", "data", "scoring"),
    [
        (Ridge(), ALPHAS, (X, y), "neg_mean_squared_error"),
        (KNeighborsClassifier(), NEIGHBOURS, classification(classes=3), None),
        (KNeighborsClassifier(), NEIGHBOURS, classification(), "roc_auc"),
    ],
)
def test_it_is_plain_nested_cross_validation(estimator, grid, data, scoring):
    found = nested_score(GridSearchCV(estimator, grid, cv=3, scoring=scoring), *data, cv=FOLDS)
    scores = plain.cross_val_score(
        plain.GridSearchCV(estimator, grid, cv=3, scoring=scoring), *data, cv=FOLDS
    )
    assert found.value == pytest.approx(scores.mean())
    assert found.low < found.value < found.high


def test_r2_is_pooled():
    predicted = plain.cross_val_predict(plain.GridSearchCV(Ridge(), ALPHAS), X, y, cv=FOLDS)
    assert nested_score(GridSearchCV(Ridge(), ALPHAS), X, y, cv=FOLDS).value == pytest.approx(
        r2_score(y, predicted)
    )


def test_other_scorers_get_an_interval_from_the_folds():
    search = GridSearchCV(Ridge(), ALPHAS, scoring=["neg_max_error", "r2"], refit="neg_max_error")
    scores, found = plain.cross_val_score(search, X, y, cv=FOLDS), nested_score(search, X, y, cv=FOLDS)
    reach = stats.t.ppf(0.975, 2) * np.sqrt(scores.var(ddof=1) * (1 / 3 + 1 / 2))
    assert (found.value, found.high) == pytest.approx((scores.mean(), scores.mean() + reach))


def test_groups_reach_both_splitters():
    groups, settings = np.arange(60) // 5, {"cv": plain.GroupKFold(3), "scoring": "neg_mean_absolute_error"}
    search = GridSearchCV(Ridge(), ALPHAS, **settings)
    expected = plain.cross_val_score(search, X, y, groups=groups, params={"groups": groups}, **settings)
    assert nested_score(search, X, y, cv=3, groups=groups).value == pytest.approx(expected.mean())


def test_a_search_without_a_winner_is_refused():
    with pytest.raises(InputError, match="refit=True"):
        nested_score(GridSearchCV(Ridge(), ALPHAS, refit=False), X, y)
