"""Support vector machines: the shared kernel's limits, and the fits that it spares."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR

from foldwise import model_selection as fast
from tests.engine.cases import table

X, y, _ = table("ordinary", 0, rows=600)
GRID = {"C": [0.5, 2.0], "gamma": [0.05, 0.2]}


def same_search(estimator, grid, X, y, **settings):
    """The plan of a search whose scores are scikit-learn's."""
    ours = fast.GridSearchCV(estimator, grid, cv=2, refit=False, **settings).fit(X, y)
    theirs = GridSearchCV(estimator, grid, cv=2, refit=False, **settings).fit(X, y)
    np.testing.assert_allclose(
        ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], 1e-6
    )
    (entry,) = ours.plan_.entries
    return entry


@pytest.fixture
def solved(monkeypatch):
    """The `C` of each fit to a shared kernel."""
    strengths, fit = [], SVC.fit

    def counted(machine, *arguments, **named):
        if machine.kernel == "precomputed":
            strengths.append(machine.C)
        return fit(machine, *arguments, **named)

    monkeypatch.setattr(SVC, "fit", counted)
    return strengths


@pytest.mark.parametrize(
    ("megabytes", "shortcut"), [(2, "support vectors"), (1, "support vectors"), (0.5, None)]
)
def test_the_kernel_stays_within_working_memory(megabytes, shortcut):
    with config_context(working_memory=megabytes):  # A fold's kernel takes 0.7 MB.
        entry = same_search(SVR(), GRID, X, y)
    assert entry.shortcut == shortcut
    assert shortcut or "working_memory" in entry.reason.text()


def test_new_rows_are_predicted_in_pieces(monkeypatch):
    monkeypatch.setattr("foldwise.engine.shortcuts.support_vectors.PIECE_CELLS", 20_000)
    assert same_search(SVC(), GRID, X, np.digitize(y, [-1, 1])).shortcut


def test_a_solution_far_from_its_bound_serves_every_larger_c(solved):
    apart = X + 4 * (y > 0)[:, None]
    same_search(SVC(), {"C": [0.01, 100, 1e3, 1e4]}, apart, y > 0, scoring="roc_auc")
    assert solved == [0.01, 100] * 2


def test_settings_that_the_kernel_ignores_make_no_other_fit(solved):
    same_search(SVC(kernel="linear"), GRID | {"degree": [2, 3]}, X, y > 0)
    assert solved == [0.5, 2.0] * 2


def test_values_far_from_zero_are_left_to_libsvms_own_rounding():
    assert same_search(SVR(), GRID, X + 1e6, y).reason.code == "engine.large-values"


def test_no_kernel_is_made_for_a_few_support_vectors(solved):
    X, y, _ = table("ordinary", 0, classes=2, rows=1400)
    entry = same_search(SVC(), {"C": [10, 100]}, X + 6 * y[:, None], y)
    assert (entry.reason.code, solved) == ("engine.few-support-vectors", [])
    assert same_search(SVC(), {"C": [0.1, 1]}, X, y).shortcut


def test_with_equal_classes_the_faintest_kernel_values_decide():
    X, y, _ = table("ordinary", 0, classes=2, rows=80)
    apart = X + 3 * y[:, None]
    assert same_search(SVC(), {"gamma": [100.0, 300.0]}, apart, y).shortcut
