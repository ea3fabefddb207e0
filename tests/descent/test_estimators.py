import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator

from foldwise import DescentClassifier, DescentRegressor, InputError, diagnose
from foldwise.engine.compat import logistic
from tests.descent.reference import lowest_objective, objective

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning"
)
RULES = ["momentum", "plain", "unit", "adam"]


def table(classes=0, rows=300, seed=0):
    """Columns of very different sizes and origins. The last two say nothing."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6))
    y = X[:, :4] @ [2, -1, 1, 0.5] + rng.normal(size=rows)
    if classes:
        y = y.argsort().argsort() * classes // rows
    return X * [1, 300, 0.3, 10, 1, 1] + [0, 5000, 0, -20, 0, 3], y


def estimator(classes, *alpha, **settings):
    return (DescentClassifier if classes else DescentRegressor)(*alpha, **settings)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [0, 2])
def test_scikit_learns_checks(classes):
    results = check_estimator(estimator(classes), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
    assert len(results) > 50


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    ("norm", "power"),
    [*((norm, None) for norm in (1, 1.5, 2, 3, 7, np.inf)), (2, 1), (1, 2), (3, 1), (np.inf, 2)],
)
def test_the_objective_is_an_independent_solvers(classes, norm, power):
    X, y = table(classes)
    model = estimator(classes, 0.02, norm=norm, power=power).fit(X, y)
    assert objective(model, X, y) == pytest.approx(lowest_objective(model, X, y), rel=1e-6)
    assert min(model.history_["objective"]) == pytest.approx(objective(model, X, y), rel=1e-9)


def test_orders_one_and_two_are_the_lasso_and_ridge():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    lasso = Lasso(20, tol=1e-12, max_iter=10**5).fit(X, y)
    ours = DescentRegressor(40, norm=1).fit(X, y)
    assert 0 < np.count_nonzero(ours.coef_) < 10
    np.testing.assert_array_equal(ours.coef_ == 0, lasso.coef_ == 0)
    np.testing.assert_allclose(ours.coef_, lasso.coef_, atol=1e-3)
    np.testing.assert_allclose(DescentRegressor(1).fit(X, y).coef_, Ridge(len(X)).fit(X, y).coef_, atol=1e-3)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_unscaled_real_tables_need_no_tuning(load):
    X, y = load(return_X_y=True)
    ours = DescentClassifier().fit(X, y)
    peer = logistic(2e-4 * len(X), solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert objective(ours, X, y) == pytest.approx(objective(ours, X, y, peer), rel=1e-6)


def test_softmax_does_not_crawl_where_only_the_penalty_pulls():
    assert DescentClassifier(norm=1.5).fit(*load_wine(return_X_y=True)).n_iter_ < 1500


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("batch_size", [None, 64])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_finds_the_minimum_and_its_zeros(classes, batch_size, rule):
    X, y = table(classes)
    best = estimator(classes, 0.1, norm=1).fit(X, y)
    model = estimator(classes, 0.1, norm=1, rule=rule, batch_size=batch_size).fit(X, y)
    assert objective(model, X, y) == pytest.approx(objective(best, X, y), rel=1e-5)
    assert (model.coef_[..., 4:] == 0).tolist() == (best.coef_[..., 4:] == 0).tolist()


def test_the_plain_rule_is_the_textbook_step():
    X, y = table()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    coef = np.zeros(6)
    for _ in range(3):
        coef -= 0.1 * 2 * X.T @ (X @ coef + y.mean() - y) / len(y)
    with pytest.warns(ConvergenceWarning, match="3 steps"):
        model = DescentRegressor(0, rule="plain", learning_rate=0.1, max_iter=3).fit(X, y)
    np.testing.assert_allclose(model.coef_, coef)
    assert model.history_["step"] == [0, 1, 2, 3]


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, np.asfortranarray])
def test_sparse_input_and_weights_equal_dense_repeated_rows(classes, form):
    X, y = table(classes)
    X[::2, [0, 4]] = 0
    X[:, 1] += 1e9
    counts = np.arange(len(X)) % 3
    weighted = estimator(classes, 0.01, tol=1e-13).fit(form(X), y, counts)
    repeated = estimator(classes, 0.01, tol=1e-13).fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2])
def test_odd_columns_change_no_prediction(classes):
    X, y = table(classes)
    odd = np.column_stack([X * [1e-9, 1, 1e9, 1, 1, 1], np.full(len(X), 0.1), X[:, 1]])
    plain, model = estimator(classes, 0, tol=1e-13).fit(X, y), estimator(classes, 0, tol=1e-13).fit(odd, y)
    np.testing.assert_allclose(
        odd @ model.coef_.T + model.intercept_, X @ plain.coef_.T + plain.intercept_, atol=1e-4
    )
    assert not model.coef_[..., 6].any()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("batch_size", [None, 50])
def test_a_constant_target_is_predicted(rule, batch_size):
    X, _ = table()
    model = DescentRegressor(rule=rule, batch_size=batch_size).fit(X, np.full(len(X), 0.3))
    np.testing.assert_allclose(model.predict(X), 0.3)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("batch_size", [None, 64])
@pytest.mark.parametrize("rate", [1e3, 1e300])
def test_too_large_a_rate_warns_and_keeps_finite_weights(classes, batch_size, rate):
    X, y = table(classes)
    with pytest.warns(ConvergenceWarning, match="too large"):
        model = estimator(classes, 0, rule="plain", learning_rate=rate, batch_size=batch_size).fit(X, y)
    assert np.isfinite(model.coef_).all()
    assert model.status_ == diagnose(model.history_).verdict == "diverged"


def test_too_small_a_rate_is_not_convergence():
    with pytest.warns(ConvergenceWarning, match="not converged"):
        DescentRegressor(rule="plain", learning_rate=1e-12, max_iter=20).fit(*table())


def test_early_stopping_keeps_the_best_step_and_beats_the_minimum():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3100, 60))
    y = X[:, 0] + X[:, 1] + rng.normal(size=len(X))
    settings = {"alpha": 0, "validation_fraction": 0.3}
    stopped = DescentRegressor(early_stopping=True, **settings).fit(X[:100], y[:100])
    finished = DescentRegressor(**settings).fit(X[:100], y[:100])
    best = int(np.argmin(stopped.history_["val_loss"]))
    with pytest.warns(ConvergenceWarning):
        at_best = DescentRegressor(max_iter=best, **settings).fit(X[:100], y[:100])
    np.testing.assert_array_equal(stopped.coef_, at_best.coef_)
    assert stopped.score(X[100:], y[100:]) > finished.score(X[100:], y[100:]) + 0.2
    assert diagnose(finished).verdict == "overfit"


def test_validation_rows_are_not_learned_from():
    X, y = np.eye(20), np.arange(20.0)
    model = DescentRegressor(validation_fraction=0.25).fit(X, y)
    held = model.coef_ == 0
    assert held.sum() == 5
    assert model.history_["val_loss"][-1] == pytest.approx(np.mean((model.predict(X) - y)[held] ** 2))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("rule", RULES)
def test_one_pass_over_chunks_comes_near_the_minimum(classes, rule):
    X, y = table(classes, rows=20_000)
    model = estimator(classes, rule=rule)
    for rows in np.array_split(np.arange(len(X)), 10):
        model.partial_fit(X[rows], y[rows], *([range(classes)] if classes else []))
        model = pickle.loads(pickle.dumps(model))
    assert objective(model, X, y) < 1.03 * objective(estimator(classes).fit(X, y), X, y)
    assert model.history_["step"] == list(range(1, 11))


def test_chunks_may_be_single_rows_or_lack_classes():
    X, y = table(2, rows=150)
    model = DescentClassifier()
    for row in range(len(X)):
        model.partial_fit(X[[row]], y[[row]], classes=[0, 1])
    assert log_loss(y, model.predict_proba(X)) < 0.5
    with pytest.raises(InputError, match="'7'"):
        model.partial_fit(X[:1], [7])


def test_partial_fit_carries_on_from_fit():
    X, y = table()
    model = DescentRegressor().fit(X, y)
    before = objective(model, X, y)
    assert objective(model.partial_fit(X, y), X, y) < 1.05 * before


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"norm": 0.5}, "not convex"),
        ({"power": 0}, "not convex"),
        ({"norm": "l1"}, "1 to infinity"),
        ({"norm": np.nan}, "1 to infinity"),
        ({"alpha": -1}, "0 or more"),
        ({"rule": "sgd"}, "'adam'"),
        ({"learning_rate": "fast"}, "above 0"),
        ({"batch_size": 0}, "1 or more"),
        ({"validation_fraction": 1}, "between 0 and 1"),
    ],
)
def test_bad_settings_are_refused_with_the_reason(settings, told):
    with pytest.raises(InputError, match=told):
        DescentRegressor(**settings).fit(*table())


@pytest.mark.parametrize(("column", "target"), [(1e200, 1), (1, 1e200)])
def test_values_too_large_to_square_are_refused(column, target):
    X, y = table()
    with pytest.raises(InputError, match="too large"):
        DescentRegressor().fit(X * column, y * target)


@pytest.mark.parametrize("oddity", ["none", "rare column", "rare difference"])
def test_rows_that_a_sample_would_miss_still_count(oddity):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 3))
    rare = np.arange(len(X)) % 300 == 1
    X[:, 2] = {"none": X[:, 2], "rare column": rare, "rare difference": X[:, 1] + rare}[oddity]
    y = (X[:, 0] + 3 * rare + rng.logistic(size=len(X)) > 0).astype(int)
    ours = DescentClassifier().fit(X, y)
    peer = logistic(2e-4 * len(X), solver="newton-cholesky", tol=1e-10).fit(X, y)
    assert objective(ours, X, y) == pytest.approx(objective(ours, X, y, peer), rel=1e-7)
    assert ours.n_iter_ < 50
