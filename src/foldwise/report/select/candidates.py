"""The models that were compared, and why one was kept."""

import math
from dataclasses import replace

import numpy as np

from foldwise.messages import Message, say
from foldwise.report import charts, theme
from foldwise.report.document import Badge, Block, Bullets, Cell, Figure, Folded, Paragraph, Tabular, Text
from foldwise.report.select.settings import of_candidate, settings, share
from foldwise.study.result import Ranked, SelectionResult
from foldwise.study.verdict import decide

ROUNDING_SHARE = 1e-6
WILD_NOTE = "select.wild-left-out"
# Why a model is missing from the table.
LEFT_OUT_NOTES = ("select.dropped", "select.budget-left-out", "select.loo-left-out", "select.too-slow")


def ranking(result: SelectionResult) -> list[Block]:
    """The short form, for a terminal."""
    blocks: list[Block] = [_table(result, with_errors=False)]
    blocks.append(_caption("findings.validation-flatters-short", result))
    return [*blocks, *_failures(result)]


def compared(result: SelectionResult) -> list[Block]:
    chosen = result.chosen
    blocks: list[Block] = [Paragraph(say("findings.why", model=chosen.label, reason=chosen.reason))]
    blocks += [*_figure(result), _table(result, with_errors=True)]
    blocks.append(_caption("findings.validation-flatters", result))
    blocks += _failures(result)
    blocks += [
        Paragraph(note, quiet=True) for note in result.notes if note.code in (*LEFT_OUT_NOTES, WILD_NOTE)
    ]
    header = [say("findings.model"), say("findings.settings")]
    if len(chosen.members) > 1:
        shares: list[list[Cell]] = [[share(one.label, one.weight), settings(one)] for one in chosen.members]
        blocks.append(Folded(say("findings.blend"), [Tabular(header, shares)]))
    rows: list[list[Cell]] = [
        [one.label, of_candidate(one, result)] for one in result.candidates if one.params
    ]
    return [*blocks, Folded(say("findings.every-setting"), [Tabular(header, rows)])] if rows else blocks


def _caption(usual: str, result: SelectionResult) -> Paragraph:
    is_by_probabilities = result.chosen.reason.code == "losses.why-probabilities"
    code = "losses.validation-by-probabilities" if is_by_probabilities else usual
    return Paragraph(say(code, quote=_what_to_quote(result)), quiet=True)


def _what_to_quote(result: SelectionResult) -> Message:
    verdict = decide(result)
    if verdict.flattering:
        return say("findings.quote-nothing")
    return say(
        "findings.quote" if verdict.code == "better" and not verdict.warnings else "findings.quote-warned"
    )


def _as_shown(result: SelectionResult) -> list[Ranked]:
    """The constant guess has one score throughout, the baseline's, unless these leave out a wild target."""
    has_every_row = all(note.code != WILD_NOTE for note in result.notes)
    shown = [
        replace(
            one,
            validation=result.baseline if has_every_row else one.validation,
            train=math.nan,
            standard_error=math.nan,
        )
        if one.name == "baseline" and not one.error
        else one
        for one in result.candidates
    ]
    sign = -1 if result.higher_is_better else 1
    return sorted(shown, key=lambda one: math.inf if math.isnan(one.validation) else sign * one.validation)


def _table(result: SelectionResult, *, with_errors: bool) -> Tabular:
    validation = say("findings.validation-metric", metric=result.metric_label)
    errors = [say("findings.standard-error")] if with_errors else []
    header: list[Text] = [say("findings.model"), validation, *errors, say("findings.training"), ""]
    candidates = _as_shown(result)
    rows: list[list[Cell]] = [
        [
            one.label,
            one.validation,
            *([one.standard_error] if with_errors else []),
            without_rounding_error(one.train, one.validation),
            _standing(one),
        ]
        for one in candidates
    ]
    return Tabular(header, rows, marked=[row for row, one in enumerate(candidates) if one.chosen])


def without_rounding_error(on_training: float, held_out: float) -> float:
    """A model that memorises its rows has an error of 0, whatever rounding leaves of it."""
    return 0.0 if abs(on_training) < ROUNDING_SHARE * abs(held_out) else on_training


def _standing(candidate: Ranked) -> Cell:
    if candidate.chosen:
        return Badge(say("findings.chosen"), "good")
    if candidate.error:
        return Badge(say("findings.failed"), "warn")
    return Badge(say("findings.near-best")) if candidate.near_best else ""


def _failures(result: SelectionResult) -> list[Block]:
    failed = [one for one in result.candidates if one.error]
    return [Bullets([say("findings.failure", model=one.label, error=one.error) for one in failed])]


def _figure(result: SelectionResult) -> list[Block]:
    scored = [candidate for candidate in _as_shown(result) if math.isfinite(candidate.validation)]
    # A constant guess that is far behind would squeeze the real candidates into a corner.
    scored = [one for one in scored if one.name != "baseline" or one.near_best or one.chosen]
    if not scored:
        return []
    values = np.array([candidate.validation for candidate in scored])
    errors = np.nan_to_num([candidate.standard_error for candidate in scored])
    chart = charts.intervals(
        [_label(candidate) for candidate in scored],
        values,
        values - errors,
        values + errors,
        say(f"findings.axis-{'higher' if result.higher_is_better else 'lower'}", metric=result.metric_label),
        colours=[
            theme.BLUE if one.chosen else theme.PALE_BLUE if one.near_best else theme.GREY for one in scored
        ],
    )
    title, caption = say("findings.candidates-title"), say("findings.candidates-caption")
    return [Figure("candidates", title, chart, caption, wide=True)]


def _label(candidate: Ranked) -> Message:
    return say("findings.chosen-label", model=candidate.label) if candidate.chosen else candidate.label
