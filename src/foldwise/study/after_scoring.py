"""The checks that need the held-out predictions."""

import numpy as np
import pandas as pd

from foldwise.checks.check import Check, skipped
from foldwise.checks.target.heavy_tail import check_heavy_tail
from foldwise.checks.target.naive_forecast import Past, check_naive_forecast
from foldwise.messages import say
from foldwise.metrics import Predictions
from foldwise.search.dataset import Dataset
from foldwise.search.records import OutOfFold


def check_predictions(data: Dataset, out_of_fold: OutOfFold) -> tuple[Check, Check]:
    """`out_of_fold.rows` are positions in the dataset."""
    once = out_of_fold.repeats == 0
    rows, predicted = out_of_fold.rows[once], out_of_fold.predicted[once]
    numbers = data.rows.numbers[rows]
    heavy_tail = check_heavy_tail(data.target, data.y[rows], predicted, data.weights_of(rows), numbers)
    return heavy_tail, _check_forecast(data, rows, predicted)


def _check_forecast(data: Dataset, rows: np.ndarray, predicted: np.ndarray) -> Check:
    if data.times is None:
        return skipped("naive-forecast", say("checks.not-in-time"))
    target, order = data.target, np.argsort(data.times[rows], kind="stable")
    rows, predicted = rows[order], predicted[order]
    columns = data.features.drop(columns=data.roles.time, errors="ignore")
    if (groups := data.rows.group_column) is not None:
        columns = pd.concat([groups.astype("category"), columns], axis=1)
    model = Predictions(
        truth=data.y[rows],
        predicted=predicted,
        proba=None,
        n_classes=target.n_classes,
        positive=target.positive,
        ordered=True,
        weights=data.weights_of(rows),
    )
    return check_naive_forecast(Past(columns, data.y, data.times, target.n_classes), target, rows, model)
