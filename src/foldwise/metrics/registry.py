"""Finds a metric by its name."""

from collections.abc import Sequence
from typing import Any

from foldwise.messages import InputError, nearest
from foldwise.metrics.labels import Accuracy, BalancedAccuracy, FMeasure, HitRatio
from foldwise.metrics.losses import (
    AbsoluteError,
    LogLoss,
    OwnLoss,
    RootSquaredError,
    RowLoss,
    RSquared,
    SquaredError,
)
from foldwise.metrics.metric import CLASSIFICATION_NAMES, F_MEASURE, REGRESSION_NAMES, Metric
from foldwise.metrics.ranking import AveragePrecision, RocAuc

_NAMED = {
    metric.name: metric
    for metric in (
        RootSquaredError(),
        SquaredError(),
        AbsoluteError(),
        RSquared(),
        Accuracy(),
        BalancedAccuracy(),
        HitRatio("precision", 0.0),
        HitRatio("recall", 1.0),
        FMeasure("f1", 1.0),
        RocAuc(),
        AveragePrecision(),
        LogLoss(),
    )
}


def usual_metrics(n_classes: int) -> tuple[Metric, ...]:
    return tuple(_NAMED[name] for name in (CLASSIFICATION_NAMES if n_classes else REGRESSION_NAMES))


def get_metric(wanted: str | RowLoss | Metric, n_classes: int, classes: Sequence[Any] = ()) -> Metric:
    """`classes` are the labels that a user's own loss is to see in place of the codes."""
    if isinstance(wanted, Metric):
        return wanted
    if callable(wanted):
        return OwnLoss(wanted, _own_name(wanted), classes)
    fitting = CLASSIFICATION_NAMES if n_classes else REGRESSION_NAMES
    metric = _find(str(wanted).strip().lower())
    if metric is None:
        suggestion = nearest(str(wanted), fitting)
        raise InputError("metrics.unknown", name=str(wanted), suggestion=suggestion, known=fitting)
    if n_classes and metric.name in REGRESSION_NAMES:
        raise InputError("metrics.needs-numbers", name=metric.name, known=fitting)
    if not n_classes and metric.name not in REGRESSION_NAMES:
        raise InputError("metrics.needs-classes", name=metric.name, known=fitting)
    return metric


def _find(name: str) -> Metric | None:
    weighted = F_MEASURE.fullmatch(name)
    if name in _NAMED or not weighted or not float(weighted[1]):
        return _NAMED.get(name)
    return FMeasure(name, float(weighted[1]))


def _own_name(loss: RowLoss) -> str:
    """The function's name, unless it has none or it would pass for a built-in metric."""
    name = getattr(loss, "__name__", "")
    if not name.isidentifier():
        return "loss"
    return f"own_{name}" if name in _NAMED or F_MEASURE.fullmatch(name) else name
