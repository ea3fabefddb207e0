"""From a log to its diagnosis: finds the two curves, sees whether they broke, and has them judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.diagnosis.choosing import choose_curves, one_run, rises, with_total_losses
from foldwise.diagnosis.clocks import on_one_clock
from foldwise.diagnosis.judging import FEWEST_STEPS, Finding, judge
from foldwise.diagnosis.log import Log
from foldwise.diagnosis.names import Name
from foldwise.diagnosis.timeline import Timeline, find_epochs, find_timeline, whole
from foldwise.diagnosis.trend import Trend
from foldwise.diagnosis.verdict import Verdict
from foldwise.messages import Message, say
from foldwise.table import doubts

FORMAT = 1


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
            "doubts": [message.to_dict(lang) for message in doubts(self.notes)],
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
    log = with_total_losses(one_run(log, train, valid))
    notes = list(log.notes)
    names = choose_curves(log, train, valid, notes)
    chosen = [name for name in names if name is not None]
    if len(chosen) == 2:
        log = on_one_clock(log, chosen[0], chosen[1], notes)
    timeline = find_timeline(log, [log.columns[name] for name in chosen], notes)
    training, validation = (_trend(log, timeline, name, chosen, notes) if name else None for name in names)
    verdict, advice = _find_break(log, timeline, chosen, notes) or judge(training, validation)
    if training and validation and verdict != "diverged" and _stops_early(validation, training):
        notes.append(say("diagnose.validation-stops", name=validation.name, step=whole(validation.steps[-1])))
    best_step = best_epoch = None
    if validation is not None and (len(validation.values) >= FEWEST_STEPS or verdict == "diverged"):
        best_step = whole(validation.steps[validation.best])
        if epochs := find_epochs(log):
            at_best = log.columns[epochs][timeline.rows[timeline.steps == best_step]]
            best_epoch = next((whole(epoch) for epoch in at_best if np.isfinite(epoch)), None)
    return HistoryDiagnosis(
        name=log.name,
        verdict=verdict,
        advice=tuple(advice),
        notes=tuple(notes),
        train=training,
        validation=validation,
        counter=timeline.counter,
        best_step=best_step,
        best_epoch=best_epoch,
    )


def _trend(
    log: Log, timeline: Timeline, name: Name, chosen: list[Name], notes: list[Message]
) -> Trend | None:
    """The column's finite values, averaged where a step has several."""
    column = log.columns[name][timeline.rows]
    is_finite = np.isfinite(column)
    if not is_finite.any():
        return None
    steps, at, counts = np.unique(timeline.steps[is_finite], return_inverse=True, return_counts=True)
    values = np.bincount(at, column[is_finite] / counts[at])
    # Training shows best which way an unknown metric goes.
    is_alike = name.rises is None and (chosen[0].rises is None or not name.metric)
    guide = chosen[0] if is_alike else name
    is_score = rises(guide, log.columns[guide][timeline.rows])
    if guide.rises is None and name is guide:
        notes.append(say("diagnose.taken-as-score" if is_score else "diagnose.taken-as-loss", name=name.text))
    ceiling = _perfect_score(name, values.max()) if is_score else None
    return Trend(name.text, steps, values, is_score, ceiling, " ".join(name.metric))


def _perfect_score(name: Name, highest: float) -> float | None:
    if 0 < highest <= 1 and "neg" not in name.metric:
        return 1.0
    return 100.0 if 1 < highest <= 100 and name.is_bounded else None


def _stops_early(validation: Trend, training: Trend) -> bool:
    pauses = np.diff(validation.steps)
    return bool(len(pauses) and training.steps[-1] - validation.steps[-1] > 2 * pauses.max())


def _find_break(log: Log, timeline: Timeline, chosen: list[Name], notes: list[Message]) -> Finding | None:
    """Where a loss stopped being finite for good. Blanks can mean that too: pandas writes NaN as one."""
    columns = [log.columns[name][timeline.rows] for name in chosen]
    for name, column in zip(chosen, columns, strict=True):
        finite = np.isfinite(column).nonzero()[0]
        end = finite[-1] + 1 if len(finite) else 0
        passing = np.count_nonzero(np.isinf(column[:end]))
        if not end and column is not columns[0]:
            continue  # Validation that never had a value, beside training that has, shows no break.
        is_spelled_out = np.isinf(column[end:]).any() and passing <= len(finite) / 10
        if is_spelled_out or (column is columns[0] and _goes_blank(log, timeline, columns, finite, end)):
            step = whole(timeline.steps[end + np.isinf(column[end:]).argmax()])
            evidence = say("diagnose.not-finite", name=name.text, step=step)
            return "diverged", [evidence, say("diagnose.lower-step-size"), say("diagnose.check-data")]
        if passing:
            notes.append(say("diagnose.skipped", name=name.text, count=passing))
    return None


def _goes_blank(log: Log, timeline: Timeline, curves: list[np.ndarray], finite: np.ndarray, end: int) -> bool:
    """Whether the log goes on without the training curve for longer than that curve's usual pauses."""
    if not log.blanks_may_be_nan:
        return False
    is_blank = np.isfinite(curves).sum(axis=0) == 0
    for column in log.columns.values():  # A closing row of test results has columns of its own.
        is_logged = np.isfinite(column[timeline.rows])
        if not is_logged[:end].any() and end:
            is_blank &= ~is_logged
    longest_pause = np.diff(finite, prepend=-1).max(initial=1) - 1
    if np.count_nonzero(is_blank[end:]) > 2 * longest_pause and is_blank[-1]:
        return True
    # Validation may go on alone. One such row is a closing evaluation, and all of them are a list of its own.
    is_validated = np.isfinite(curves[-1])
    return bool(is_validated[:end].any() and is_validated[end:].sum() > max(2 * longest_pause, 1))
