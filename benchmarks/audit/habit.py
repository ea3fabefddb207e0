"""The interval that people usually quote from scikit-learn, for comparison."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline

from benchmarks.audit.populations import TWO
from benchmarks.audit.sample import ROLES

FOLDS = 5
SCORERS = {
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "r2": "r2",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "f1": "f1",
}


def encoded(sample):
    """The study's rows and the new ones as standardised numbers, with a blank at the mean."""
    both = pd.concat([sample.seen, sample.new]).drop(columns=ROLES, errors="ignore")
    both, count = pd.get_dummies(both).astype(float), len(sample.seen)
    both = (both - both[:count].mean()) / both[:count].std().replace(0, 1)
    return np.split(both.fillna(0).to_numpy(), [count])


def habit_holds(trial):
    """Whether a small grid search's `best_score_` ± 2 standard errors of its folds holds its true score."""
    seen, new, scoring = trial.sample.seen, trial.sample.new, SCORERS[trial.metric]
    (x, new_x), y, new_y = encoded(trial.sample), seen.y.to_numpy(), new.y.to_numpy()
    if trial.is_number:
        models = [*map(Ridge, (0.1, 10, 100)), *map(KNeighborsRegressor, (3, 15))]
    else:
        models = [*(LogisticRegression(C=c) for c in (0.01, 0.1, 10)), *map(KNeighborsClassifier, (3, 15))]
        y, new_y = trial.classes.get_indexer(y), trial.truth.y
    if trial.setting.task == TWO:
        y, new_y = y == trial.truth.positive, new_y == trial.truth.positive
    elif scoring == "f1":
        scoring = "f1_macro"
    folds = GroupKFold(FOLDS) if "group" in seen else TimeSeriesSplit(FOLDS) if "time" in seen else FOLDS
    search = GridSearchCV(Pipeline([("model", models[0])]), {"model": models}, scoring=scoring, cv=folds)
    search.fit(x, y, groups=seen.get("group"))
    error = search.cv_results_["std_test_score"][search.best_index_] / np.sqrt(FOLDS - 1)
    return abs(get_scorer(scoring)(search, new_x, new_y) - search.best_score_) <= 2 * error
