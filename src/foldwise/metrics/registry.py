"""Finds a metric by its name."""

from collections.abc import Sequence
from typing import Any

from foldwise.messages import InputError, nearest
from foldwise.metrics.kinds import errors
from foldwise.metrics.kinds.calibration import CalibrationSlope
from foldwise.metrics.kinds.labels import Accuracy, BalancedAccuracy, FMeasure, HitRatio, Specificity
from foldwise.metrics.kinds.losses import BrierScore, LogLoss, OwnLoss, RowLoss
from foldwise.metrics.kinds.ranking import AveragePrecision, RocAuc
from foldwise.metrics.metric import CLASSIFICATION_NAMES, F_MEASURE, QUANTILE, REGRESSION_NAMES, Metric
from foldwise.metrics.task import Task

_NAMED = {
    metric.name: metric
    for metric in (
        errors.RootSquaredError(),
        errors.SquaredError(),
        errors.AbsoluteError(),
        errors.RSquared(),
        errors.RelativeError(),
        errors.RootSquaredLogError(),
        errors.PoissonDeviance(),
        errors.PinballLoss(0.9),  # It stands for any level in the lists that users see.
        Accuracy(),
        BalancedAccuracy(),
        HitRatio("precision", 0.0),
        HitRatio("recall", 1.0),
        FMeasure("f1", 1.0),
        RocAuc(),
        AveragePrecision(),
        LogLoss(),
        BrierScore(),
    )
}
_ONLY_REPORTED = {metric.name: metric for metric in (Specificity(), CalibrationSlope())}


def usual_metrics(n_classes: int) -> tuple[Metric, ...]:
    return tuple(_NAMED[name] for name in Task.of(range(n_classes)).usual_metrics)


def reported_metrics(main: Metric, n_classes: int) -> tuple[Metric, ...]:
    """All that a report lists. The main one takes the place of a usual one of its name."""
    further = ((_NAMED | _ONLY_REPORTED)[name] for name in Task.of(range(n_classes)).further_metrics)
    listed = (*usual_metrics(n_classes), *further, main, *main.companions)
    return tuple({metric.name: metric for metric in listed}.values())


def is_for_quantities(wanted: object) -> bool:
    """Whether it names a metric of regression."""
    metric = _find(wanted) if isinstance(wanted, str) else None
    return metric is not None and not metric.is_for_classes


def get_metric(wanted: str | RowLoss | Metric, n_classes: int, classes: Sequence[Any] = ()) -> Metric:
    """`classes` are the labels that a user's own loss is to see in place of the codes."""
    if isinstance(wanted, Metric):
        return wanted
    if callable(wanted):
        return OwnLoss(wanted, _own_name(wanted), classes)
    fitting = [name for name, metric in _NAMED.items() if metric.is_for_classes == bool(n_classes)]
    metric = _find(str(wanted))
    if metric is None and str(wanted).strip().lower().startswith(("quantile", "pinball")):
        raise InputError("losses.bad-quantile", value=str(wanted))
    if metric is None:
        suggestion = nearest(str(wanted), fitting)
        raise InputError("metrics.unknown", name=str(wanted), suggestion=suggestion, known=fitting)
    if metric.is_for_classes != bool(n_classes):
        code = "metrics.needs-classes" if metric.is_for_classes else "metrics.needs-numbers"
        raise InputError(code, name=metric.name, known=fitting)
    return metric


def _find(written: str) -> Metric | None:
    name = written.strip().lower()
    if name in _NAMED:
        return _NAMED[name]
    if (weighted := F_MEASURE.fullmatch(name)) and float(weighted[1]):
        return FMeasure(name, float(weighted[1]))
    if (quantile := QUANTILE.fullmatch(name)) and float(quantile[1]):
        return errors.PinballLoss(float(quantile[1]))
    return None


def _own_name(loss: RowLoss) -> str:
    """The function's name, unless it has none or it would pass for one of the usual metrics."""
    name = getattr(loss, "__name__", "")
    if not name.isidentifier():
        return "loss"
    is_taken = name in REGRESSION_NAMES + CLASSIFICATION_NAMES or F_MEASURE.fullmatch(name)
    return f"own_{name}" if is_taken else name
