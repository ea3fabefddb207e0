"""The tree step against LightGBM's and scikit-learn's own `predict`, on one thread.

python -m benchmarks.tree_step [--set-aside]
"""

import os
import subprocess
import sys
import tempfile
import zlib
from functools import partial
from unittest import mock

import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from benchmarks.measure import cpu_time, verdict
from benchmarks.public_tables import TASKS
from foldwise.program.compiled import Kernel
from foldwise.program.tree_formats import Nodes, from_arrays, from_lightgbm_text
from foldwise.store.archive import pack
from foldwise.store.plain import to_plain

TUNING = ("ames", "credit_data", "hotel_rates", "storms", "flights")
SET_ASIDE = ("Chile", "wa_churn", "deliveries", "lending_club", "nassCDS")
TREES, FOREST_TREES, MANY_ROWS, SOME_ROWS = 1000, 40, 20_000, 3000
STARTING = """
import time, numpy
from foldwise.program.compiled import Kernel
from foldwise.program.tree_formats import Nodes, from_arrays
Kernel.repays = lambda self, seconds: True
stump = Nodes(numpy.array([[1, 2], [-1, 0], [-1, 1]]), numpy.zeros(3, int), numpy.zeros(3), numpy.eye(2, 1))
started = time.process_time()
from_arrays([stump]).sums(numpy.zeros(({rows}, 1)))
print(time.process_time() - started)
"""


def table(task):
    """The cells with categories as codes, the target, and which columns are categories."""
    frame = task.frame().sample(frac=1, random_state=0).head(15_000)
    target = frame.pop(task.target)
    categories = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
    for name in categories:
        frame[name] = frame[name].astype("category").cat.codes.replace(-1, np.nan)
    y = target.to_numpy() if task.kind == "regression" else pd.factorize(target)[0]
    return frame.to_numpy(dtype=float), y, [frame.columns.get_loc(name) for name in categories]


def grown(task, X, y, categories):
    """With about the settings that `select` gives a table of this size."""
    settings = {"num_leaves": int(np.clip(len(X) ** 0.5 / 2, 12, 96)), "min_child_samples": 5}
    settings |= {"learning_rate": 0.08, "reg_lambda": 3, "colsample_bytree": 0.8, "max_cat_to_onehot": 8}
    settings |= {"min_data_per_group": 30, "cat_smooth": 30, "cat_l2": 60, "max_cat_threshold": 16}
    if task.kind == "classification":
        many = {"objective": "multiclass", "num_class": y.max() + 1}
        settings |= many if y.max() > 1 else {"objective": "binary"}
    rows = lightgbm.Dataset(X, y, categorical_feature=categories)
    rounds = TREES // settings.get("num_class", 1)
    return lightgbm.train(settings | {"num_threads": 1, "verbose": -1}, rows, rounds)


def times_faster(ours, theirs, X, rows, is_compiled):
    X, repeats = X[np.random.default_rng(0).integers(0, len(X), rows)], 50 if rows == 1 else 2
    with mock.patch.multiple(Kernel, repays=lambda self, seconds: is_compiled):
        ours(X[:1000])
        our_time, answer = cpu_time(lambda: ours(X), repeats)
    their_time, expected = cpu_time(lambda: theirs(X), repeats)
    if not np.array_equal(answer.ravel(), expected.ravel()):
        raise SystemExit("the digits differ")
    return their_time / our_time


def boosting(name, X, y, categories):
    booster = grown(TASKS[name], X, y, categories)
    text = booster.model_to_string()
    reading, forest = cpu_time(lambda: from_lightgbm_text(text), 3)
    zipping, zipped = cpu_time(lambda: zlib.compress(text.encode(), level=1), 3)
    speed = partial(times_faster, forest.sums, partial(booster.predict, raw_score=True, num_threads=1), X)
    shape = f"{len(forest)} trees of up to {forest.sizes.max() + 1} leaves"
    verdict(f"{name}: boosting, times faster", speed(MANY_ROWS, True), at_least=10, detail=shape)
    verdict(f"{name}: {SOME_ROWS} rows in NumPy, times faster", speed(SOME_ROWS, False), at_least=1)
    print(f"{name}: one row, times faster: {speed(1, False):.2f} in NumPy, {speed(1, True):.2f} compiled")
    verdict(f"{name}: size over the zipped text's", len(pack(to_plain(forest)[1])) / len(zipped), at_most=1)
    print(f"{name}: time to read the text over time to zip it: {reading / zipping:.2f}")


def deep_forest(name, X, y):
    kind = ExtraTreesRegressor if TASKS[name].kind == "regression" else ExtraTreesClassifier
    model = kind(FOREST_TREES, max_features=0.3, random_state=0).fit(X[:5000], y[:5000])
    forest = from_arrays(Nodes.of(tree.tree_) for tree in model.estimators_)
    theirs = getattr(model, "predict_proba", model.predict)
    speed = partial(times_faster, lambda X: forest.sums(X) / FOREST_TREES, theirs, X, MANY_ROWS)
    verdict(f"{name}: forest, times faster", speed(True), at_least=1, detail=f"{speed(False):.2f} in NumPy")


def starting():
    """What program/compiled.py counts as LOADING and COMPILING."""
    for kernel, rows in {"walk": 1, "sieve": 1000}.items():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", STARTING.format(rows=rows)]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            first, later = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
        print(f"the {kernel}: {later:.2f} s to import Numba and load, {first - later:.2f} s more to compile")


if __name__ == "__main__":
    for name in SET_ASIDE if "--set-aside" in sys.argv else TUNING:
        X, y, categories = table(TASKS[name])
        boosting(name, X, y, categories)
        deep_forest(name, X, y)
    starting()
