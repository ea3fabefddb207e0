"""Finds where a table begins in a sheet or text file, from its top rows."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, takewhile

from foldwise.messages import say
from foldwise.table.layout.clues import (
    COLUMNS_LOOKED_AT,
    YEARS,
    Row,
    is_units_row,
    is_value,
    is_word,
    recurs,
    value_columns,
)
from foldwise.table.layout.names import loose
from foldwise.table.layout.tiers import described, with_expected_tiers, with_needed_tiers
from foldwise.table.notes import Notes, shorten
from foldwise.table.values.numbers import parse_number
from foldwise.table.values.spelling import MISSING

TOP_ROWS = 80
MOST_ROWS_ABOVE = 50
FEWEST_RISING_NAMES = 8


@dataclass(frozen=True)
class Heading:
    header: list[str] | None
    start: int  # The number of rows above the first row of data.


def find_heading(
    rows: Sequence[Row], has_header: bool, expected: Collection[str], notes: Notes, most_units_rows: int = 1
) -> Heading:
    """`rows` are the top rows, trimmed. `expected` are names known to be in the header."""
    if not any(map(any, rows)):
        return Heading(None, 0)
    if not has_header:
        start = _first_data_row(rows)
        _note_above(rows[:start], notes)
        return Heading(None, start)
    index = _row_with_most(rows, expected) if expected else None
    if index is None:
        index = _header_row(rows)
        if _looks_like_data(rows[index], rows[index + 1 :]):
            notes.add(say("table.headerless"))
    header = with_expected_tiers(rows, index, expected) if expected else with_needed_tiers(rows, index)
    _note_above(rows[: header.first], notes)
    end = header.last + 1
    if header.last > header.first:
        notes.add(say("table.joined-header", first=str(header.first + 1), last=str(end), names=header.names))
        if end < len(rows) and not any(rows[end]):  # pandas leaves a row here for the index's name.
            end += 1
    filled = [index for index in range(end, len(rows)) if any(rows[index])]
    for index in takewhile(partial(is_units_row, rows), filled[:most_units_rows]):
        notes.add(say("table.units-row", row=str(index + 1), text=_quoted(rows[index])))
        if _follows_gap(rows, index) and not expected:
            notes.add(say("table.maybe-names", row=str(index + 1), names_row=str(header.first + 1)))
        end = index + 1
    return Heading(header.names, end)


def count_expected(rows: Sequence[Row], expected: Collection[str]) -> int:
    """How many of these names the header holds."""
    names = find_heading(rows, True, expected, Notes()).header
    return len(set(map(loose, expected)).intersection(map(loose, names or ())))


def _row_with_most(rows: Sequence[Row], names: Collection[str]) -> int | None:
    """The first of the rows that hold the most of these names."""
    wanted = {loose(name) for name in names}
    best, most = None, 0
    for index, row in enumerate(rows[:MOST_ROWS_ABOVE]):
        found = len(wanted.intersection(map(loose, row)))
        if found > most:
            best, most = index, found
        if 2 * found > len(wanted):
            break
    return best


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _first_data_row(rows: Sequence[Row]) -> int:
    can_have_title = max(map(_filled, rows)) > 2
    for index, row in enumerate(rows):
        if _filled(row) > 1 or (any(row) and not (can_have_title and is_word(max(row)))):
            return index
    return 0


def _header_row(rows: Sequence[Row]) -> int:
    """The first row that is nearly as wide as the table, unless names over numbers follow soon after."""
    widest = max(map(_filled, rows))
    first = next(
        index
        for index, row in enumerate(rows)
        if 2 * _filled(row) > widest or (widest == len(row) == 2 and row[1] and not row[0])
    )
    best = first
    for index in range(first + 1, min(len(rows) - 1, MOST_ROWS_ABOVE)):
        if not _names_values(rows, index):
            continue
        is_wider = all(_is_wider(rows[index], row) for row in rows[first:index])
        after_remark = (
            index == best + 1 and _is_remark(rows[best]) and _named(rows[index]) >= _named(rows[best])
        )
        if (
            is_wider
            or after_remark
            or (_follows_gap(rows, index) and rows[index] != rows[best] and not _names_values(rows, best))
        ):
            best = index
    return best


def _follows_gap(rows: Sequence[Row], index: int) -> bool:
    """In a file where every second line is empty, none does."""
    return not any(rows[index - 1]) and index + 1 < len(rows) and any(rows[index + 1])


def _is_remark(row: Row) -> bool:
    """Such as `# made by hand, in May` or `Sales, 2024`, which a comma has cut to the table's width."""
    return row[0].startswith("# ") or (is_word(row[0]) and len(row) == 2 and is_value(row[1]))


def _is_wider(row: Row, above: Row) -> bool:
    """A repeated name does not make the row above narrower, unless it holds only the names of groups."""
    are_questions = len("".join(row)) > 2 * len("".join(above))
    own_names = described(above, row)
    if _filled(above) >= _filled(row) and (2 * own_names >= _filled(above) or (own_names and are_questions)):
        return False
    return _named(row) > _named(above)


def _named(row: Row) -> int:
    return len(set(row) - {""})


def _names_values(rows: Sequence[Row], index: int) -> bool:
    """Whether a row holds only words, over every column of numbers or dates but for an unnamed first."""
    row = rows[index][:COLUMNS_LOOKED_AT]
    if not any(row) or not all(is_word(text) for text in row if text):
        return False
    columns = value_columns(rows[index + 1 :])
    named = [column for column in columns if column < len(row) and row[column]]
    data = [other for other in rows[index + 1 :] if any(map(is_value, other[:COLUMNS_LOOKED_AT]))]
    return bool(named) and set(columns) - set(named) <= {0} and not recurs(row, data, named)


def _looks_like_data(header: Row, below: Sequence[Row]) -> bool:
    header = header[:COLUMNS_LOOKED_AT]
    over_values = [header[column] for column in value_columns(below) if column < len(header)]
    if over_values:
        values = [text for text in over_values if text not in MISSING]
        return bool(values) and all(map(is_value, values)) and not _are_numbered_names(values)
    named = [column for column, text in enumerate(header) if text]
    return 2 * recurs(header, below, named) >= len(named)


def _are_numbered_names(texts: Sequence[str]) -> bool:
    """Such as 0, 1, 2, or years, or wavelengths."""
    numbers = [parse_number(text).usual for text in texts]
    if any(map(math.isnan, numbers)):
        return len(texts) > 2 and all(math.isnan(number) for number in numbers)
    steps = {second - first for first, second in pairwise(numbers)}
    counts_up = steps == {1} and (numbers[0] in (0, 1) or numbers[0] in YEARS)
    return counts_up or (len(numbers) >= FEWEST_RISING_NAMES and min(steps) > 0)


def _quoted(row: Row) -> str:
    return shorten(" ".join(filter(None, row)))


def _note_above(rows: Sequence[Row], notes: Notes) -> None:
    if first := next((row for row in rows if any(row)), None):
        notes.add(say("table.title", row=str(len(rows) + 1), text=_quoted(first)))
