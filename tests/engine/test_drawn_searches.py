"""Whole searches and races against scikit-learn's search, with drawn settings that include the extremes.

Unlike `test_drawn_settings.py`, this leaves the solvers as the user set them up, and varies a setting that is
not on the shortcut's path. Set FOLDWISE_DRAWS to a number to make that many times more draws.
"""

import os
from numbers import Real

import numpy as np
import pytest
from scipy import sparse
from sklearn import model_selection as plain
from sklearn.base import clone, is_classifier
from sklearn.metrics import make_scorer

from foldwise import model_selection as fast
from foldwise.engine.compat import logistic, logistic_setting
from foldwise.engine.shortcuts.base import MOST_DEVIATIONS_MISSED, MOST_PROBABILITY_MISSED
from tests.engine.cases import table
from tests.engine.choices import CHOICES
from tests.engine.extremes import EXTREMES, STEPS, STRENGTHS
from tests.engine.test_drawn_settings import EVERY_SHORTCUT, FLOAT32_TOLERANCE, draw

pytestmark = pytest.mark.filterwarnings("ignore")

DRAWS, RACE_EVERY = 4, 4
FOLDS, ERROR_SCORE = 3, -7.0
# Numbers that count threads or set the log's level, or that a shortcut takes at one value only.
WITHOUT_EXTREMES = {"n_jobs", "nthread", "num_threads", "verbose", "verbosity"}


def missed_probability(y, proba):
    """It moves by no more than the probabilities do."""
    return np.abs(y - proba).mean() if proba.ndim == 1 else 1 - proba[np.arange(len(y)), y].mean()


def scoring_of(shortcut, estimator):
    """The first metric picks the winner. A label or a rank may hang on an iterative solver's last digits."""
    if not is_classifier(estimator):
        others = [] if shortcut.probed else ["r2", "neg_median_absolute_error"]
        return {name: name for name in ["neg_mean_absolute_error", *others]}
    if shortcut.name.startswith(("logistic", "L1", "sparse", "descent")):
        return {"missed": make_scorer(missed_probability, response_method="predict_proba")}
    others = ["neg_log_loss"] if hasattr(estimator, "predict_proba") else []
    return {name: name for name in ["accuracy", *others]}


def drawn_search(shortcut, number):
    """The estimator, the grid, X, y and the fit parameters."""
    extremes, values = EXTREMES[shortcut.name], CHOICES[shortcut.name].values
    drawn, rng = draw(shortcut, number, extremes), np.random.default_rng([number, 1])
    if drawn.estimator.get_params().get("random_state", 0) is None:
        drawn.estimator.set_params(random_state=0)
    takes_any = shortcut.name in ("LightGBM", "XGBoost")
    names = [name for name in values if takes_any or name in drawn.estimator.get_params()]
    varied = str(rng.choice([name for name in names if name not in shortcut.path]))
    pool = [*values[varied], *extremes.get(varied, ())]
    pair = [pool[place] for place in rng.permutation(len(pool))[:2]]
    pair = [value for value in pair if not isinstance(value, np.random.RandomState)] or [0]
    grid = [{name: [value] for name, value in one.items()} | {varied: pair} for one in drawn.candidates]
    X, y, params = drawn.X, drawn.y, {} if drawn.weights is None else {"sample_weight": drawn.weights}
    if shortcut.name.startswith("sparse"):
        words = sparse.random(len(y), 400, 0.03, random_state=number)
        X = sparse.hstack([words, np.eye(3)[y] * (rng.random((len(y), 1)) < 0.5)]).tocsr()
    if is_classifier(drawn.estimator) and number % 2:  # Otherwise the classes are of equal size.
        y = np.where(np.arange(len(y)) % 3, 0, y)
    elif drawn.estimator.get_params().get("objective") == "count:poisson":
        y = np.abs(y)
    return drawn.estimator, grid, X, y, params


def fitted(estimator, X, y, params):
    """None if it fails, as a search does if all its fits do."""
    try:
        return estimator.fit(X, y, **params)
    except Exception:
        return None


def tolerance_of(shortcut, search, candidate, X, y):
    (entry,) = (entry for entry in search.plan_.entries if candidate in entry.candidates)
    if entry.shortcut is None:
        return 1e-9
    if shortcut.probed or entry.shortcut in ("logistic", "L1 logistic"):
        return MOST_PROBABILITY_MISSED if is_classifier(search) else MOST_DEVIATIONS_MISSED * y.std()
    if entry.shortcut == "sparse logistic":  # The solver's own steps, with other rounding.
        changed = search.estimator.get_params() | search.cv_results_["params"][candidate]
        return max(changed["tol"], CHOICES[shortcut.name].tolerance)
    is_rounded = getattr(X, "dtype", None) == np.float32 or shortcut.name == "XGBoost"
    return max(CHOICES[shortcut.name].tolerance, FLOAT32_TOLERANCE if is_rounded else 0)


def assert_same_scores(shortcut, ours, theirs, X, y):
    for candidate, changes in enumerate(theirs.cv_results_["params"]):
        tolerance = tolerance_of(shortcut, ours, candidate, X, y)
        run = ours.cv_results_.get("n_splits_scored", {candidate: FOLDS})[candidate]
        for metric in theirs.scoring:
            found, expected = (
                [search.cv_results_[f"split{split}_test_{metric}"][candidate] for split in range(run)]
                for search in (ours, theirs)
            )
            where = f"{metric} of {changes} in {theirs.estimator}\n{ours.plan_}"
            relative = 0 if shortcut.probed else tolerance
            np.testing.assert_allclose(found, expected, max(relative, 1e-9), tolerance, err_msg=where)


def assert_races_alike(shortcut, race, theirs, X, y, params):
    """The splits that a race ran, failures among them, and its refit."""
    has_refitted = fitted(race, X, y, params) is not None
    own = clone(race.estimator).set_params(**clone(race.best_params_, safe=False))
    assert has_refitted == (fitted(own, X, y, params) is not None)
    if not has_refitted:
        return
    np.testing.assert_array_equal(race.predict(X), own.predict(X))
    assert race.cv_results_["n_splits_scored"][race.best_index_] == FOLDS
    # A tree that is cut back is that of another seed.
    if not any(entry.caveat and entry.caveat.code == "engine.reseeded" for entry in race.plan_.entries):
        assert_same_scores(shortcut, race, theirs, X, y)


def compared(shortcut, estimator, grid, X, y, params, races=False):
    """Whether a shortcut answered for any candidate. Fails if an answer is not scikit-learn's."""
    scoring = scoring_of(shortcut, estimator)
    settings = {"scoring": scoring, "refit": False, "cv": FOLDS, "error_score": ERROR_SCORE}
    theirs = fitted(plain.GridSearchCV(estimator, grid, **settings), X, y, params)
    ours = fitted(fast.GridSearchCV(estimator, grid, **settings), X, y, params)
    assert (ours is None) == (theirs is None), f"Only one of the two searches failed: {estimator} {grid}"
    if theirs is None:
        return False
    assert_same_scores(shortcut, ours, theirs, X, y)
    if races:
        race = fast.RacingGridSearchCV(estimator, grid, **settings | {"refit": next(iter(scoring))})
        assert_races_alike(shortcut, race, theirs, X, y, params)
    return any(entry.shortcut for entry in ours.plan_.entries)


@pytest.mark.parametrize("shortcut", EVERY_SHORTCUT)
def test_every_numeric_setting_has_extremes(shortcut):
    def has_range(values):
        numbers = [value for value in values if isinstance(value, Real) and not isinstance(value, bool)]
        return len(numbers) > 1

    numeric = {name for name, values in CHOICES[shortcut.name].values.items() if has_range(values)}
    assert numeric - WITHOUT_EXTREMES <= EXTREMES[shortcut.name].keys()


@pytest.mark.parametrize("shortcut", EVERY_SHORTCUT)
def test_drawn_searches_match_scikit_learns(shortcut):
    numbers = range(DRAWS * int(os.environ.get("FOLDWISE_DRAWS", "1")))
    answered = [
        compared(shortcut, *drawn_search(shortcut, number), number % RACE_EVERY == 1) for number in numbers
    ]
    assert any(answered), "Every draw was declined or rejected, so nothing was compared."


def named(name):
    (shortcut,) = (one.values[0] for one in EVERY_SHORTCUT if one.id == name)
    return shortcut


@pytest.mark.parametrize("solver", CHOICES["logistic"].values["solver"])
def test_every_solver_from_the_strongest_penalty_to_a_usual_one(solver):
    X, y, _ = table("ordinary", 0, classes=6, rows=90)
    (setting,) = logistic_setting(1.0)
    grid = {setting: [logistic_setting(1 / C)[setting] for C in (*STRENGTHS[:3], 0.1)]}
    estimator = logistic(1.0, solver=solver, max_iter=300, random_state=0)
    assert compared(named("logistic"), estimator, grid, X, (y == 0).astype(int), {})


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("gradient boosting", {}),
        ("histogram boosting", {"loss": "poisson"}),
        ("LightGBM", {}),
        ("XGBoost", {"objective": "count:poisson", "max_delta_step": 0}),
    ],
)
def test_models_that_diverge(name, changes):
    shortcut, (X, y, _) = named(name), table("ordinary", 0, rows=45)
    estimator = clone(CHOICES[name].estimators[1]).set_params(**changes)
    grid = {"learning_rate": STEPS[2:], shortcut.path[0]: [1, 3, 30]}
    assert compared(shortcut, estimator, grid, X, np.exp(y), {}, races=True)
