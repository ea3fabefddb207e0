"""Test loss of the default `select` against AutoGluon's, and on other tables against a default LightGBM.

python -m benchmarks.quality [--others] [TABLE ...]
"""

import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.metrics import log_loss, root_mean_squared_error

import foldwise
from benchmarks.measure import cpu_time, verdict
from benchmarks.public_tables import OTHERS, WITH_PEER


def loss_on(test, task, model, X):
    if task.metric == "rmse":
        return root_mean_squared_error(test[task.target], model.predict(X))
    return log_loss(test[task.target], model.predict_proba(X), labels=model.classes_)


def default_lightgbm(task, train, test):
    X = pd.get_dummies(pd.concat([train, test]).drop(columns=task.target)).to_numpy(dtype=float)
    model = (LGBMRegressor if task.metric == "rmse" else LGBMClassifier)(verbose=-1, n_jobs=1)
    return loss_on(test, task, model.fit(X[: len(train)], train[task.target]), X[len(train) :])


def measure(task):
    train, test = task.split()
    seconds, result = cpu_time(lambda: foldwise.select(train, task.target, metric=task.metric, jobs=1))
    loss = loss_on(test, task, result.model, test)
    ratio = loss / (task.autogluon or default_lightgbm(task, train, test))
    chosen = result.to_dict()["chosen"]
    members = list(chosen["params"]) if chosen["name"] == "blend" else [chosen["name"]]
    print(f"{task.name:14} {loss:<10.5g} ratio {ratio:.3f}  {seconds:4.1f} s  {' + '.join(members)}")
    return ratio


def main(arguments):
    named = [task for task in WITH_PEER + OTHERS if task.name in arguments]
    ratios = [measure(task) for task in named or (OTHERS if "--others" in arguments else WITH_PEER)]
    if arguments:
        print(f"median ratio {np.median(ratios):.3f}, worst {max(ratios):.3f}")
    else:
        verdict("median ratio to AutoGluon", np.median(ratios), at_most=0.99)
        verdict("worst ratio to AutoGluon", max(ratios), at_most=1.05)


if __name__ == "__main__":
    main(sys.argv[1:])
