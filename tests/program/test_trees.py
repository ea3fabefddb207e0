import pickle
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from functools import cache

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestRegressor

from foldwise.program.compiled import Kernel
from foldwise.program.tree_formats import Nodes, from_arrays, from_lightgbm_text
from foldwise.program.trees import Forest
from foldwise.store.plain import from_plain, to_plain

BOOSTERS = {
    "numbers": {},
    "two classes": {"objective": "binary", "extra_trees": True},
    "three classes": {"objective": "multiclass", "num_class": 3},
    "many thresholds": {"max_bin": 2000, "num_leaves": 200, "extra_trees": True},
    "deep": {"num_leaves": 400},
    "no split": {"min_data_in_leaf": 5000},
    "some trees without a split": {"min_gain_to_split": 150, "objective": "multiclass", "num_class": 3},
}


@pytest.fixture(params=[False, True], ids=["numpy", "compiled"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(Kernel, "repays", lambda self, seconds: request.param)


def table(rows=3000):
    """Two columns of codes, one of numbers with gaps, one with zeros, and a plain one."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 5))
    X[:, 0], X[:, 1] = random.integers(0, 6, rows), random.integers(0, 400, rows)
    X[:, 3] = X[:, 3].round()
    y = X[:, 0] % 2 + np.sin(X[:, 1]) + X[:, 2] * X[:, 3] + X[:, 4] + random.normal(size=rows) / 3
    X[::7, 2] = X[::11, 0] = np.nan
    y[::7] += 1
    return X, y


@cache
def booster(name):
    X, y = table()
    settings = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 2, "min_data_per_group": 2}
    settings |= {"cat_smooth": 1, "min_data_in_bin": 1} | BOOSTERS[name]
    if "objective" in settings:
        y = np.digitize(y, [0, 3][: settings.get("num_class", 2) - 1])
    return lightgbm.train(settings, lightgbm.Dataset(X, y, categorical_feature=[0, 1]), 12)


def boosted(name="numbers"):
    return from_lightgbm_text(booster(name).model_to_string())


def awkward_rows(forest, wild):
    """Rows with cells on the thresholds, next to them, and wild."""
    random, X = np.random.default_rng(1), table()[0][:1500]
    for column in range(X.shape[1]):
        on = forest.thresholds[forest.columns == column]
        on = on[np.abs(on) < 1e30]
        near = np.concatenate([on, np.nextafter(on, np.inf), np.nextafter(on, -np.inf), [0]])
        X[random.choice(len(X), 500), column] = random.choice(near, 500)
        X[random.choice(len(X), 200), column] = random.choice(wild, 200)
    return X


def raw_scores(name, X, **options):
    return booster(name).predict(X, raw_score=True, num_threads=1, **options).reshape(len(X), -1)


@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.usefixtures("either_way")
def test_boosting_has_lightgbms_digits(name):
    forest = boosted(name)
    tiny = float(np.float32(1e-35))
    wild = [np.nan, np.inf, -np.inf, -1, -0.5, -0.0, 2.5, 255, 256, 400, 1e9, 1e308, tiny, -tiny, -1e-40]
    X = awkward_rows(forest, wild)
    for rows in (X, X[:1], X[:20], X[:300], np.asfortranarray(X), table()[0].astype(np.float32)[::2]):
        assert_array_equal(forest.sums(rows), raw_scores(name, rows))
    assert forest.sums(X[:0]).shape == (0, forest.n_outputs)


@pytest.mark.parametrize("leaves", [None, 20])
@pytest.mark.parametrize("kind", [ExtraTreesClassifier, ExtraTreesRegressor, RandomForestRegressor])
@pytest.mark.usefixtures("either_way")
def test_a_forest_has_scikit_learns_digits(kind, leaves):
    X, y = table()
    y = np.digitize(y, [0, 1, 2]) if kind is ExtraTreesClassifier else y
    model = kind(7, max_leaf_nodes=leaves, random_state=0).fit(X, y)
    forest = from_arrays(Nodes.of(tree.tree_) for tree in model.estimators_)
    X = awkward_rows(forest, [np.nan, 1e30, -1e30, 1e-50])
    expected = getattr(model, "predict_proba", model.predict)(X).reshape(len(X), -1)
    assert_array_equal(forest.sums(X) / 7, expected)
    assert_array_equal(forest.sums(X[:1]) / 7, expected[:1])


@pytest.mark.parametrize("threshold", [0.0, 0.1, -0.1, 1.0, 1 + 2**-23, 1e-46, 3.5e38, -3.5e38, np.inf])
@pytest.mark.usefixtures("either_way")
def test_a_stored_tree_compares_as_float32_and_sends_missing_cells_left(threshold):
    children, leaves = np.array([[1, 2], [-1, 0], [-1, 1]]), np.array([[0.0], [1.0]])
    forest = from_arrays([Nodes(children, np.array([0, -2, -2]), np.array([threshold, -2, -2]), leaves)])
    edge = forest.thresholds[0]
    cells = np.array([np.nextafter(edge, -np.inf), edge, np.nextafter(edge, np.inf), np.nan, np.inf, -np.inf])
    with np.errstate(over="ignore"):
        goes_right = cells.astype(np.float32).astype(float) > threshold
    assert_array_equal(forest.sums(cells[:, None])[:, 0], goes_right)


@pytest.mark.usefixtures("either_way")
def test_the_first_trees_are_the_first_rounds():
    X, forest = table()[0], boosted("three classes")
    assert_array_equal(forest.first(3 * 5).sums(X), raw_scores("three classes", X, num_iteration=5))
    assert_array_equal(forest.first(0).sums(X), np.zeros((len(X), 3)))


def test_a_forest_is_stored_as_it_is():
    X, forest = table()[0], boosted()
    unused = len(pickle.dumps(forest))
    assert_array_equal(from_plain(Forest, *to_plain(forest)).sums(X), forest.sums(X))
    assert len(pickle.dumps(forest)) == unused
    assert unused < len(zlib.compress(booster("numbers").model_to_string().encode()))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("name", ["three classes", "deep"])
def test_threads_share_a_forest(name):
    forest, parts = boosted(name), np.array_split(table()[0], 8)
    with ThreadPoolExecutor(4) as threads:
        assert_array_equal(np.vstack(list(threads.map(forest.sums, parts))), raw_scores(name, table()[0]))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("name", ["numbers", "deep"])
def test_more_rows_need_only_the_memory_of_their_sums(name):
    forest, X = boosted(name).first(2), table()[0]
    expected, extra = raw_scores(name, X, num_iteration=2), []
    forest.sums(X)
    for copies in (8, 40):
        rows = np.tile(X, (copies, 1))
        tracemalloc.start()
        sums = forest.sums(rows)
        extra.append(tracemalloc.get_traced_memory()[1] - sums.nbytes)
        tracemalloc.stop()
        assert_array_equal(sums, np.tile(expected, (copies, 1)))
    assert extra[1] < 1.5 * extra[0]


@pytest.mark.usefixtures("either_way")
def test_a_column_may_have_both_sets_and_thresholds():
    X, y = table()
    plain = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, y), 5)
    forests = boosted().first(1), from_lightgbm_text(plain.model_to_string())
    arrays = (np.concatenate([getattr(one, field.name) for one in forests]) for field in fields(Forest)[1:])
    joined = Forest(1, *arrays)
    X = awkward_rows(joined, [np.nan, -0.5, 2.5])
    expected = raw_scores("numbers", X, num_iteration=1)[:, 0] + plain.predict(X, num_threads=1)
    assert_allclose(joined.sums(X)[:, 0], expected, atol=1e-13)
    assert_allclose(joined.sums(X[:50])[:, 0], expected[:50], atol=1e-13)


def test_a_small_job_imports_no_library_of_models_and_no_compiler():
    program = (
        "import sys, numpy; from foldwise.program.tree_formats import from_lightgbm_text;"
        "forest = from_lightgbm_text(sys.stdin.read());"
        "forest.sums(numpy.ones((1, 5))), forest.sums(numpy.ones((1000, 5)));"
        "print(sorted({'numba', 'lightgbm', 'sklearn'} & set(sys.modules)))"
    )
    text = booster("numbers").model_to_string()
    assert subprocess.check_output([sys.executable, "-c", program], input=text, text=True) == "[]\n"


def changed(array, place, value):
    array = array.astype(np.int32) if array.dtype.kind == "i" else array.copy()
    array[place] = value
    return array


DAMAGE = {
    "a child past its tree": lambda f: {"children": changed(f.children, (0, 0), f.sizes[0])},
    "a leaf past its tree": lambda f: {"children": changed(f.children, (0, 0), -1000)},
    "a circle": lambda f: {"children": changed(f.children, (1, 0), 0)},
    "a node with two parents": lambda f: {"children": changed(f.children, (0, 0), f.children[0, 1])},
    "a negative column": lambda f: {"columns": changed(f.columns, 0, -1)},
    "an output too many": lambda f: {"first_outputs": changed(f.first_outputs, 0, 1)},
    "a negative code": lambda f: {"codes": changed(f.codes, 0, -1)},
    "no threshold": lambda f: {"thresholds": changed(f.thresholds, 0, np.nan)},
    "too few leaves": lambda f: {"leaves": f.leaves[:-1]},
    "too few codes": lambda f: {"codes": f.codes[:-1]},
    "too few columns": lambda f: {"columns": f.columns[:-1]},
    "fractions for sizes": lambda f: {"sizes": f.sizes / 1},
    "no array": lambda f: {"leaves": None},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_forest_is_refused(damage):
    forest = boosted()
    with pytest.raises(ValueError, match="not a forest"):
        replace(forest, **DAMAGE[damage](forest))


def test_too_few_columns_are_refused():
    with pytest.raises(ValueError, match="read 5 columns"):
        boosted().sums(np.zeros((3, 4)))


@pytest.mark.parametrize("setting", ["zero_as_missing", "linear_tree"])
def test_trees_with_other_rules_are_refused(setting):
    model = lightgbm.train({"verbose": -1, "num_threads": 1, setting: True}, lightgbm.Dataset(*table()), 3)
    with pytest.raises(ValueError, match=r"zero_as_missing|constant leaves"):
        from_lightgbm_text(model.model_to_string())


def test_text_that_is_cut_short_is_refused():
    text = booster("numbers").model_to_string()
    with pytest.raises(ValueError, match="not LightGBM's text"):
        from_lightgbm_text(text[: len(text) // 2])
