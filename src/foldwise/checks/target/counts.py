"""The checks that only count: rows, classes and blanks."""

import numpy as np

from foldwise.checks.check import Check, passed, skipped, warned
from foldwise.messages import say
from foldwise.metrics import Units, is_imbalanced
from foldwise.metrics.formulas import Weights
from foldwise.metrics.target import Target

RARE_CLASS_ROWS = 10
FEW_ROWS = 100
FEW_GROUPS = 20


def check_imbalance(truth: np.ndarray, target: Target, weights: Weights = None) -> Check:
    if not target.n_classes:
        return skipped("imbalance", say("checks.not-classes"))
    counts = np.bincount(truth, weights, minlength=target.n_classes)
    shares = counts / counts.sum()
    rarest = {"label": target.spelled[shares.argmin()], "share": float(shares.min())}
    if not is_imbalanced(counts):
        return passed("imbalance", say("checks.balanced", **rarest))
    if target.metric.name == "accuracy":
        advice = say("checks.imbalance-accuracy")
    elif target.metric.is_decision:
        advice = say("losses.imbalance-handled")
    else:
        advice = say("checks.imbalance-handled", metric=target.metric.label)
    commonest = {"commonest": target.spelled[shares.argmax()], "accuracy": float(shares.max())}
    message = say("checks.imbalance", advice=advice, **rarest, **commonest)
    return warned(
        "imbalance", "look" if target.metric.name == "accuracy" else "notice", message, [target.name]
    )


def check_rare_classes(truth: np.ndarray, target: Target, folds: int) -> Check:
    if not target.n_classes:
        return skipped("rare-class", say("checks.not-classes"))
    counts = np.bincount(truth, minlength=target.n_classes)
    rare = [code for code in np.argsort(counts, kind="stable") if counts[code] < RARE_CLASS_ROWS]
    if not rare:
        return passed("rare-class", say("checks.no-rare-class", rows=int(counts.min())))
    classes = [say("checks.class-rows", label=target.spelled[code], rows=int(counts[code])) for code in rare]
    spread = say("checks.rare-class-spread") if counts.min() < folds else ""
    advice = say("checks.rare-class-merge" if target.n_classes > 2 else "checks.rare-class-add")
    message = say("checks.rare-class", classes=classes, spread=spread, advice=advice)
    return warned("rare-class", "look", message, [target.name])


def check_missing_targets(missing: int, target: Target) -> Check:
    if not missing:
        return passed("missing-target", say("checks.no-missing-target"))
    return warned(
        "missing-target",
        "notice",
        say("checks.missing-target", rows=missing, name=target.name),
        [target.name],
    )


def check_size(rows: int, units: Units) -> Check:
    """`rows` counts copies once. The `units` are the groups of `--group`, or else the rows."""
    if units.groups is not None and units.count < FEW_GROUPS:
        message = say("checks.few-groups", groups=units.count)
    elif rows < FEW_ROWS:
        message = say("checks.few-rows", rows=rows)
    elif (effective := round(units.effective_rows)) < FEW_ROWS:
        message = say("weights.few-effective", rows=units.entries, effective=effective)
    elif (effective := round(units.effective)) < FEW_GROUPS:
        message = say("checks.uneven-groups", groups=units.count, effective=effective)
    else:
        return passed("few-rows", say("checks.enough-rows", rows=rows, least=FEW_ROWS))
    return warned("few-rows", "look", message)
