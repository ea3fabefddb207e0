"""Ridge leave-one-out on 1,000,000 × 50: time in single fits, and memory in sizes of the data.

python -m benchmarks.million_rows
"""

import tracemalloc
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import Ridge

from benchmarks.measure import cpu_time, verdict
from benchmarks.speedups import DIRECT, MSE, agree, scaled, table
from foldwise.model_selection import GridSearchCV, LeaveOneOut, cross_val_score

ALPHAS = np.logspace(-3, 3, 20)


def peak_bytes(work):
    """The most memory that `work` holds at once, beyond what was held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    (X, y), pipeline, settings = table(1_000_000, 50), scaled(Ridge()), {"cv": LeaveOneOut(), "scoring": MSE}
    one = partial(clone(pipeline).fit, X, y)
    one_fit, _ = cpu_time(one, 2)
    print(f"One fit: {one_fit:.2f} s, and {peak_bytes(one) / X.nbytes:.2f} sizes of the data")
    search = GridSearchCV(pipeline, {"model__alpha": ALPHAS}, **settings)
    works = {
        "One penalty": lambda: cross_val_score(pipeline, X, y, **settings)[0],
        "20 penalties and the refit": lambda: clone(search).fit(X, y).cv_results_["split0_test_score"][-1],
    }
    for (label, work), alpha in zip(works.items(), (1.0, ALPHAS[-1]), strict=True):
        seconds, score = cpu_time(work)
        expected = -((scaled(Ridge(alpha)).fit(X[1:], y[1:]).predict(X[:1])[0] - y[0]) ** 2)
        detail = f"{seconds:.2f} s; on the first row, {agree(score, expected, DIRECT)}"
        verdict(f"{label}, in single fits", seconds / one_fit, at_most=10, detail=detail)
        verdict(f"{label}, added memory in sizes of the data", peak_bytes(work) / X.nbytes, at_most=3)


if __name__ == "__main__":
    main()
