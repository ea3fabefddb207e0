"""The warnings also come where scikit-learn does all the work."""

import pandas as pd
import pytest
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.svm import SVR

from foldwise import model_selection as fast
from tests.model_selection.same import regression

pytestmark = pytest.mark.filterwarnings("ignore")
X, y = regression(rows=24)
EACH_ROW = fast.LeaveOneOut()


class OwnSearch(fast.GridSearchCV):
    def _run_search(self, evaluate_candidates):
        evaluate_candidates([{}])


def warns(words):
    return pytest.warns(fast.MisleadingScoreWarning, match=words)


@pytest.mark.parametrize("scoring", ["d2_absolute_error_score", "neg_median_absolute_error", "neg_max_error"])
def test_metrics_that_are_no_mean_over_rows(scoring):
    with warns("one row"):
        fast.cross_val_score(Ridge(), X, y, cv=EACH_ROW, scoring=scoring)


def test_a_sorted_target_in_a_one_column_frame():
    with warns("sorted"):
        fast.cross_val_score(Ridge(), X, pd.DataFrame(sorted(y)))


@pytest.mark.parametrize("words", ["one row", "wins by default"])
def test_a_search_with_its_own_candidates(words):
    with warns(words):
        OwnSearch(Ridge(), {}, cv=EACH_ROW).fit(X, y)


def test_permutations_without_a_shortcut():
    with warns("one row"):
        fast.permutation_test_score(SVR(), X[:5], y[:5], cv=EACH_ROW, n_permutations=1)


def test_an_incremental_learning_curve():
    with warns("sorted"):
        fast.learning_curve(SGDRegressor(), X, sorted(y), cv=2, exploit_incremental_learning=True)
