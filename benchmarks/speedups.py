"""foldwise.model_selection against scikit-learn on the same work, on one thread, with the answers compared.

    python -m benchmarks.speedups [name ...]

Where scikit-learn would take minutes, it is timed on the first folds and its time is scaled up; the output
says on how many. Its refit is timed once and not scaled.
"""

import argparse
from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn import ensemble, linear_model, naive_bayes, neighbors
from sklearn import model_selection as plain
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import cpu_time, verdict
from foldwise import model_selection as fast
from foldwise.engine.compat import logistic, logistic_setting

FOLDS = plain.KFold(10, shuffle=True, random_state=0)
MSE = "neg_mean_squared_error"
DIRECT, ITERATIVE = 1e-9, 2e-3


def table(rows, columns, classes=False):
    """Correlated columns in different units, of which about half matter."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    X += 0.5 * rng.normal(size=(rows, 1))
    signal = X @ (rng.normal(size=columns) * (rng.random(columns) < 0.5))
    y = 2 * signal / signal.std() + rng.logistic(size=rows)
    X *= rng.uniform(0.1, 10, columns)
    return X, (y > 0).astype(int) if classes else y


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def agree(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    return f"largest difference {np.abs(ours - theirs).max():.0e}"


def search(label, target, model, grid, X, y, *, cv=FOLDS, timed, scoring=None, tolerance=DIRECT, repeats=3):
    """Prints the speed-up of a grid search. Returns foldwise's time and the time of one fit."""
    pipeline, grid = scaled(model), {f"model__{name}": values for name, values in grid.items()}
    ours, fitted = cpu_time(
        lambda: fast.GridSearchCV(pipeline, grid, cv=cv, scoring=scoring).fit(X, y), repeats
    )
    some = [split for split, _ in zip(cv.split(X, y), range(timed), strict=False)]
    part, peer = cpu_time(
        lambda: plain.GridSearchCV(pipeline, grid, cv=some, scoring=scoring, refit=False).fit(X, y)
    )
    one_fit, _ = cpu_time(lambda: clone(pipeline).set_params(**fitted.best_params_).fit(X, y), repeats)
    theirs = part * fitted.n_splits_ / timed + one_fit
    scores = [
        np.array([one.cv_results_[f"split{i}_test_score"] for i in range(timed)]) for one in (fitted, peer)
    ]
    detail = f"{ours:.3f} s against {theirs:.1f} s, from {timed} of {fitted.n_splits_} folds"
    verdict(label, theirs / ours, at_least=target, detail=f"{detail}; {agree(*scores, tolerance)}")
    return ours, one_fit


def ridge():
    grid = {"alpha": np.logspace(-3, 4, 50)}
    ours, one_fit = search("Ridge", 200, linear_model.Ridge(), grid, *table(20_000, 100), timed=2, repeats=10)
    verdict("  in single fits", ours / one_fit, at_most=3)


def ridge_loo():
    grid, label = {"alpha": np.logspace(-3, 3, 20)}, "Ridge, leave-one-out"
    settings = {"cv": plain.LeaveOneOut(), "timed": 15, "scoring": MSE}
    search(label, 2000, linear_model.Ridge(), grid, *table(5_000, 50), **settings)


def lasso():
    (X, y), alphas = table(20_000, 100), np.logspace(-4, 0, 50)
    ours, _ = search(
        "Lasso", 100, linear_model.Lasso(), {"alpha": alphas}, X, y, timed=1, tolerance=ITERATIVE
    )
    theirs, _ = cpu_time(lambda: scaled(linear_model.LassoCV(alphas=alphas, cv=FOLDS)).fit(X, y), 3)
    verdict("  against LassoCV", theirs / ours, at_least=1)


def logistic_folds():
    (X, y), alphas = table(20_000, 50, classes=True), np.logspace(-3, 3, 20)
    (name,) = logistic_setting(1.0)
    grid = {name: [logistic_setting(alpha)[name] for alpha in alphas]}
    ours, _ = search("Logistic", 10, logistic(1.0), grid, X, y, timed=2, tolerance=ITERATIVE)
    peer = linear_model.LogisticRegressionCV(
        **{f"{name}s": grid[name]}, cv=FOLDS, l1_ratios=(0,), scoring="accuracy", use_legacy_attributes=False
    )
    theirs, _ = cpu_time(lambda: scaled(peer).fit(X, y), 2)
    verdict("  against LogisticRegressionCV", theirs / ours, at_least=1)


def logistic_loo():
    (X, y), pipeline, timed = table(3_000, 30, classes=True), scaled(logistic(1.0)), 100
    label, cv = "Logistic, leave-one-out", plain.LeaveOneOut()
    ours, scores = cpu_time(lambda: fast.cross_val_score(pipeline, X, y, cv=cv), 3)
    some = [split for split, _ in zip(cv.split(X), range(timed), strict=False)]
    part, expected = cpu_time(lambda: plain.cross_val_score(pipeline, X, y, cv=some))
    theirs = part * len(X) / timed
    detail = f"{ours:.3f} s against {theirs:.1f} s, from {timed} of {len(X)} folds"
    verdict(label, theirs / ours, at_least=50, detail=f"{detail}; {agree(scores[:timed], expected, DIRECT)}")


def nearest():
    model, grid = neighbors.KNeighborsClassifier(), {"n_neighbors": list(range(1, 51))}
    search("Neighbours", 30, model, grid, *table(5_000, 20, classes=True), timed=2)


def trees(label, model, setting, step):
    grid, cv = {setting: list(range(step, 11 * step, step))}, plain.KFold(10)
    search(label, 4, model, grid, *table(1_000, 10), cv=cv, timed=2, repeats=1)


def permutations():
    (X, y), pipeline, timed = table(2_000, 20), scaled(linear_model.Ridge()), 50
    ours, found = cpu_time(lambda: fast.permutation_test_score(pipeline, X, y, n_permutations=1000), 3)
    part, expected = cpu_time(lambda: plain.permutation_test_score(pipeline, X, y, n_permutations=timed))
    theirs = part * 1001 / (timed + 1)
    detail = f"{ours:.3f} s against {theirs:.1f} s, from {timed} of 1000 permutations"
    same = agree(found[1][:timed], expected[1], DIRECT)
    verdict("Permutation test", theirs / ours, at_least=100, detail=f"{detail}; {same}")


def learning():
    arguments, sizes = (scaled(linear_model.Ridge()), *table(20_000, 100)), np.linspace(0.1, 1, 10)
    ours, found = cpu_time(lambda: fast.learning_curve(*arguments, train_sizes=sizes), 3)
    theirs, expected = cpu_time(lambda: plain.learning_curve(*arguments, train_sizes=sizes), 2)
    same = agree(np.array(found[1:]), np.array(expected[1:]), DIRECT)
    verdict(
        "Learning curve", theirs / ours, at_least=10, detail=f"{ours:.3f} s against {theirs:.1f} s; {same}"
    )


def no_shortcut():
    model = naive_bayes.GaussianNB()
    grid = {"var_smoothing": [1e-9, 1e-6, 1e-3]}
    for rows, repeats in ((150, 40), (20_000, 5)):
        X, y = table(rows, 4, classes=True)
        works = {
            "search": lambda module, X=X, y=y: (
                module.GridSearchCV(model, grid).fit(X, y).cv_results_["mean_test_score"]
            ),
            "cross_val_score": lambda module, X=X, y=y: module.cross_val_score(scaled(model), X, y),
        }
        for name, work in works.items():
            # In turns, so that a busy machine slows both alike.
            runs = [[cpu_time(partial(work, module)) for module in (fast, plain)] for _ in range(repeats)]
            ours, theirs = np.min([[seconds for seconds, _ in run] for run in runs], axis=0)
            same = agree(runs[0][0][1], runs[0][1][1], 0)
            verdict(f"No shortcut, {name}, {rows} rows: time ratio", ours / theirs, at_most=1.05, detail=same)


WORK = {
    "ridge": ridge,
    "ridge-loo": ridge_loo,
    "lasso": lasso,
    "logistic": logistic_folds,
    "logistic-loo": logistic_loo,
    "neighbours": nearest,
    "forest": partial(trees, "Forest", ensemble.ExtraTreesRegressor(random_state=0), "n_estimators", 4),
    "boosting": partial(
        trees, "Histogram boosting", ensemble.HistGradientBoostingRegressor(), "max_iter", 10
    ),
    "lightgbm": partial(trees, "LightGBM", LGBMRegressor(verbose=-1, n_jobs=1), "n_estimators", 20),
    "permutations": permutations,
    "learning-curve": learning,
    "no-shortcut": no_shortcut,
}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(WORK))
    for name in parser.parse_args().names or WORK:
        WORK[name]()
