"""The estimators beside other solvers: `python -m benchmarks.descent [objective|losses|time|search]`."""

import sys
import warnings
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn import datasets, model_selection
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import HuberRegressor, PoissonRegressor, QuantileRegressor, SGDClassifier
from sklearn.preprocessing import scale

import foldwise
from benchmarks.everyday_searches import Table
from benchmarks.measure import cpu_time, verdict
from foldwise import DescentClassifier, DescentRegressor
from foldwise.engine.compat import logistic
from tests.descent.reference import lowest_objective, mean_loss, objective

NEAR = 1e-4


def drawn(rows, columns, correlation, strength):
    """Classes that follow a logistic model of columns, each correlated with the one before."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    for column in range(1, columns):
        X[:, column] = correlation * X[:, column - 1] + np.sqrt(1 - correlation**2) * X[:, column]
    scores = X @ rng.normal(size=columns) * strength / np.sqrt(columns)
    return X, (rng.random(rows) < expit(scores)).astype(int)


def tables(rows, columns):
    yield "independent columns", *drawn(rows, columns, 0, 2)
    yield "independent, nearly separable", *drawn(rows, columns, 0, 10)
    yield "correlated columns", *drawn(rows, columns, 0.9, 2)
    yield "make_classification", *datasets.make_classification(rows, columns, random_state=0)


def objectives():
    real = {
        "diabetes": (DescentRegressor, *datasets.load_diabetes(return_X_y=True, scaled=False)),
        "breast cancer": (DescentClassifier, *datasets.load_breast_cancer(return_X_y=True)),
        "wine": (DescentClassifier, *datasets.load_wine(return_X_y=True)),
        "iris": (DescentClassifier, *datasets.load_iris(return_X_y=True)),
    }
    for name, (estimator, X, y) in real.items():
        models = [
            estimator(alpha, norm=norm).fit(X, y)
            for alpha in (1e-4, 1e-2, 1)
            for norm in (1, 1.5, 2, 3, np.inf)
        ]
        gaps = [objective(model, X, y) / lowest_objective(model, X, y) - 1 for model in models]
        verdict(
            f"{name}, unscaled: largest relative gap",
            max(gaps),
            at_most=1e-6,
            detail=f"lowest {min(gaps):.1g}",
        )


def time_to_near(make, X, y, excess, budgets):
    """The time of the cheapest budget of passes that comes near the optimum, and what it was."""
    for budget in budgets:
        seconds, model = cpu_time(partial(make(max_iter=budget).fit, X, y))
        if excess(model) <= NEAR:
            return cpu_time(partial(make(max_iter=budget).fit, X, y), 3)[0], f"{budget} passes"
    return seconds, f"still {excess(model):.1g} away after {budget} passes"


def times():
    for name, X, y in tables(100_000, 100):
        ours = DescentClassifier()
        peer = partial(logistic, 2 * ours.alpha * len(X))
        lowest = objective(ours, X, y, peer(solver="newton-cholesky", tol=1e-10).fit(X, y))

        def excess(model, ours=ours, X=X, y=y, lowest=lowest):
            return objective(ours, X, y, model) / lowest - 1

        sgd = partial(SGDClassifier, "log_loss", alpha=2 * ours.alpha, tol=None, random_state=0)
        seconds, passes = time_to_near(DescentClassifier, X, y, excess, range(1, 60))
        print(f"{name}: {seconds:.3f} s, {passes}")
        other, passes = time_to_near(partial(peer, tol=0), X, y, excess, [*range(2, 14), *range(14, 80, 4)])
        verdict("  time / LogisticRegression's", seconds / other, at_most=1.5, detail=passes)
        other, passes = time_to_near(sgd, X, y, excess, [20])
        verdict("  SGDClassifier's time / ours", other / seconds, at_least=3, detail=passes)
        # Averaged steps of this constant size were the best of those tried on the first table.
        tuned = partial(sgd, learning_rate="constant", eta0=0.001, average=len(X))
        other, passes = time_to_near(tuned, X, y, excess, (2, 3, 5, 10, 20))
        verdict("  tuned SGDClassifier's time / ours", other / seconds, at_least=3, detail=passes)
        defaults = [cpu_time(partial(model.fit, X, y), 3) for model in (ours, peer())]
        left = " and ".join(f"{excess(model):.1g}" for _, model in defaults)
        verdict(
            "  time / LogisticRegression's, both at defaults",
            defaults[0][0] / defaults[1][0],
            at_most=1.5,
            detail=f"gaps {left}",
        )


def losses():
    """The other losses, each beside scikit-learn's estimator for it, on standardised real tables."""
    rows, alpha = 2000, 0.01
    peers = {
        "absolute_error": (1, QuantileRegressor(alpha=alpha / 2)),
        "quantile": (1, QuantileRegressor(quantile=0.9, alpha=alpha)),
        "huber": (2, HuberRegressor(alpha=alpha * rows, max_iter=10_000)),
        "poisson": (2, PoissonRegressor(alpha=alpha, solver="newton-cholesky", tol=1e-10)),
    }
    real = [
        Table("AER", "NMES1988", "visits", rows=rows),
        Table("AER", "CPS1988", "wage", rows=rows),
        Table("Ecdat", "BudgetFood", "wfood", rows=rows),
        Table("Ecdat", "MedExp", "med", rows=rows),
        Table("COUNT", "rwm5yr", "hospvis", ("id",), rows=rows),
    ]
    data = [(scale(X), y) for X, y in (table.load() for table in real)]
    for loss, (norm, peer) in peers.items():
        excess, ratios, passes = [], [], []
        for X, y in data:
            model = DescentRegressor(alpha, norm=norm, loss=loss, quantile=0.9)
            ours, theirs = (cpu_time(partial(one.fit, X, y))[0] for one in (model, peer))
            reached, lowest = (
                mean_loss(loss, y, one.predict(X), quantile=0.9) + alpha * (np.abs(one.coef_) ** norm).sum()
                for one in (model, peer)
            )
            excess.append(reached / lowest - 1)
            ratios.append(round(ours / theirs, 1))
            passes.append(model.n_iter_)
        detail = f"passes {passes}; time over {type(peer).__name__}'s {ratios}"
        print(f"{loss}: at most {max(excess):.1e} above the peer's objective; {detail}")


def searches():
    X, y = drawn(20_000, 50, 0.5, 2)
    numbers = X @ np.linspace(-1, 1, 50) + np.random.default_rng(1).normal(size=len(X))
    grid = {"alpha": np.logspace(-5, 0, 20)}
    for estimator, target, scoring in (
        (DescentClassifier(), y, "neg_log_loss"),
        (DescentClassifier(norm=1), y, "neg_log_loss"),
        (DescentRegressor(), numbers, "r2"),
        (DescentRegressor(norm=1), numbers, "r2"),
    ):
        (fast, ours), (slow, plain) = (
            cpu_time(partial(search(estimator, grid, cv=10, scoring=scoring, refit=False).fit, X, target))
            for search in (foldwise.model_selection.GridSearchCV, model_selection.GridSearchCV)
        )
        gap = np.abs(ours.cv_results_["mean_test_score"] - plain.cv_results_["mean_test_score"]).max()
        if gap > 1e-6:
            raise SystemExit(f"the scores differ by {gap}")
        detail = f"{fast:.2f} s against {slow:.2f} s, scores within {gap:.1g}"
        verdict(f"{estimator}: speed-up of the search", slow / fast, at_least=5, detail=detail)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    parts = {"objective": objectives, "losses": losses, "time": times, "search": searches}
    for part in sys.argv[1:] or parts:
        parts[part]()
