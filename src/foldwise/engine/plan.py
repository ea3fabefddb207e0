"""The plan: which candidates share which work, by which shortcut, and why a shortcut declined."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len

from foldwise.messages import Message, say
from foldwise.messages.text import printable

_NOTE_WIDTH = 100
_MOST_RANGES = 4


@dataclass(frozen=True)
class Entry:
    """Candidates that are treated alike.

    `shortcut` is None where each is fitted the plain way. `shared_steps` are fitted once a fold for all who
    use them. With `across_folds`, the folds also share their work. `reason` says why a shortcut declined,
    or, if `shortcut` is set, why it left some of the folds to plain fits.
    """

    candidates: tuple[int, ...]
    model: str
    shortcut: str | None
    shared_steps: tuple[str, ...] = ()
    across_folds: bool = False
    iterative: bool = False
    reason: Message | None = None


@dataclass(frozen=True, repr=False)
class Plan:
    entries: tuple[Entry, ...]
    splits: int

    @property
    def across_folds(self) -> bool:
        """Whether every candidate has a shortcut that shares work between folds."""
        return all(entry.across_folds for entry in self.entries)

    def text(self, lang: str | None = None) -> str:
        notes = list(dict.fromkeys(note.text(lang) for entry in self.entries for note in _notes(entry)))
        rows = [[say(f"engine.column-{name}").text(lang) for name in _COLUMNS]]
        for entry in self.entries:
            marks = " ".join(f"[{notes.index(note.text(lang)) + 1}]" for note in _notes(entry))
            shared = printable(", ".join(entry.shared_steps)) or "–"
            rows.append([_ranges(entry.candidates), entry.model, _method(entry).text(lang), shared, marks])
        count = sum(len(entry.candidates) for entry in self.entries)
        lines = [say("engine.plan-title", candidates=count, splits=self.splits).text(lang), *_aligned(rows)]
        for number, note in enumerate(notes, 1):
            lines += textwrap.wrap(f"[{number}] {printable(note)}", _NOTE_WIDTH, subsequent_indent="    ")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()


_COLUMNS = ("candidates", "model", "shortcut", "shared", "notes")


def _method(entry: Entry) -> Message:
    if entry.shortcut is None:
        return say("engine.by-prefix" if entry.shared_steps else "engine.by-refitting")
    return say("engine.across-folds" if entry.across_folds else "engine.within-folds", name=entry.shortcut)


def _notes(entry: Entry) -> list[Message]:
    notes = [say("engine.near-ties")] if entry.iterative else []
    if entry.reason is not None:
        notes.append(say("engine.some-folds", reason=entry.reason) if entry.shortcut else entry.reason)
    return notes


def _ranges(numbers: Iterable[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    return ", ".join(shown) + (f", … ({sum(map(len, runs))})" if len(runs) > _MOST_RANGES else "")


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]
