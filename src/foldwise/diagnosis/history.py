"""Judges a training history: the verdict, the evidence, and the next thing to try."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.diagnosis.choosing import choose_curves, rises
from foldwise.diagnosis.logs import Log
from foldwise.diagnosis.names import EPOCHS, Name
from foldwise.diagnosis.timeline import Timeline, find_counter, find_timeline, whole
from foldwise.diagnosis.trend import Trend
from foldwise.diagnosis.verdict import CLEARLY_WORSE, STILL_FALLING, Verdict
from foldwise.messages import Message, say

FORMAT = 1
FEWEST_STEPS = 5
# Levels are logarithms.
WORSE, FALLING = np.log1p(CLEARLY_WORSE), np.log1p(STILL_FALLING)
BLOWN_UP = np.log(3)
# A training loss that gives back this share of its progress has grown, whatever validation does.
GIVEN_BACK = 0.3
# Training has stood still if it moved by less than this, unless it had already got this far.
STANDING, MEMORISED = 0.002, np.log(10)
WIDE_GAP = 1.25
# Validation that jumps by this share from step to step earns a word of advice.
JUMPY = 0.05

Finding = tuple[Verdict, list[Message]]


@dataclass(frozen=True)
class HistoryDiagnosis:
    """`advice` starts with the evidence. `counter` is the column that numbers the steps, if there is one."""

    name: str
    verdict: Verdict
    advice: tuple[Message, ...]
    notes: tuple[Message, ...]
    train: Trend | None
    validation: Trend | None
    counter: str | None
    best_step: float | None
    best_epoch: float | None

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "verdict": self.verdict,
            "best_step": self.best_step,
            "best_epoch": self.best_epoch,
            "step_column": self.counter,
            "train": self._summary(self.train),
            "validation": self._summary(self.validation),
            "advice": [message.to_dict(lang) for message in self.advice],
            "notes": [message.to_dict(lang) for message in self.notes],
        }

    def at_best_step(self, curve: Trend) -> float | None:
        if self.best_step is None:
            return None
        return float(curve.values[np.abs(curve.steps - self.best_step).argmin()])

    def _summary(self, curve: Trend | None) -> dict[str, Any] | None:
        if curve is None:
            return None
        return {
            "column": curve.name,
            "higher_is_better": curve.rises,
            "points": len(curve.values),
            "first": float(curve.values[0]),
            "at_best_step": self.at_best_step(curve),
            "last": float(curve.values[-1]),
        }


@np.errstate(over="ignore", invalid="ignore")  # A diverging loss reaches the largest floats.
def diagnose_history(log: Log, train: str | None = None, valid: str | None = None) -> HistoryDiagnosis:
    notes = list(log.notes)
    names = choose_curves(log, train, valid, notes)
    chosen = [name for name in names if name is not None]
    timeline = find_timeline(log, [log.columns[name.text] for name in chosen], notes)
    training, validation = (name and _trend(log, timeline, name, chosen, notes) for name in names)
    verdict, advice = _find_break(log, timeline, chosen, notes) or judge(training, validation)
    best_step = best_epoch = None
    if validation is not None and (len(validation.values) >= FEWEST_STEPS or verdict == "diverged"):
        best_step = whole(validation.steps[validation.best])
        if epochs := find_counter(log, EPOCHS):
            at_best = log.columns[epochs][timeline.rows[timeline.steps == best_step]]
            best_epoch = next((whole(epoch) for epoch in at_best if np.isfinite(epoch)), None)
    return HistoryDiagnosis(
        log.name, verdict, tuple(advice), tuple(notes), training, validation, timeline.counter, best_step, best_epoch
    )


def judge(train: Trend | None, validation: Trend | None) -> Finding:
    if train is not None and _has_grown(train):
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
    is_worse = rise > max(WORSE, noise)
    if is_worse and train is not None and train.rise_since(step) > max(WORSE, train.noise):
        return _diverged(train)
    if is_worse and (train is None or _kept_improving(train, step)):
        best, last = validation.values[validation.best], validation.values[-1]
        evidence = say("diagnose.got-worse", name=validation.name, best=best, last=last, step=step)
        return "overfit", [evidence, say("diagnose.stop-at", step=step), say("diagnose.regularise")]
    fall, noise = validation.last_fall()
    is_falling = not is_worse and fall > max(FALLING, noise)
    learner = train or validation
    if learner.total_gain() < max(WORSE, learner.noise) and not is_falling:
        first, last = learner.values[[0, -1]]
        evidence = say("diagnose.hardly-improved", name=learner.name, first=first, last=last)
        return "underfit", [evidence, say("diagnose.get-moving")]
    if is_worse:
        return "unknown", [say("diagnose.drifted", step=step)]
    if is_falling:
        evidence = say("diagnose.still-improving", name=validation.name, gain=-np.expm1(-fall))
        return "underfit", [evidence, say("diagnose.train-longer")]
    evidence = say("diagnose.levelled", name=validation.name, best=validation.values[validation.best], step=step)
    return "good", [evidence, say("diagnose.keep"), *_about_the_gap(train, validation)]


def _has_grown(train: Trend) -> bool:
    if train.total_gain() < -BLOWN_UP:
        return True
    if len(train.values) < FEWEST_STEPS:
        return False
    rise, noise = train.rise_from_best()
    best = train.smooth.min()
    progress = np.expm1(max(train.levels[0], train.smooth[0]) - best)
    return rise > max(2 * WORSE, noise) and np.expm1(rise) > GIVEN_BACK * progress


def _kept_improving(train: Trend, step: float) -> bool:
    return train.rise_since(step) < train.noise - STANDING or train.total_gain() > MEMORISED


def _diverged(train: Trend) -> Finding:
    best, step = train.values[train.best], whole(train.steps[train.best])
    evidence = say("diagnose.grew", name=train.name, best=best, step=step, last=train.values[-1])
    return "diverged", [evidence, say("diagnose.lower-step-size")]


def _about_the_gap(train: Trend | None, validation: Trend) -> list[Message]:
    if train is None or Name.of(train.name).metric != Name.of(validation.name).metric:
        return []
    if validation.ceiling is None and min(train.values.min(), validation.values.min()) < 0:
        return []
    gap = validation.smooth[-1] - train.smooth[-1]
    if gap > np.log(WIDE_GAP) and (validation.ceiling or not validation.rises):
        return [say("diagnose.gap")]
    return [say("diagnose.validation-better")] if gap < -WORSE and not validation.rises else []


def _trend(log: Log, timeline: Timeline, name: Name, chosen: list[Name], notes: list[Message]) -> Trend | None:
    """The column's finite values, averaged where a step has several."""
    column = log.columns[name.text][timeline.rows]
    is_finite = np.isfinite(column)
    if not is_finite.any():
        return None
    steps, at, counts = np.unique(timeline.steps[is_finite], return_inverse=True, return_counts=True)
    values = np.bincount(at, column[is_finite] / counts[at])
    # Training shows best which way an unknown metric goes.
    guide = chosen[0] if name.rises is None and not (chosen[0].rises is not None and name.metric != chosen[0].metric) else name
    is_score = rises(guide, log.columns[guide.text][timeline.rows])
    if guide.rises is None and name is guide:
        notes.append(say("diagnose.taken-as-score" if is_score else "diagnose.taken-as-loss", name=name.text))
    ceiling = None
    if is_score and "neg" not in name.metric:
        ceiling = 1.0 if 0 < values.max() <= 1 else 100.0 if name.is_bounded and 1 < values.max() <= 100 else None
    return Trend(name.text, steps, values, is_score, ceiling)


def _find_break(log: Log, timeline: Timeline, chosen: list[Name], notes: list[Message]) -> Finding | None:
    """Where a loss stopped being finite for good. pandas writes NaN as a blank, so blanks can mean that too."""
    columns = [log.columns[name.text][timeline.rows] for name in chosen]
    for name, column in zip(chosen, columns, strict=True):
        finite = np.isfinite(column).nonzero()[0]
        end = finite[-1] + 1 if len(finite) else 0
        passing = np.count_nonzero(np.isinf(column[:end]))
        is_spelled_out = np.isinf(column[end:]).any() and passing <= len(finite) / 10
        if is_spelled_out or (column is columns[0] and _goes_blank(log, timeline, columns, finite, end)):
            step = whole(timeline.steps[end + np.isinf(column[end:]).argmax()])
            evidence = say("diagnose.not-finite", name=name.text, step=step)
            return "diverged", [evidence, say("diagnose.lower-step-size"), say("diagnose.check-data")]
        if passing:
            notes.append(say("diagnose.skipped", name=name.text, count=passing))
    return None


def _goes_blank(log: Log, timeline: Timeline, curves: list[np.ndarray], finite: np.ndarray, end: int) -> bool:
    """Whether the log goes on without either curve for longer than the training curve's usual pauses."""
    is_blank = ~np.isfinite(curves).any(axis=0)
    for column in log.columns.values():  # A closing row of test results has columns of its own.
        is_logged = np.isfinite(column[timeline.rows])
        if not is_logged[:end].any() and end:
            is_blank &= ~is_logged
    longest_pause = np.diff(finite, prepend=-1).max(initial=1) - 1
    return bool(np.count_nonzero(is_blank[end:]) > 2 * longest_pause and is_blank[-1])
