"""float32 and integer input: scikit-learn's answer to that type's own rounding, or a refusal."""

import numpy as np
import pytest
from sklearn import model_selection as plain
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise import model_selection as fast
from foldwise.engine.compat import logistic
from tests.model_selection.same import FOLDS, reasons_of, regression, same_search, shortcuts_of

X, y = regression()
X = X.astype(np.float32)
SQUARED_ERROR = {"scoring": "neg_mean_squared_error"}


@pytest.mark.parametrize("cv", [FOLDS, plain.LeaveOneOut()], ids=["folds", "each-row"])
@pytest.mark.parametrize(
    "model",
    [Ridge(), LinearRegression(), Lasso(0.1, tol=1e-6), logistic(1.0, solver="newton-cholesky", tol=1e-6)],
)
def test_linear_models_answer_in_float32(model, cv):
    pipeline = make_pipeline(StandardScaler(), model)
    target, method = (y > 0, "predict_proba") if hasattr(model, "predict_proba") else (y, "predict")
    found = fast.cross_val_predict(pipeline, X, target, cv=cv, method=method)
    expected = plain.cross_val_predict(pipeline, X, target, cv=cv, method=method)
    np.testing.assert_allclose(found, expected, atol=1e-4, strict=True)
    scoring = "accuracy" if method == "predict_proba" else "neg_mean_squared_error"
    assert fast.GridSearchCV(pipeline, {}, cv=cv, scoring=scoring).fit(X, target).plan_.across_folds


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cv", [FOLDS, plain.LeaveOneOut()], ids=["folds", "each-row"])
def test_columns_that_float32_cannot_tell_apart_are_left_to_scikit_learn(cv):
    close = np.column_stack([X, X[:, 0] + 1e-3 * np.sin(np.arange(60), dtype=np.float32)])
    search = same_search(Ridge(), {"alpha": [1e-6, 1e-5]}, close, y, cv=cv, **SQUARED_ERROR)
    assert (shortcuts_of(search), reasons_of(search)) == ({None}, {"float32"})


@pytest.mark.parametrize("scale", [1, 1 / 255], ids=["whole", "shares"])
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (KNeighborsClassifier(), "accuracy"),
        (KNeighborsClassifier(), "neg_log_loss"),
        (KNeighborsRegressor(), "r2"),
    ],
)
def test_pixels_with_tied_distances(estimator, scoring, dtype, scale):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 3, (150, 20)).astype(dtype) * scale
    labels = rng.integers(0, 3, 150)
    grid = {"n_neighbors": [1, 2, 5, 12], "weights": ["uniform", "distance"]}
    search = same_search(estimator, grid, pixels, labels, scoring=scoring)
    assert (shortcuts_of(search), reasons_of(search)) == ({"neighbours"}, set())
