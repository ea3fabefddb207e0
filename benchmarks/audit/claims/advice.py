"""Advice is followed, and the model that results is scored on the same new rows."""

import numpy as np
import pandas as pd

from benchmarks.audit.claims.claim import claim

CLEARLY = 1.05  # A ratio of two losses on the same new rows.
MUCH = 1.1
# Most studies say whether more rows would help, and trying it costs a study twice the size.
SHARE_GIVEN_MORE_ROWS = 0.2


def _advice(trial):
    return {one["code"] for one in trial.said["diagnosis"]["advice"]}


def _warnings(trial):
    return " ".join(one["message"] for one in trial.said["checks"] if one["status"] != "pass")


def _with_more_rows(trial):
    if trial.random("more rows").random() >= SHARE_GIVEN_MORE_ROWS:
        return None
    earlier, seen = trial.sample.earlier, trial.sample.seen
    return trial.outcomes(trial.select(pd.concat([earlier, seen], ignore_index=True)))


def _followed(trial):
    """Each piece of advice, the metric by which it promises a gain, and what comes of it."""
    advice, warnings, metric = _advice(trial), _warnings(trial), trial.metric
    if "curves.more-data-helps" in advice and (more := _with_more_rows(trial)):
        yield "more rows", metric, more
    if advice & {"curves.trees-do-better", "curves.still-improving"}:
        yield "a more flexible model", metric, trial.outcomes(trial.select(models="forest,boosting"))
    if advice & {"curves.too-simple", "curves.too-complex"} and trial.setting.prefer == "simplest":
        yield "the better setting", metric, trial.outcomes(trial.select(prefer="best"))
    if "Consider --metric f1" in warnings:
        yield "--metric f1", "f1", trial.outcomes(trial.select(metric="f1"))
    if "If one is a slip, correct it" in warnings and trial.setting.dirt in ("wild-cell", "wild-target"):
        yield "correct the slip", metric, trial.clean_truth


@claim(
    at_least=0.95,
    sentences="curves.more-data-helps curves.trees-do-better curves.still-improving curves.too-* "
    "verdict.more-* verdict.*too-complex verdict.no-better-than-naive "
    "findings.method-no-better-than-naive checks.imbalance-accuracy "
    "checks.naive* checks.beats-naive",
)
def advice(trial):
    """Advice, when followed, does not make the loss on new rows over 5% larger."""
    for what, metric, after in _followed(trial):
        before, after = trial.truth.loss(metric), after.loss(metric)
        is_harmless = np.nan if np.isnan(before + after) else after <= CLEARLY * before
        yield what, is_harmless, f"{metric} loses {after:.4g}, and {before:.4g} before"


@claim(at_least=0.9, sentences="curves.enough-data")
def enough_rows(trial):
    """After "more rows are unlikely to help much", twice the rows do not cut the loss by a tenth."""
    if "curves.enough-data" in _advice(trial) and (more := _with_more_rows(trial)):
        before, after = trial.truth.loss(trial.metric), more.loss(trial.metric)
        yield "", before <= MUCH * after, f"{trial.metric} loses {after:.4g}, and {before:.4g} before"
