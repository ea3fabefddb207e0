"""The plan: which candidates share which work, by which shortcut, and why a shortcut declined."""

import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rich.cells import cell_len, set_cell_size

from foldwise.engine.advice import advice_for
from foldwise.engine.groups import Group, make_groups, shared_steps
from foldwise.messages import Message, say
from foldwise.messages.text import printable

_COLUMNS = ("candidates", "model", "shortcut", "shared", "notes")
_NOTE_WIDTH = 100
_MOST_RANGES = 4


@dataclass(frozen=True)
class Entry:
    """Candidates that are treated alike.

    `shortcut` is None where each is fitted the plain way. `shared_steps` are fitted once a fold for all who
    use them. With `across_folds`, the folds also share their work. `reason` says why a shortcut declined,
    or, if `shortcut` is set, why it left some of the folds to plain fits. `caveat` says how a shortcut's
    answer may differ from the estimator's own, and `advice` what to change in these candidates' steps.
    """

    candidates: tuple[int, ...]
    model: str
    shortcut: str | None
    shared_steps: tuple[str, ...] = ()
    across_folds: bool = False
    iterative: bool = False
    reason: Message | None = None
    caveat: Message | None = None
    advice: Message | None = None
    shared_tokens: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Plan:
    """The engine runs `groups`; `entries` sums them up for a reader.

    A run fills in `declined`, the candidates that needed some plain fits, and `served`, those that a shortcut
    served, with whether it worked across folds.
    """

    groups: tuple[Group, ...]
    splits: int
    # Whether a seeded estimator's answer may be that of another seed.
    may_reseed: bool = False
    declined: dict[int, Message] = field(default_factory=dict)
    served: dict[int, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        estimator: Any,
        candidates: Sequence[Mapping[str, Any]],
        splits: int,
        fit_params: Collection[str] = (),
        refusal: Message | None = None,
    ) -> "Plan":
        """With a `refusal`, nothing is shared."""
        changed = [(estimator, changes) for changes in candidates]
        return cls(tuple(make_groups(changed, splits, fit_params, refusal)), splits)

    def revised(self, replacements: Mapping[Group, list[Group]]) -> "Plan":
        groups = [new for group in self.groups for new in replacements.get(group, [group])]
        return replace(self, groups=tuple(groups))

    @property
    def shape(self) -> tuple[int, int]:
        return self.splits, sum(len(group.candidates) for group in self.groups)

    @property
    def sharing_groups(self) -> list[Group]:
        pairs = zip(self.groups, shared_steps(self.groups), strict=True)
        return [group for group, steps in pairs if group.shortcut or steps or group.shares_tokens]

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        alike: dict[str, tuple[Entry, list[int]]] = {}
        for group, steps in zip(self.groups, shared_steps(self.groups), strict=True):
            names = tuple(step.name for step in steps)
            for candidate, point in zip(group.candidates.tolist(), group.points.tolist(), strict=True):
                entry = self._entry(group, candidate, point, names)
                alike.setdefault(repr(entry), (entry, []))[1].append(candidate)
        entries = [replace(entry, candidates=tuple(sorted(members))) for entry, members in alike.values()]
        return tuple(sorted(entries, key=lambda entry: entry.candidates))

    def _entry(self, group: Group, candidate: int, point: int, steps: tuple[str, ...]) -> Entry:
        model, shortcut = group.models[point], group.shortcut
        reason = group.reason or self.declined.get(candidate)
        if self.declined.get(candidate) == (in_turn := say("engine.global-seed")):
            return Entry((), model.kind.__name__, None, reason=in_turn)  # Its steps were not shared either.
        advice = advice_for(reason, group.prefix)
        entry = Entry(
            (),
            model.kind.__name__,
            None,
            steps,
            reason=reason,
            advice=advice,
            shared_tokens=group.shares_tokens,
        )
        if shortcut is None or (reason and candidate not in self.served):
            return entry
        return replace(
            entry,
            shortcut=shortcut.name,
            across_folds=self.served.get(candidate, group.across),
            iterative=shortcut.iterative,
            caveat=shortcut.caveat(model.settings, self.may_reseed),
        )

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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and (self.entries, self.splits) == (other.entries, other.splits)

    def __repr__(self) -> str:
        return self.text()


def _method(entry: Entry) -> Message:
    if entry.shortcut is None:
        if entry.shared_steps:
            return say("engine.by-prefix")
        return say("engine.by-tokens" if entry.shared_tokens else "engine.by-refitting")
    return say("engine.across-folds" if entry.across_folds else "engine.within-folds", name=entry.shortcut)


def _notes(entry: Entry) -> list[Message]:
    reason = entry.reason
    if reason and entry.advice:
        reason = say("engine.with-advice", reason=reason, advice=entry.advice)
    if reason and entry.shortcut:
        reason = say("engine.some-folds", reason=reason)
    tokens = say("engine.shared-tokens") if entry.shared_tokens else None
    return [note for note in (tokens, entry.caveat, reason) if note]


def _ranges(numbers: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if not runs or number != runs[-1][-1] + 1:
            runs.append([])
        runs[-1].append(number)
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    if len(runs) > _MOST_RANGES:
        shown.append(f"… ({sum(map(len, runs))})")
    return ", ".join(shown)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        cells = map(set_cell_size, row, widths)
        lines.append("  ".join(cells).rstrip())
    return lines
