"""Every shortcut against plain fits, on small tables of every type, with settings drawn from all it allows.

Set FOLDWISE_DRAWS to a number to make that many times more draws.
"""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier

from foldwise.engine.shortcuts import SHORTCUTS
from foldwise.engine.shortcuts.base import Declined, Fold
from foldwise.engine.shortcuts.linear.fitted import Linear
from foldwise.engine.shortcuts.logistic.common import Solutions
from foldwise.engine.shortcuts.logistic.dense import LBFGS_STEPS, WIDE_PATH
from foldwise.engine.steps import Chains
from tests.engine.choices import CHOICES
from tests.engine.extremes import EXTREMES

pytestmark = pytest.mark.filterwarnings("ignore")

EVERY_SHORTCUT = [
    pytest.param(shortcut, id=shortcut.name) for shortcut in (*SHORTCUTS, LBFGS_STEPS, WIDE_PATH)
]
FORMS = ("float", "object", "integer", "boolean", "float32", "frame", "sparse", "gaps", "rare-flags")
CHANCE_OF_A_SETTING, CHANCE_OF_AN_EXTREME = 0.3, 0.4
TEST_ROWS = 15
FLOAT32_TOLERANCE = 1e-4


def table_in(form, rng, rows):
    """Five columns, of which the last holds small whole numbers, and what a target can follow."""
    X = rng.normal(size=(rows, 5))
    X[:, 4] = rng.integers(0, 4, rows)
    signal = X[:, :3] @ [1.0, -2.0, 0.5]
    if form == "object":  # Unix times, which float32 cannot tell apart, beside a one-hot column.
        X = X.astype(object)
        X[:, 1] = [1_700_000_000 + int(30 * value) for value in X[:, 1]]
        X[:, 3] = [value > 0 for value in X[:, 3]]
    elif form == "integer":
        X = np.clip(X + 2, 0, 5).astype(rng.choice([np.uint8, np.int32, np.int64]))
    elif form == "boolean":
        X = X > 0.2
    elif form == "float32":
        X = X.astype(np.float32)
    elif form == "frame":
        X = pd.DataFrame(X, columns=list("abcde")).astype({"e": int})
    elif form == "sparse":
        X = sparse.csr_matrix(X * (np.abs(X) > 0.5))
    elif form == "gaps":
        X[rng.random(X.shape) < 0.1] = np.nan
    elif form == "rare-flags":
        X[:, 2:] = np.arange(rows)[:, None] % [7, 19, 1000] == 3
    return X, signal


@dataclass
class Draw:
    estimator: object
    candidates: list
    form: str
    X: object
    y: np.ndarray
    X_test: object
    weights: np.ndarray | None

    def plain(self, changes, in_float64=False):
        X = self.X.astype(np.float64) if in_float64 else self.X.copy()
        params = {} if self.weights is None else {"sample_weight": self.weights.copy()}
        return clone(self.estimator).set_params(**clone(changes, safe=False)).fit(X, self.y, **params)


def draw(shortcut, number, extremes=None):
    """With `extremes`, a setting that has some may take one of them."""
    choices, rng = CHOICES[shortcut.name], np.random.default_rng(number)
    estimator = clone(choices.estimators[rng.integers(len(choices.estimators))])
    # LightGBM and XGBoost take settings beyond those that they list.
    takes_any = not type(estimator).__module__.startswith(("sklearn", "foldwise"))
    names = [name for name in choices.values if takes_any or name in estimator.get_params()]

    def pick(name):
        is_extreme = extremes and name in extremes and rng.random() < CHANCE_OF_AN_EXTREME
        values = extremes[name] if is_extreme else choices.values[name]
        return values[rng.integers(len(values))]

    fixed = [name for name in names if name not in shortcut.path and rng.random() < CHANCE_OF_A_SETTING]
    estimator.set_params(**{name: pick(name) for name in fixed})
    # Where `LogisticRegression` has `alpha`, it takes no `C` beside it.
    path = [name for name in names if name in shortcut.path and not (name == "C" and "alpha" in names)]
    candidates = [{name: pick(name) for name in path} for _ in range(3)]
    form, rows = FORMS[number % len(FORMS)], int(rng.choice([24, 40, 90]))
    X, signal = table_in(form, rng, rows + TEST_ROWS)
    y = signal[:rows] + rng.normal(size=rows)
    if is_classifier(estimator):
        y = y.argsort().argsort() * rng.choice([2, 2, 3]) // rows
    weights = rng.uniform(0.5, 2, rows) if shortcut.takes_weights and rng.random() < 0.3 else None
    return Draw(estimator, candidates, form, X[:rows], y, X[rows:], weights)


def compared(shortcut, drawn):
    """How many of the draw's models the shortcut answered for. Fails if an answer is not the plain one."""
    steps = [Chains().of(drawn.estimator, changes)[0] for changes in drawn.candidates]
    steps = [step for step in steps if shortcut.suits(step.settings) and not shortcut.refusal(step)]
    if not steps:
        return 0
    by_position = {shortcut.position(step.settings): step for step in steps}
    models = [by_position[position] for position in sorted(by_position)]
    methods = [m for m in ("predict", "predict_proba", "decision_function") if hasattr(drawn.estimator, m)]
    if shortcut.iterative and "predict_proba" in methods and shortcut.name != "support vectors":
        methods.remove("predict")  # A label may hang on the solver's last digits.
    try:
        fitted = shortcut.fit(models, Fold(drawn.X, drawn.y, drawn.weights, (drawn.X_test,), True))
        answers = {method: fitted.respond(drawn.X_test, method) for method in methods}
    except Declined:
        return 0
    except Exception:  # Right only where the estimator too rejects the table or the settings.
        with pytest.raises(Exception):  # noqa: B017, PT011
            [drawn.plain(model.changes).predict(drawn.X_test) for model in models]
        return 0
    choices = CHOICES[shortcut.name]
    is_rounded = drawn.form == "float32" and isinstance(fitted, Linear | Solutions)
    tolerance = FLOAT32_TOLERANCE if is_rounded else choices.tolerance
    for point, model in enumerate(models):
        if point not in fitted.declined:
            plain = drawn.plain(model.changes | choices.converged, is_rounded and bool(choices.converged))
            if choices.converged and np.max(plain.n_iter_) >= plain.max_iter:
                continue  # saga can swing for ever under large weights; in a search, the probe sees that.
            for method, values in answers.items():
                expected = getattr(plain, method)(drawn.X_test)
                where = f"{method} of {plain} on a table of kind {drawn.form}"
                np.testing.assert_allclose(values[point], expected, tolerance, tolerance, err_msg=where)
    return len(models) - len(fitted.declined)


@pytest.mark.parametrize("shortcut", EVERY_SHORTCUT)
def test_every_allowed_setting_has_values_to_draw(shortcut):
    assert CHOICES[shortcut.name].values.keys() == shortcut.allowed.keys()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shortcut", EVERY_SHORTCUT)
def test_drawn_settings_match_plain_fits(shortcut, form):
    draws = CHOICES[shortcut.name].draws * int(os.environ.get("FOLDWISE_DRAWS", "1"))
    numbers = range(FORMS.index(form), draws, len(FORMS))
    answered = sum(compared(shortcut, draw(shortcut, number)) for number in numbers)
    assert answered or form != "float", "Every draw was declined or rejected, so nothing was compared."


# At its extremes an iterative solver finds no optimum to compare with. `test_drawn_searches.py` tries those.
@pytest.mark.parametrize("shortcut", [one for one in EVERY_SHORTCUT if not one.values[0].probed])
def test_drawn_extremes_match_plain_fits(shortcut):
    draws = CHOICES[shortcut.name].draws * int(os.environ.get("FOLDWISE_DRAWS", "1"))
    assert sum(compared(shortcut, draw(shortcut, number, EXTREMES[shortcut.name])) for number in range(draws))
