"""The checks that need the held-out predictions."""

import numpy as np

from foldwise.checks.check import Check, skipped
from foldwise.checks.target.heavy_tail import check_heavy_tail
from foldwise.checks.target.naive_forecast import Past, check_naive_forecast
from foldwise.messages import say
from foldwise.search.dataset import Dataset
from foldwise.search.records import OutOfFold
from foldwise.splits import Split


def check_predictions(data: Dataset, out_of_fold: OutOfFold) -> tuple[Check, Check]:
    """`out_of_fold.rows` are positions in the dataset."""
    heavy_tail = _check_tail(data, out_of_fold)
    # More rows are no cure for a slip, which has its own warning.
    if heavy_tail.status == "warn" and _check_tail(data, out_of_fold.without(data.wild)).status == "pass":
        heavy_tail = skipped(heavy_tail.code, say("checks.only-wild"))
    return heavy_tail, _check_forecast(data, out_of_fold.without(data.wild))


def _check_tail(data: Dataset, out_of_fold: OutOfFold) -> Check:
    once = out_of_fold.repeats == 0
    rows, predicted = out_of_fold.rows[once], out_of_fold.predicted[once]
    return check_heavy_tail(
        data.target, data.y[rows], predicted, data.weights_of(rows), data.rows.numbers[rows]
    )


def _check_forecast(data: Dataset, out_of_fold: OutOfFold) -> Check:
    if data.times is None:
        return skipped("naive-forecast", say("checks.not-in-time"))
    target, times = data.target, data.times
    rows = out_of_fold.rows[np.argsort(times[out_of_fold.rows], kind="stable")]
    splits = []
    for fold in np.unique(out_of_fold.folds):
        held_out = out_of_fold.rows[out_of_fold.folds == fold]
        is_new_group = np.isin(data.groups_or_rows, data.groups_or_rows[held_out])
        splits.append(Split(np.flatnonzero((times < times[held_out].min()) & ~is_new_group), held_out))
    columns = data.features.drop(columns=data.roles.time, errors="ignore")
    model = out_of_fold.as_predictions(target.n_classes, target.positive)
    return check_naive_forecast(Past(columns, data.y, times, target.n_classes, splits), target, rows, model)
