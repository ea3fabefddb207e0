"""Boosting: fit the most trees once, and read off every smaller count on the way."""

import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble

from foldwise.engine.shortcuts import base
from foldwise.engine.shortcuts.base import Declined, Fitted, Fold, Shortcut
from foldwise.engine.shortcuts.forests import fit_largest
from foldwise.engine.shortcuts.linear import from_scores
from foldwise.engine.steps import Step
from foldwise.models.compat import count_rows

# Above these sizes `HistGradientBoosting` draws random rows: to stop early, and to place its bins.
ROWS_BEFORE_EARLY_STOPPING = 10_000
ROWS_BEFORE_SAMPLED_BINS = 200_000


class HistogramStages(Shortcut):
    name = "histogram boosting"
    kinds = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
    path = ("max_iter",)
    allowed: ClassVar = {
        **base.unchecked(
            "categorical_features class_weight early_stopping interaction_cst l2_regularization "
            "learning_rate loss max_bins max_depth max_features max_leaf_nodes min_samples_leaf "
            "monotonic_cst n_iter_no_change quantile random_state scoring tol validation_fraction verbose "
            "warm_start"
        ),
        "max_iter": base.is_count,
    }

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        settings, rows = models[0].settings, count_rows(fold.X)
        stopping = settings["early_stopping"]
        stops = rows > ROWS_BEFORE_EARLY_STOPPING if stopping == "auto" else stopping
        is_random = stops or settings["max_features"] != 1 or rows > ROWS_BEFORE_SAMPLED_BINS
        if is_random and not base.is_seed(settings["random_state"]):
            raise Declined("engine.needs-seed")
        return _Stages(fit_largest(models, fold), [model.settings["max_iter"] for model in models])


class GradientStages(Shortcut):
    name = "gradient boosting"
    kinds = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
    path = ("n_estimators",)
    allowed: ClassVar = {
        **base.unchecked(
            "alpha ccp_alpha criterion learning_rate loss max_depth max_features max_leaf_nodes "
            "min_impurity_decrease min_samples_leaf min_samples_split min_weight_fraction_leaf "
            "n_iter_no_change subsample tol validation_fraction verbose warm_start"
        ),
        "init": base.one_of(None, "zero"),
        "n_estimators": base.is_count,
        "random_state": base.is_seed,
    }

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        return _Stages(fit_largest(models, fold), [model.settings["n_estimators"] for model in models])


class _Stages(Fitted):
    def __init__(self, estimator: Any, counts: list[int]) -> None:
        super().__init__(len(counts), getattr(estimator, "classes_", None))
        self.estimator, self.counts = estimator, counts

    def respond(self, X: Any, method: str) -> np.ndarray:
        if self.classes is not None and method == "predict":
            scores = self.respond(X, "decision_function")
            # The two estimators put a score of exactly zero on different sides.
            if scores.ndim == 2 and type(self.estimator) is ensemble.GradientBoostingClassifier:
                return self.classes[(scores >= 0).astype(int)]
            return from_scores(scores.reshape(*scores.shape[:2], -1), self.classes, method)
        stages = []
        for count, stage in enumerate(getattr(self.estimator, f"staged_{method}")(X), 1):
            if count in self.counts:
                stages.append(stage.copy())
        # Where it stopped early, larger counts would have stopped there too.
        values = np.stack(stages + [stage] * (self.count - len(stages)))
        return values[:, :, 0] if values.shape[2:] == (1,) else values


class LightGBMStages(Shortcut):
    name = "LightGBM"
    path = ("n_estimators",)
    allowed: ClassVar = {
        **base.unchecked(
            "bagging_fraction bagging_freq bagging_seed cat_l2 cat_smooth categorical_column "
            "categorical_feature class_weight colsample_bynode colsample_bytree data_random_seed "
            "deterministic enable_bundle extra_seed extra_trees feature_fraction feature_fraction_bynode "
            "feature_fraction_seed feature_pre_filter force_col_wise force_row_wise importance_type "
            "is_unbalance lambda_l1 lambda_l2 learning_rate linear_lambda linear_tree max_bin "
            "max_cat_threshold max_cat_to_onehot max_delta_step max_depth metric min_child_samples "
            "min_child_weight min_data_in_bin min_data_in_leaf min_data_per_group min_gain_to_split "
            "min_split_gain min_sum_hessian_in_leaf monotone_constraints n_jobs num_leaves num_threads "
            "path_smooth random_state reg_alpha reg_lambda scale_pos_weight seed subsample subsample_for_bin "
            "subsample_freq verbose verbosity alpha"
        ),
        "boosting_type": base.one_of("gbdt"),
        "n_estimators": base.is_count,
        # Those whose link is the identity, the logistic function or the softmax.
        "objective": base.one_of(
            None,
            "binary",
            "multiclass",
            "regression",
            "regression_l1",
            "l1",
            "l2",
            "mae",
            "huber",
            "quantile",
        ),
    }

    def takes(self, kind: type) -> bool:
        # LightGBM needs OpenMP to import, and whoever has such an estimator has imported it.
        return any(kind is getattr(sys.modules.get("lightgbm"), name, None) for name in _LIGHTGBM_KINDS)

    def fit(self, models: Sequence[Step], fold: Fold) -> Fitted:
        estimator = fit_largest(models, fold)
        is_classifier = hasattr(estimator, "classes_")
        if is_classifier and len(estimator.classes_) < 2:
            raise Declined("engine.one-class")
        if is_classifier != (estimator.objective_ in ("binary", "multiclass")):
            raise Declined("engine.setting", name="objective", value=estimator.objective_)
        return _Booster(estimator, [model.settings["n_estimators"] for model in models])


_LIGHTGBM_KINDS = ("LGBMClassifier", "LGBMRegressor")


class _Booster(Fitted):
    def __init__(self, estimator: Any, counts: list[int]) -> None:
        super().__init__(len(counts), getattr(estimator, "classes_", None))
        self.booster = estimator.booster_
        self.threads = self.booster.params.get("num_threads", 0)
        # It stops adding trees when no split is left.
        self.counts = [min(int(count), self.booster.current_iteration()) for count in counts]

    def respond(self, X: Any, method: str) -> np.ndarray:
        stages: list[np.ndarray] = []
        for start, stop in pairwise([0, *self.counts]):
            if stop == start and stages:
                stages.append(stages[-1])
                continue
            added = self.booster.predict(X, start, stop - start, raw_score=True, num_threads=self.threads)
            stages.append(stages[-1] + added if stages else added)
        scores = np.stack(stages)
        return from_scores(scores.reshape(*scores.shape[:2], -1), self.classes, method)
