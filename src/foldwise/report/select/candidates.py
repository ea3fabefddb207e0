"""The models that were compared, and why one was kept."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from foldwise.messages import Message, say
from foldwise.report import charts, theme
from foldwise.report.document import Badge, Block, Bullets, Cell, Figure, Heading, Paragraph, Table, Text
from foldwise.selection.result import Chosen, Ranked, SelectionResult


def ranking(result: SelectionResult) -> list[Block]:
    """The short form, for a terminal."""
    blocks: list[Block] = [_table(result, detailed=False)]
    blocks.append(Paragraph(say("findings.validation-flatters-short"), quiet=True))
    return [*blocks, *_failures(result)]


def compared(result: SelectionResult) -> list[Block]:
    blocks: list[Block] = [Paragraph(result.chosen.reason), *_figure(result), _table(result, detailed=True)]
    blocks += [Paragraph(say("findings.validation-flatters"), quiet=True), *_failures(result)]
    if result.left_out:
        blocks.append(Paragraph(say("findings.left-out", names=result.left_out), quiet=True))
    if len(result.chosen.members) > 1:
        header = [say("findings.model"), say("findings.weight"), say("findings.settings")]
        rows: list[list[Cell]] = [
            [member.label, f"{member.weight:.0%}", settings(member.params)]
            for member in result.chosen.members
        ]
        blocks += [Heading(say("findings.blend")), Table(header, rows)]
    return blocks


def settings(params: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )


def chosen_settings(chosen: Chosen) -> Text:
    if len(chosen.members) > 1:
        return say("findings.of-models", count=len(chosen.members))
    return settings(chosen.params)


def _table(result: SelectionResult, *, detailed: bool) -> Table:
    header: list[Text] = [
        say("findings.model"),
        say("findings.validation-metric", metric=result.metric_label),
    ]
    header += [say("findings.training"), ""]
    rows: list[list[Cell]] = [
        [candidate.label, candidate.validation, candidate.train, _standing(candidate)]
        for candidate in result.candidates
    ]
    if detailed:
        header[2:2] = [say("findings.standard-error")]
        header.append(say("findings.settings"))
        for row, candidate in zip(rows, result.candidates, strict=True):
            row[2:2] = [candidate.standard_error]
            row.append(settings(candidate.params))
    return Table(header, rows, marked=[row for row, one in enumerate(result.candidates) if one.chosen])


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
    scored = [candidate for candidate in result.candidates if math.isfinite(candidate.validation)]
    if not scored:
        return []
    values = np.array([candidate.validation for candidate in scored])
    errors = np.array([candidate.standard_error for candidate in scored])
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
