import numpy as np
import pytest

from foldwise.models.families.grid import Problem
from foldwise.models.families.stacking import Stacking, _bagged_trees
from foldwise.models.objective import Objective
from foldwise.program.mixing import Trees

ROWS = 400


def recipe_for(objective):
    return next(Stacking().grids(Problem(ROWS, 3, objective))).at(0)


@pytest.mark.parametrize("weights", [None, np.where(np.arange(ROWS) < 5, 500.0, 1.0)])
def test_the_second_level_is_never_shown_a_rows_own_target(weights):
    random = np.random.default_rng(0)
    X, noise = random.normal(size=(ROWS, 3)).astype(np.float32), random.normal(size=ROWS)
    forest, out_of_bag = _bagged_trees(recipe_for(Objective("squared")), X, noise, weights)
    assert np.corrcoef(forest.sums(X)[:, 0], noise)[0, 1] > 0.8
    assert abs(np.corrcoef(out_of_bag[:, 0], noise)[0, 1]) < 3 / ROWS**0.5


def test_a_blank_cell_can_be_what_decides():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(ROWS, 3)), random.integers(2, size=ROWS)
    X[y == 1, 0] = np.nan
    recipe = recipe_for(Objective("log", 2))
    stack = Stacking().fit(recipe, X[:300], y[:300], None)
    forest = stack.steps(Trees)[0]
    assert (forest(np.nan_to_num(X[300:], nan=-1e30)).argmax(axis=1) == y[300:]).all()
    assert (stack(X[300:]).argmax(axis=1) == y[300:]).all()
