"""What numbers and dates share: a quick way for plain columns, and two readings of every other cell.

`1,234` is a thousand or nearly one, and `03/04/2024` is in March or April. Other cells usually tell.
"""

import math
from collections.abc import Callable, Collection, Iterable
from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.table.cells import Distinct, Texts
from foldwise.table.values.spelling import MISSING

# A failing cast is slow for every cell that fails, so a column is first tried on its top rows.
TRIAL_ROWS = (16, 2048)

_MISSING = pa.array(sorted(MISSING))


class Form(IntFlag):
    """What was done to a cell to read it."""

    PLAIN = 0
    UNIT = auto()
    MAGNITUDE = auto()
    BOUND = auto()
    RANGE = auto()
    DURATION = auto()
    SLASHES = auto()  # 03/04/2024
    POINTS = auto()  # 03.04.2024
    SHORT_YEAR = auto()
    SERIAL = auto()
    SIDE = auto()  # Of an account: 117.25 DR


class Reading(NamedTuple):
    """A cell's value by the usual convention (decimal point, month first) and by the other; NaN if none."""

    usual: float
    other: float
    mark: str = ""  # What stood beside the value: a unit, a currency, a percent sign, a time zone.
    forms: Form = Form.PLAIN

    def written_as(self, form: Form) -> "Reading":
        return self if self is UNREADABLE else self._replace(forms=self.forms | form)


UNREADABLE = Reading(np.nan, np.nan)
Parser = Callable[[str], Reading]


class PlainColumn(NamedTuple):
    values: np.ndarray
    missing: dict[str, int]  # How often each spelling of missing was met.


def cast_plain(cells: Texts, cast: Callable[[Texts], Texts]) -> PlainColumn | None:
    """The column by Arrow's own parser, or None if some cell is beyond it."""
    is_bare = True
    for part in (*(cells[:rows] for rows in TRIAL_ROWS if 4 * rows < len(cells)), cells):
        spellings = {}
        values = _attempt(cast, part) if is_bare else None
        if values is None:
            is_bare = False
            trimmed = pc.utf8_trim_whitespace(part)
            is_missing = pc.is_in(trimmed, _MISSING)
            values = _attempt(cast, pc.if_else(is_missing, pa.scalar(None, trimmed.type), trimmed))
            if values is None:
                return None
            spellings = counted(trimmed.filter(is_missing))
    assert values is not None
    return PlainColumn(values.to_numpy(zero_copy_only=False), spellings)


def counted(texts: Texts) -> dict[str, int]:
    """How often each text comes, empty ones aside."""
    return {each["values"]: each["counts"] for each in texts.value_counts().to_pylist() if each["values"]}


def _attempt(cast: Callable[[Texts], Texts], cells: Texts) -> Texts | None:
    try:
        return cast(cells)
    except pa.ArrowInvalid:
        return None


def shown_convention(columns: Iterable[Iterable[str]], parse: Parser) -> bool | None:
    """Whether these columns follow the other convention; None if none of them tells, or if they disagree."""
    verdicts = set()
    for texts in columns:
        lead = 0
        for text in set(texts) - MISSING:
            reading = parse(text)
            if reading is UNREADABLE:
                break
            lead += math.isnan(reading.usual) - math.isnan(reading.other)
        else:
            verdicts |= {lead > 0} if lead else set()
    return verdicts.pop() if len(verdicts) == 1 else None


class Readings:
    """Both readings of each distinct spelling in a column."""

    def __init__(
        self,
        distinct: Distinct,
        parse: Parser,
        own_missing: Collection[str] = (),
        typed: np.ndarray | None = None,
    ) -> None:
        """`typed` holds the values that the format gave. Those cells are not parsed."""
        self.distinct = distinct
        known = [math.nan] * len(distinct.texts) if typed is None else typed.tolist()
        parsed = [
            parse(text) if math.isnan(value) else Reading(value, value)
            for text, value in zip(distinct.texts, known, strict=True)
        ]
        self.is_typed = ~np.isnan(known)
        self.forms = np.array([reading.forms for reading in parsed], int)
        self.usual = np.array([reading.usual for reading in parsed], float)
        self.other = np.array([reading.other for reading in parsed], float)
        self.marks = np.array([reading.mark for reading in parsed], object)
        self.missing = np.array([text in MISSING or text in own_missing for text in distinct.texts], bool)
        has_usual, has_other = ~np.isnan(self.usual), ~np.isnan(self.other)
        self.readable = has_usual | has_other
        self.stray = ~self.readable & ~self.missing
        self.ambiguous = has_usual & has_other & (self.usual != self.other)
        self.only_usual, self.only_other = has_usual & ~has_other, has_other & ~has_usual

    def having(self, forms: Form) -> np.ndarray:
        """The spellings that have any of these forms."""
        return (self.forms & int(forms)) > 0

    def count(self, chosen: np.ndarray) -> int:
        return int(self.distinct.counts[chosen].sum())

    @property
    def shows_other(self) -> bool | None:
        """Whether the cells with only one reading mostly follow the other convention; None if none tells."""
        usual, other = self.count(self.only_usual), self.count(self.only_other)
        return other > usual if usual or other else None

    def by_spelling(self, other: bool) -> np.ndarray:
        first, second = (self.other, self.usual) if other else (self.usual, self.other)
        return np.where(np.isnan(first), second, first)
