"""Runs one search through foldwise and through scikit-learn, and compares everything but the times."""

import numpy as np
from sklearn import model_selection as plain

from foldwise import model_selection as fast

FOLDS = plain.KFold(3, shuffle=True, random_state=0)


def regression(rows=60, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def classification(rows=60, columns=4, classes=2, seed=0):
    X, y = regression(rows, columns, seed)
    return X, y.argsort().argsort() * classes // rows


def same_search(estimator, grid, X, y, fit=None, tolerance=1e-9, **settings):
    """Returns foldwise's fitted search."""
    settings = {"cv": FOLDS} | settings
    ours, theirs = (
        module.GridSearchCV(estimator, grid, **settings).fit(X, y, **(fit or {})) for module in (fast, plain)
    )
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        found = ours.cv_results_[key]
        assert (type(found), np.shape(found)) == (type(expected), np.shape(expected))
        if key.startswith("rank") and tolerance <= 1e-9:
            np.testing.assert_array_equal(found, expected, strict=True)
        elif not key.startswith(("rank", "param")) and not key.endswith("_time"):
            np.testing.assert_allclose(found, expected, tolerance, tolerance, err_msg=key)
    assert vars(theirs).keys() - vars(ours).keys() <= {"_checked_cv_orig"}
    return ours


def shortcuts_of(search):
    return {entry.shortcut for entry in search.plan_.entries}


def reasons_of(search):
    return {entry.reason.code.removeprefix("engine.") for entry in search.plan_.entries if entry.reason}
