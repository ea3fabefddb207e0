"""Seeds given as one shared `RandomState`, or by `np.random.seed`, against scikit-learn.

Each call must give scikit-learn's numbers, and leave the generator where scikit-learn leaves it.
"""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn import model_selection as plain
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Lasso, Ridge, SGDClassifier
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBRegressor

from foldwise import model_selection as fast
from foldwise.engine import Plan
from foldwise.engine.compat import logistic, logistic_setting
from foldwise.engine.shortcuts import SHORTCUTS
from tests.engine.cases import CASES
from tests.model_selection.same import classification, reasons_of, regression, shortcuts_of

pytestmark = pytest.mark.filterwarnings("ignore")

X, y = classification(rows=60, columns=12)
(STRENGTH,) = logistic_setting(1.0)


def after(step, model):
    return Pipeline([("step", step), ("model", model)])


def sketch(seed):
    return PCA(3, svd_solver="randomized", n_oversamples=1, iterated_power=0, random_state=seed)


# From the seed: an estimator, a setting, and its values.
MODELS = {
    "ridge": lambda seed: (Ridge(random_state=seed), "alpha", [0.1, 3.0, 30.0]),
    "lasso": lambda seed: (Lasso(0.01, tol=1e-12, random_state=seed), "alpha", [0.01, 0.03, 0.1]),
    "SVC": lambda seed: (SVC(random_state=seed), "C", [0.3, 1.0, 3.0]),
    "forest": lambda seed: (RandomForestClassifier(2, random_state=seed), "n_estimators", [1, 2, 3]),
    "XGBoost": lambda seed: (
        XGBRegressor(n_estimators=2, subsample=0.5, n_jobs=1, random_state=seed),
        "n_estimators",
        [1, 2],
    ),
    "random step": lambda seed: (after(sketch(seed), Ridge()), "model__alpha", [0.1, 3.0, 30.0]),
    "random model": lambda seed: (
        after(StandardScaler(), SGDClassifier(max_iter=2, random_state=seed)),
        "model__alpha",
        [0.01, 0.1, 1.0],
    ),
}


def shuffled(seed):
    return plain.ShuffleSplit(3, test_size=0.3, random_state=seed)


def folds(seed):
    return plain.KFold(3, shuffle=True, random_state=seed)


def searched(search):
    search.fit(X, y)
    return search.cv_results_["mean_test_score"], search.predict(X)


def sampled(module, seed, model, name, values, cv):
    return module.RandomizedSearchCV(model, {name: values}, n_iter=2, cv=cv, random_state=seed)


def nested(module, seed, model, name, values):
    search = sampled(module, seed, model, name, values, folds(seed))
    search.set_params(scoring="neg_mean_absolute_error")
    if module is fast:
        return [fast.nested_score(search, X, y, cv=shuffled(seed)).value]
    return [plain.cross_val_score(search, X, y, cv=shuffled(seed)).mean()]


CALLS = {
    "random search": lambda module, seed, *model: searched(sampled(module, seed, *model, shuffled(seed))),
    "halving": lambda module, seed, model, name, values: searched(
        module.HalvingRandomSearchCV(
            model, {name: values}, n_candidates=3, factor=2, min_resources=30, cv=3, random_state=seed
        )
    ),
    "cross_val_score": lambda module, seed, model, *_: [
        module.cross_val_score(model, X, y, cv=splitter(seed)) for splitter in (folds, shuffled)
    ],
    "cross_val_predict": lambda module, seed, model, *_: [
        module.cross_val_predict(model, X, y, cv=folds(seed))
    ],
    "validation_curve": lambda module, seed, model, name, values: [
        module.validation_curve(model, X, y, param_name=name, param_range=values[:2], cv=splitter(seed))
        for splitter in (folds, shuffled)
    ],
    "learning_curve": lambda module, seed, model, *_: module.learning_curve(
        model, X, y, train_sizes=[0.7, 1.0], cv=shuffled(seed), shuffle=True, random_state=seed
    ),
    "permutation test": lambda module, seed, model, *_: module.permutation_test_score(
        model, X, y, cv=2, n_permutations=2, random_state=seed
    ),
    "nested_score": nested,
}


def assert_same_draws(call, is_global):
    """`call(module, seed)` gives some arrays."""
    answers = []
    for module in (fast, plain):
        np.random.seed(0)
        seed = None if is_global else np.random.RandomState(1)
        answers.append([*call(module, seed), (seed or np.random).rand(), np.random.rand()])
    for found, expected in zip(*answers, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("is_global", [False, True], ids=["shared", "global"])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("call", CALLS)
def test_draws_come_in_scikit_learns_order(call, model, is_global):
    assert_same_draws(lambda module, seed: CALLS[call](module, seed, *MODELS[model](seed)), is_global)


def unseeded(estimator):
    estimator = clone(estimator)
    return estimator.set_params(random_state=None) if "random_state" in estimator.get_params() else estimator


@pytest.mark.parametrize(
    "estimator",
    [
        *(unseeded(case.estimator) for shortcut in SHORTCUTS for case in CASES[shortcut.name]),
        *(logistic(1.0, solver=solver) for solver in ("liblinear", "newton-cg", "newton-cholesky", "sag")),
        logistic(1.0, solver="liblinear", l1_ratio=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_shortcut_knows_the_seeds_that_its_estimator_takes(estimator):
    (group,) = Plan.of(estimator, [{}], 1).groups
    target = np.column_stack([y, 1 - y]) if type(estimator) is Lasso else y
    if (count := group.idle_seeds(target)) is not None:
        np.random.seed(0)
        estimator.fit(X, target)
        expected = np.random.RandomState(0).randint(2**31 - 1, size=count + 1)[-1]
        assert np.random.randint(2**31 - 1) == expected


@pytest.mark.parametrize(
    "models",
    [
        [Lasso(0.01, tol=1e-12), Lasso(0.1, tol=1e-12), SGDClassifier(max_iter=2), GaussianNB()],
        [SVC(C=2), DecisionTreeClassifier(max_features=1), SVC()],
        [logistic(1e-3, solver="saga", max_iter=3), Ridge()],
    ],
)
def test_fits_that_draw_get_their_turn_among_those_that_are_shared(models):
    def call(module, seed):
        return searched(module.GridSearchCV(after(StandardScaler(), Ridge()), {"model": models}, cv=3))

    assert_same_draws(call, is_global=True)


def test_a_metric_that_draws_gets_its_turn():
    scorer = make_scorer(lambda truth, predicted: np.random.choice(truth - predicted, 5).mean())

    def call(module, seed):
        return searched(module.GridSearchCV(Ridge(), {"alpha": [0.1, 3.0]}, scoring=scorer))

    assert_same_draws(call, is_global=True)


@pytest.mark.parametrize("name", ["model", "model__random_state"])
def test_a_generator_among_the_candidates(name):
    def call(module, seed):
        model = XGBRegressor(n_estimators=2, subsample=0.5, n_jobs=1)
        value = clone(model).set_params(random_state=seed) if name == "model" else seed
        grid = {name: [value], "model__n_estimators": [1, 2]}
        return searched(module.GridSearchCV(after(StandardScaler(), model), grid, cv=2))

    assert_same_draws(call, is_global=False)


def test_a_race_draws_the_candidates_and_folds_of_the_full_search():
    found = []
    for kind in (fast.RacingRandomSearchCV, plain.RandomizedSearchCV):
        seed = np.random.RandomState(0)
        model = RandomForestClassifier(3, random_state=seed)
        search = kind(model, {"max_features": stats.uniform()}, n_iter=3, cv=folds(seed), random_state=seed)
        results = search.fit(X, y).cv_results_
        found.append((results["params"], results["split0_test_score"].tolist()))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("estimator", "grid", "shortcut"),
    [
        (after(PCA(3), Ridge()), {"model__alpha": [1, 2]}, "ridge"),
        (Lasso(), {"alpha": [0.01, 0.1]}, "lasso"),
        (logistic(1.0, solver="liblinear"), {STRENGTH: [0.5, 1.0]}, "logistic"),
        (SVC(), {"C": [1, 2]}, "support vectors"),
        (LGBMClassifier(verbose=-1, n_jobs=1), {"n_estimators": [1, 2]}, "LightGBM"),
        (RandomForestClassifier(random_state=0), {"n_estimators": [1, 2]}, "forest"),
        (RandomForestClassifier(), {"n_estimators": [1, 2]}, None),
        (after(sketch(None), Ridge()), {"model__alpha": [1, 2]}, None),
    ],
)
def test_a_global_seed_costs_only_the_shortcuts_whose_answer_it_decides(estimator, grid, shortcut):
    np.random.seed(0)
    search = fast.GridSearchCV(estimator, grid, cv=3).fit(X, y)
    assert (shortcuts_of(search), reasons_of(search)) == ({shortcut}, set() if shortcut else {"global-seed"})


def test_reading_the_out_of_fold_predictions_draws_nothing():
    np.random.seed(0)
    search = fast.GridSearchCV(RandomForestClassifier(2), {"max_depth": [1, 2]}, cv=2).fit(X, y)
    following = np.random.RandomState()
    following.set_state(np.random.get_state())
    assert len(search.oof_predictions_) == len(y)
    assert np.random.rand() == following.rand()


def test_a_permutation_test_of_ridge_takes_its_permutations_from_the_global_generator():
    def call(module, seed):
        return module.permutation_test_score(Ridge(), *regression(), n_permutations=5, random_state=seed)

    assert_same_draws(call, is_global=True)
