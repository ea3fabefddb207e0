"""The rule that turns a training and a validation curve into a verdict, its evidence and advice."""

import numpy as np

from foldwise.diagnosis.timeline import whole
from foldwise.diagnosis.trend import BLOWN_UP, LAST_STRETCH, Trend
from foldwise.diagnosis.verdict import CLEARLY_WORSE, STILL_FALLING, Verdict
from foldwise.messages import Message, say

FEWEST_STEPS = 5
# Levels are logarithms.
WORSE, FALLING = np.log1p(CLEARLY_WORSE), np.log1p(STILL_FALLING)
# Both curves have grown if they end this far above their first points, however much they jump about.
FAR_ABOVE_START = np.log(1.5)
# A training loss that gives back this share of its progress has grown, whatever validation does.
GIVEN_BACK = 0.3
# Training has stood still if it moved by less than this, unless it had already got this far.
STANDING, MEMORISED = 0.002, np.log(10)
# A score has as good as levelled off if its last stretch brought less than this share of its whole climb.
NEARLY_LEVEL = 0.05
# A curve that ends at half of its average pace has not levelled off, however slow that pace is.
KEEPING_PACE = LAST_STRETCH / 2
WIDE_GAP = 1.25
# Validation that jumps by this share from step to step earns a word of advice.
JUMPY = 0.05

Finding = tuple[Verdict, list[Message]]


def judge(train: Trend | None, validation: Trend | None) -> Finding:
    if train is not None and (_has_grown(train) or _blew_up_at_the_end(train, validation)):
        return _diverged(train)
    if validation is None:
        return "unknown", [say("diagnose.no-validation")]
    if len(validation.values) < FEWEST_STEPS:
        return "unknown", [say("diagnose.too-few", count=len(validation.values), least=FEWEST_STEPS)]
    has_training = train is not None and len(train.values) > 1
    verdict, advice = _judge_both(train if has_training else None, validation)
    if validation.scatter > JUMPY and verdict != "diverged":
        advice.append(say("diagnose.jumpy"))
    return verdict, advice if has_training else [*advice, say("diagnose.no-training")]


def _judge_both(train: Trend | None, validation: Trend) -> Finding:
    step = whole(validation.steps[validation.best])
    rise, noise = validation.rise_from_best()
    is_worse = rise > max(WORSE, noise) or validation.ends_blown_up
    if is_worse and train is not None and train.rise_since(step) > max(WORSE, train.noise):
        return _diverged(train)
    if train and all(curve.smooth[-1] > curve.levels[0] + FAR_ABOVE_START for curve in (train, validation)):
        return _diverged(train)
    if is_worse and (train is None or _kept_improving(train, step)):
        best, last = validation.values[validation.best], validation.values[-1]
        evidence = say("diagnose.got-worse", name=validation.name, best=best, last=last, step=step)
        return "overfit", [evidence, say("diagnose.stop-at", step=step), say("diagnose.regularise")]
    fall, noise = validation.last_fall()
    has_trend = not is_worse and fall > max(STANDING, noise)
    is_falling = has_trend and fall > FALLING
    learner = train or validation
    if learner.total_gain() < max(WORSE, learner.noise) and not is_falling:
        first, last = learner.values[[0, -1]]
        evidence = say("diagnose.hardly-improved", name=learner.name, first=first, last=last)
        return "underfit", [evidence, say("diagnose.get-moving")]
    if is_worse:
        return "unknown", [say("diagnose.drifted", step=step)]
    share = validation.share_of_progress(fall)
    # A loss may start anywhere, so a small share of its whole gain does not show that it has levelled off.
    if is_falling and validation.ceiling and share < NEARLY_LEVEL:
        evidence = say("diagnose.nearly-levelled", name=validation.name, share=share)
        return "good", [evidence, say("diagnose.keep-or-go-on"), *_about_the_gap(train, validation)]
    if is_falling or (has_trend and KEEPING_PACE < share < np.inf):
        evidence = say("diagnose.still-improving", name=validation.name, gain=validation.share_of_error(fall))
        return "underfit", [evidence, say("diagnose.train-longer")]
    if has_trend:
        evidence = say("diagnose.slowed", name=validation.name, gain=validation.share_of_error(fall))
        return "good", [evidence, say("diagnose.keep-or-go-on"), *_about_the_gap(train, validation)]
    evidence = say(
        "diagnose.levelled", name=validation.name, best=validation.values[validation.best], step=step
    )
    return "good", [evidence, say("diagnose.keep"), *_about_the_gap(train, validation)]


def _has_grown(train: Trend) -> bool:
    if train.total_gain() < -BLOWN_UP:
        return True
    if len(train.values) < FEWEST_STEPS:
        return False
    rise, noise = train.rise_from_best()
    rise = max(rise, -train.total_gain())
    return rise > max(2 * WORSE, noise) and _gives_back_progress(train, rise)


def _gives_back_progress(train: Trend, rise: float) -> bool:
    return bool(np.expm1(rise) > GIVEN_BACK * np.expm1(train.start - train.smooth.min()))


def _blew_up_at_the_end(train: Trend, validation: Trend | None) -> bool:
    """Validation at the same step tells a broken model from one odd batch."""
    if not train.ends_blown_up:
        return False
    if validation is not None and validation.steps[-1] >= train.steps[-1]:
        return validation.ends_blown_up
    return _gives_back_progress(train, train.levels[-1] - train.smooth.min())


def _kept_improving(train: Trend, step: float) -> bool:
    return train.rise_since(step) < train.noise - STANDING or train.total_gain() > MEMORISED


def _diverged(train: Trend) -> Finding:
    best, step = train.values[train.best], whole(train.steps[train.best])
    evidence = say("diagnose.grew", name=train.name, best=best, step=step, last=train.values[-1])
    return "diverged", [evidence, say("diagnose.lower-step-size")]


def _about_the_gap(train: Trend | None, validation: Trend) -> list[Message]:
    if train is None or train.metric != validation.metric:
        return []
    if validation.ceiling is None and min(train.values.min(), validation.values.min()) < 0:
        return []
    gap = validation.smooth[-1] - train.smooth[-1]
    if gap > np.log(WIDE_GAP) and (validation.ceiling or not validation.rises):
        return [say("diagnose.gap")]
    return [say("diagnose.validation-better")] if gap < -WORSE and not validation.rises else []
