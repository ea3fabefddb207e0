"""A forest takes a row's copies for one heavier row."""

import numpy as np

from foldwise.engine import FoldRows
from foldwise.models.families.forest import ExtraTrees
from foldwise.models.families.grid import Problem
from foldwise.models.objective import Objective


def test_the_search_scores_the_forest_that_is_delivered():
    X = np.random.default_rng(0).normal(size=(60, 3))[[*range(60), *[0] * 9]]
    X[1, 1] = np.nan
    y, family = X[:, 0] ** 2, ExtraTrees()
    recipe = next(family.grids(Problem(len(X), 3, Objective("squared", 0), has_copies=True))).at(0)
    (scored,) = family.predict_along([recipe], FoldRows(X, y, None, X, 0))
    np.testing.assert_allclose(scored.outputs, family.fit(recipe, X, y, None)(X))
    assert not np.isclose(scored.outputs[0], y[0])
