"""Puts a document's text and numbers into words, the same way for every renderer."""

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.messages import Message, format_number, say
from foldwise.messages.text import printable
from foldwise.report.document import Badge, Cell, Tabular

# These bound a page's size, whatever the table holds.
LONGEST_SENTENCE = 3000
LONGEST_USER_TEXT = 200
MOST_TABLE_ROWS = 300

SHORTEST_SENTENCE = 40

SIGNIFICANT_DIGITS = 4
# Numbers further apart than this factor are not one quantity, and each is rounded for itself.
WIDEST_COMMON_RANGE = 500
EVERYDAY_SIZES = (1e-3, 1e15)
_WRITTEN_NUMBER = re.compile(r"-?\d[\d.,]*%?")


def clip(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def words(value: Cell, lang: str) -> str:
    """One line of plain text, with no control characters."""
    if isinstance(value, Badge):
        return words(value.text, lang)
    if isinstance(value, Message):
        return printable(clip(value.text(lang), LONGEST_SENTENCE))
    if isinstance(value, str):
        return printable(clip(value, LONGEST_USER_TEXT))
    return format_number(value)


def rounded_alike(values: Sequence[float | None], widest: float = WIDEST_COMMON_RANGE) -> list[str]:
    """The numbers with the same count of decimals, where they are of like size."""
    known = [value for value in values if value is not None and math.isfinite(value)]
    sizes = [abs(value) for value in known if value]
    alike = sizes and max(sizes) <= widest * min(sizes)
    counts = all(isinstance(value, numbers.Integral) for value in known)
    if counts or not alike or not EVERYDAY_SIZES[0] <= max(sizes) < EVERYDAY_SIZES[1]:
        return [format_number(value) for value in values]
    # A perfect score of 1 should not cost its neighbours a digit.
    decimals = max(0, SIGNIFICANT_DIGITS - math.ceil(math.log10(max(sizes))))
    # Small round numbers, such as costs, are not padded out to "0.009000".
    while decimals > SIGNIFICANT_DIGITS and all(f"{value:.{decimals}f}".endswith("0") for value in known):
        decimals -= 1
    return [_with_decimals(value, decimals) for value in values]


def _with_decimals(value: float | None, decimals: int) -> str:
    if value is None or math.isnan(value) or (value == 0 and decimals > SIGNIFICANT_DIGITS):
        return format_number(value)
    return f"{value:z,.{decimals}f}"


def span(low: float, high: float) -> Message | str:
    """An interval as "0.81 to 0.86", or a dash where there is none."""
    if math.isnan(low) or math.isnan(high):
        return format_number(None)
    low_text, high_text = rounded_alike([low, high])
    return say("report.span", low=low_text, high=high_text)


@dataclass(frozen=True)
class WordedTable:
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    left_out: str
    ends_in_sentences: bool  # A narrow page puts such a last column under each row.


def _is_sentence(cell: Cell) -> bool:
    return isinstance(cell, Message) and len(cell.text("en")) >= SHORTEST_SENTENCE


def word_table(table: Tabular, lang: str, most_rows: int | None = MOST_TABLE_ROWS) -> WordedTable:
    rows = table.rows[:most_rows]
    columns = list(zip(*rows, strict=True)) or [()] * len(table.header)
    numeric = [all(cell is None or isinstance(cell, numbers.Real) for cell in column) for column in columns]
    worded = [
        rounded_alike(column) if is_numeric else [words(cell, lang) for cell in column]
        for column, is_numeric in zip(columns, numeric, strict=True)
    ]
    more = len(table.rows) - len(rows)
    return WordedTable(
        header=[words(name, lang) for name in table.header],
        rows=[list(row) for row in zip(*worded, strict=True)],
        numeric=[
            is_numeric or all(map(_WRITTEN_NUMBER.fullmatch, column))
            for column, is_numeric in zip(worded, numeric, strict=True)
        ],
        left_out=say("report.rows-left-out", count=more).text(lang) if more else "",
        ends_in_sentences=len(columns) > 1 and any(_is_sentence(cell) for cell in columns[-1]),
    )
