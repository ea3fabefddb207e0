import numpy as np
import pytest
import sklearn
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, fbeta_score, log_loss, make_scorer
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier

from foldwise.engine.compat import logistic, logistic_setting
from tests.model_selection.same import classification, regression, same_search, shortcuts_of

pytestmark = pytest.mark.filterwarnings("ignore")

REGRESSION = [
    "explained_variance",
    "neg_max_error",
    "neg_mean_absolute_error",
    "neg_mean_absolute_percentage_error",
    "neg_mean_squared_error",
    "neg_mean_squared_log_error",
    "neg_median_absolute_error",
    "neg_root_mean_squared_error",
    "r2",
]
CLASSES = ["accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_micro", "f1_weighted", "precision"]
CLASSES += ["recall_macro", "neg_log_loss", "roc_auc", "average_precision"]
WEIGHTS = {"sample_weight": np.random.default_rng(0).uniform(0, 2, 60).round()}


@pytest.mark.parametrize("fit", [None, WEIGHTS])
@pytest.mark.parametrize("targets", [1, 2])
def test_regression_scorers(fit, targets):
    X, y = regression()
    y = y if targets == 1 else np.column_stack([y, np.ones(60)])
    search = same_search(Ridge(), {"alpha": [1, 30]}, X, y, fit, scoring=REGRESSION, refit=False)
    assert shortcuts_of(search) == {"ridge"}


@pytest.mark.parametrize(
    ("model", "labels", "fit"),
    [
        (ExtraTreesClassifier(random_state=0), [0, 1], WEIGHTS),
        (ExtraTreesClassifier(random_state=0), ["b", "c", "a"], None),
        (GradientBoostingClassifier(random_state=0), [-1, 1], None),
        (LGBMClassifier(verbose=-1, n_jobs=1, min_child_samples=5), [False, True], None),
    ],
)
def test_classification_scorers(model, labels, fit):
    X, y = classification(classes=len(labels))
    y = np.array(labels)[y]
    scoring = CLASSES
    if isinstance(labels[0], str) and sklearn.__version__.startswith("1.8."):
        # There it refuses such labels, except when another scorer has left probabilities in its cache.
        scoring = [name for name in CLASSES if name != "average_precision"]
    search = same_search(model, {"n_estimators": [1, 3]}, X, y, fit, scoring=scoring, refit=False, cv=2)
    assert None not in shortcuts_of(search)


def test_own_metrics_a_named_positive_class_and_a_class_missing_from_a_fold():
    X, y = classification()
    y = np.array(["yes", "no"], dtype=object)[y]
    scoring = {
        "f1": make_scorer(f1_score, pos_label="no"),
        "f2": make_scorer(fbeta_score, beta=2, pos_label="yes"),
        "own": make_scorer(lambda y, p: p[y == "yes"].mean(), response_method="predict_proba"),
    }
    grid = {"n_neighbors": [1, 4, 9]}
    assert shortcuts_of(same_search(KNeighborsClassifier(), grid, X, y, scoring=scoring, refit="f1")) == {
        "neighbours"
    }
    y[0] = "odd"
    same_search(KNeighborsClassifier(), grid, X, y, scoring=["f1_macro", "neg_log_loss"], refit=False)


def test_one_row_folds():
    X, y = regression(12)
    same_search(Ridge(), {"alpha": [1, 30]}, X, y, cv=LeaveOneOut(), scoring=REGRESSION, refit=False)
    X, y = classification(12)
    loss = make_scorer(log_loss, response_method="predict_proba", labels=[0, 1], greater_is_better=False)
    scoring = {"accuracy": "accuracy", "f1": "f1", "loss": loss, "undefined": "neg_log_loss"}
    grid = [{name: [value] for name, value in logistic_setting(alpha).items()} for alpha in (0.5, 5.0)]
    model = logistic(1.0, solver="newton-cholesky", tol=1e-10)
    search = same_search(model, grid, X, y, None, 1e-7, cv=LeaveOneOut(), scoring=scoring, refit=False)
    assert search.plan_.across_folds


@pytest.mark.filterwarnings("ignore")
def test_a_mean_of_minus_infinity_ranks_above_a_failure():
    X, y = regression()
    scorer = make_scorer(lambda truth, predicted: -np.inf)
    assert same_search(Ridge(), {"alpha": [-1, 1]}, X, y, scoring=scorer).best_index_ == 1
