"""`select --models linear` against the same nested search in plain scikit-learn, at 20,000 × 50.

The plain search would take minutes, so each of its candidates is timed on one inner fold and
multiplied by the number of inner fits. Its outer refits are left out, which favours it a little, as do its
looser default tolerances. Each side takes its best of three runs.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler

import foldwise
from benchmarks.measure import cpu_time, verdict
from foldwise.engine.compat import logistic
from foldwise.models.families.grid import Problem
from foldwise.models.families.linear import Linear
from foldwise.models.objective import Objective
from foldwise.models.views.splines import SPLINE_KNOTS, curved_columns
from foldwise.program.columns import SPLINE_DEGREE

ROWS, COLUMNS, REPEATS = 20_000, 50, 3
# Five outer folds each search four inner ones, on 60% of the rows; the final search has five of 80%.
INNER_FITS = 5 * 4 + 5 * 80 / 60


def table(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS)) + random.normal(size=(ROWS, 1)) / 2
    y = X @ random.normal(size=COLUMNS) / 4 + np.sin(2 * X[:, 0]) + random.normal(size=ROWS)
    return X, (y > 0).astype(int) if n_classes else y


class Curved(TransformerMixin, BaseEstimator):
    """Keeps the columns that select gives splines."""

    def __init__(self, n_classes):
        self.n_classes = n_classes

    def fit(self, X, y):
        self.columns_ = curved_columns(X, y, self.n_classes)
        return self

    def transform(self, X):
        return X[:, self.columns_]


def plain_pipeline(recipe, y):
    alpha = recipe.settings["alpha"]
    model = {"ridge": Ridge(alpha), "lasso": Lasso(alpha * y.std()), "logistic": logistic(alpha)}
    splines = SplineTransformer(SPLINE_KNOTS, SPLINE_DEGREE, knots="quantile")
    curved = make_pipeline(Curved(2 if recipe.method == "logistic" else 0), splines)
    expansion = [make_union(FunctionTransformer(), curved)] if recipe.view.shape == "splines" else []
    return make_pipeline(StandardScaler(), *expansion, model[recipe.method])


def plain_inner_fold(X, y, n_classes):
    """The least loss of all the candidates."""
    train, test = slice(0, ROWS * 3 // 5), slice(ROWS * 3 // 5, ROWS * 4 // 5)
    losses = []
    for grid in Linear().grids(
        Problem(ROWS, COLUMNS, Objective("log" if n_classes else "squared", n_classes))
    ):
        for point in range(grid.start):  # Only those that select is sure to try.
            fitted = plain_pipeline(grid.at(point), y[train]).fit(X[train], y[train])
            if n_classes:
                losses.append(log_loss(y[test], fitted.predict_proba(X[test])))
            else:
                losses.append(root_mean_squared_error(y[test], fitted.predict(X[test])))
    return min(losses)


def compare(name, n_classes, target):
    X, y = table(n_classes)
    frame, metric = pd.DataFrame(X).assign(y=y), "log_loss" if n_classes else "rmse"
    ours, result = cpu_time(
        lambda: foldwise.select(frame, "y", models="linear", metric=metric, jobs=1), REPEATS
    )
    theirs, loss = cpu_time(lambda: plain_inner_fold(X, y, n_classes), REPEATS)
    estimate = result.to_dict()["estimate"]["value"]
    if not np.isclose(estimate, loss, rtol=0.04):
        raise SystemExit(f"the answers differ: {estimate} and {loss}")
    detail = f"{ours:.1f} s against {theirs * INNER_FITS:.0f} s; {metric} {estimate:.3f} and {loss:.3f}"
    verdict(name, theirs * INNER_FITS / ours, at_least=target, detail=detail)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    # A first run does the imports, which are not to be timed.
    foldwise.select(pd.DataFrame(np.eye(20)[:, :5]).assign(y=np.arange(20.0)), "y", models="linear")
    compare("regression", 0, 100)
    compare("classification", 2, 20)
