"""The honest estimate: each outer fold is predicted by what its own jury chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from foldwise.metrics import Predictions
from foldwise.models.model import Decision
from foldwise.selection.choice import Blend, Choice, choose
from foldwise.selection.lines import Pick
from foldwise.selection.nesting import Jury, Outer
from foldwise.selection.result import OutOfFold
from foldwise.selection.screening import Reaches
from foldwise.selection.trials import Trials, Wants


@dataclass(frozen=True)
class _Verdict:
    blend: Blend
    decision: Decision


def jury_choice(
    trials: Trials, jury: Jury, reaches: Reaches, prefer: str, barred: Sequence[Pick] = ()
) -> Choice:
    def outputs_of(line: int, count: int) -> np.ndarray:
        outputs = trials.outputs(jury, line, count)
        if points := [pick.point for pick in barred if pick.line == line]:
            outputs = outputs.copy()
            outputs[points] = np.nan
        return outputs

    return choose(trials.lines, reaches[jury], outputs_of, trials.judge(jury.parts), prefer)


def predict_out_of_fold(trials: Trials, outers: Sequence[Outer], reaches: Reaches, prefer: str) -> OutOfFold:
    verdict_of = partial(_verdict, trials, reaches, prefer)
    verdicts = [verdict_of(outer) for outer in outers]
    trials.run(_wants(outers, verdicts))
    outputs, predicted = [], []
    for outer, verdict in zip(outers, verdicts, strict=True):
        barred: list[Pick] = []
        # A candidate may work on the inner folds and fail on the outer one. The jury then chooses again.
        while failed := [
            pick for _, pick in verdict.blend if not np.isfinite(_of(trials, outer, pick)).all()
        ]:
            barred += failed
            verdict = verdict_of(outer, barred)
            trials.run(_wants([outer], [verdict]))
        outputs.append(np.sum([weight * _of(trials, outer, pick) for weight, pick in verdict.blend], axis=0))
        predicted.append(verdict.decision.predicted(outputs[-1]))

    rows = trials.nest.rows(tuple(outer.part for outer in outers))
    repeats, folds = np.repeat([(o.repeat, o.fold) for o in outers], [len(p) for p in predicted], axis=0).T
    order = np.lexsort((rows, repeats))
    proba = np.concatenate(outputs)[order] if trials.data.target.classes else None
    rows = rows[order]
    return OutOfFold(
        rows, repeats[order], folds[order], trials.data.y[rows], np.concatenate(predicted)[order], proba
    )


def as_predictions(trials: Trials, out_of_fold: OutOfFold, *, shares_rows: bool) -> Predictions:
    """`out_of_fold.rows` are positions in the dataset. `shares_rows`: the folds share training rows."""
    data, rows = trials.data, out_of_fold.rows
    order = np.arange(len(rows)) if data.times is None else np.argsort(data.times[rows], kind="stable")
    folds = out_of_fold.repeats * (out_of_fold.folds.max() + 1) + out_of_fold.folds
    outputs = out_of_fold.predicted[:, None] if out_of_fold.proba is None else out_of_fold.proba
    predictions = data.judge(rows[order], folds[order]).predictions(
        outputs[order], out_of_fold.predicted[order]
    )
    return replace(predictions, ordered=data.times is not None, widened=shares_rows)


def _verdict(
    trials: Trials, reaches: Reaches, prefer: str, outer: Outer, barred: Sequence[Pick] = ()
) -> _Verdict:
    chosen = jury_choice(trials, outer.jury, reaches, prefer, barred).chosen
    return _Verdict(chosen.blend, chosen.decision)


def _wants(outers: Sequence[Outer], verdicts: Sequence[_Verdict]) -> Wants:
    return {
        (outer.part.fit, pick.line): pick.point + 1
        for outer, verdict in zip(outers, verdicts, strict=True)
        for _, pick in verdict.blend
    }


def _of(trials: Trials, outer: Outer, pick: Pick) -> np.ndarray:
    return trials.outputs(outer.jury, pick.line, pick.point + 1, (outer.part,))[pick.point].astype(float)
