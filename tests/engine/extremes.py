"""The ends of each numeric setting's range, by shortcut. Large steps make a model diverge."""

import numpy as np

from tests.engine.choices import each

STRENGTHS = (1e-10, 1e-7, 1e-5, 1e-3, 1e3, 1e9)
SHARES = (1e-3, 1.0)
STEPS = (1e-9, 3.0, 50.0, 1e12)
SEEDS = (0, 2**31 - 1)
SOLVER = {"tol": (0.0, 1e-4, 0.02, 1.0), "max_iter": (1, 10, 100, 1000), "random_state": SEEDS}
TREE = {
    "ccp_alpha": (1e-18, 1e6),
    "max_depth": (1, 10_000),
    "max_features": (1, 1e-3, 1.0),
    "max_leaf_nodes": (2, 10_000),
    "min_impurity_decrease": (1e-18, 1e6),
    "min_samples_leaf": (1000, 1e-6, 0.5),
    "min_samples_split": (1000, 1e-6, 1.0),
    "min_weight_fraction_leaf": (0.5,),
    "monotonic_cst": (np.array([1, 0, -1, 0, 0], dtype=np.int8),),
    "random_state": SEEDS,
}
LOGISTIC = {**SOLVER, **each("C alpha", *STRENGTHS), "intercept_scaling": (1e-6, 1e4)}

EXTREMES = {
    "ridge": {**SOLVER, "alpha": (1e-300, 1e-12, 1e12, 1e300)},
    "least squares": {"tol": (1e-300, 1.0, 10.0)},
    "lasso": {**SOLVER, "alpha": STRENGTHS, "l1_ratio": (0.0, 1e-6, 1 - 1e-9)},
    "logistic": LOGISTIC,
    "L1 logistic": LOGISTIC | {"l1_ratio": (1e-6, 1 - 1e-9)},
    "sparse logistic": LOGISTIC,
    "sparse logistic path": LOGISTIC,
    "descent": {
        "alpha": (0.0, 1e6),
        "learning_rate": STEPS,
        "max_iter": (1,),
        "n_iter_no_change": (1,),
        "norm": (1.01, 8),
        "power": (1, 4),
        "random_state": SEEDS,
    },
    "neighbours": {"leaf_size": (1, 10_000), "n_neighbors": (8, 16, 60, 1000), "p": (0.5, 60, np.inf)},
    "support vectors": {
        "C": (1e-12, 1e-4, 1e3),
        "cache_size": (1e-6,),
        "coef0": (1e-9, 30.0),
        "degree": (0, 6),
        "epsilon": (1e-9, 1e3),
        "gamma": (0.0, 1e-14, 1e-7, 30.0, 300.0, 1e6),
        "random_state": SEEDS,
        "tol": (1e-6, 0.5),
    },
    "tree": TREE,
    "forest": TREE | {"max_samples": (1, 1e-3, 1.0), "n_estimators": (1, 7)},
    "histogram boosting": {
        **each("max_features validation_fraction quantile", 1e-3, 0.9),
        **each("l2_regularization tol", 0.0, 1e12),
        **each("max_depth min_samples_leaf n_iter_no_change", 1, 1000),
        "learning_rate": STEPS,
        "max_bins": (2,),
        "max_iter": (1, 15),
        "max_leaf_nodes": (2, 1000),
        "random_state": SEEDS,
    },
    "gradient boosting": {
        **TREE,
        **each("alpha validation_fraction", 1e-3, 0.9),
        "learning_rate": (0.0, *STEPS),
        "n_estimators": (1, 30),
        "n_iter_no_change": (1, 1000),
        "subsample": SHARES,
        "tol": (0.0, 1e12),
    },
    "LightGBM": {
        **each("bagging_fraction subsample colsample_bynode colsample_bytree", 0.1, 1.0),
        **each("feature_fraction feature_fraction_bynode", *SHARES),
        **each("bagging_freq subsample_freq max_depth", 0, 1000),
        **each("bagging_seed data_random_seed extra_seed feature_fraction_seed random_state seed", *SEEDS),
        **each("cat_l2 cat_smooth lambda_l1 lambda_l2 linear_lambda path_smooth", 0.0, 1e9),
        **each("max_delta_step min_gain_to_split min_split_gain reg_alpha reg_lambda", 0.0, 1e9),
        **each("min_child_samples min_data_in_leaf", 0, 1, 1000),
        **each("min_child_weight min_sum_hessian_in_leaf", 0.0, 1e9),
        **each("max_cat_threshold max_cat_to_onehot min_data_in_bin min_data_per_group", 1, 1000),
        **each("alpha scale_pos_weight", 1e-6, 1e6),
        **each("max_bin num_leaves", 2, 2000),
        "learning_rate": STEPS,
        "n_estimators": (1, 40),
        "subsample_for_bin": (1, 10**6),
    },
    "XGBoost": {
        **each("alpha gamma lambda max_delta_step min_child_weight min_split_loss", 0, 1e9),
        **each("reg_alpha reg_lambda scale_pos_weight", 0, 1e9),
        **each("colsample_bylevel colsample_bynode colsample_bytree subsample", *SHARES),
        **each("eta learning_rate", 0.0, *STEPS),
        **each("max_cat_threshold max_cat_to_onehot num_parallel_tree", 1, 5),
        **each("max_depth max_leaves", 0, 1, 20),
        **each("random_state seed", *SEEDS),
        "base_score": (1e-6, 1 - 1e-6),
        "max_bin": (2, 2000),
        "missing": (1.0, np.inf),
        "n_estimators": (1, 12),
        "objective": ("count:poisson", "reg:squaredlogerror"),
    },
}
