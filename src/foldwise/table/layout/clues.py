"""What a cell or a row looks like, from its text alone."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from foldwise.table.values.dates import parse_date
from foldwise.table.values.numbers import parse_number
from foldwise.table.values.readings import UNREADABLE
from foldwise.table.values.spelling import MISSING

COLUMNS_LOOKED_AT = 60
ROWS_COMPARED = 12
MOST_UNITS_ROWS = 3  # Survey tools and data loggers describe their columns in several.
YEARS = range(1800, 2200)

_AMOUNT = re.compile(r"(?!\d+[a-z]?[.)] \D)\d\S*(?: \S+)?")  # Such as `52 kg`, but no numbered question.

Row = Sequence[str]


def is_value(text: str) -> bool:
    """Whether a cell is a number or a date."""
    return len(text) < 100 and _is_value(text)


@lru_cache(maxsize=4096)
def _is_value(text: str) -> bool:
    return parse_number(text) is not UNREADABLE or parse_date(text) is not UNREADABLE


def is_word(text: str) -> bool:
    return text not in MISSING and not is_value(text)


def value_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold mostly numbers or dates in the first of these rows."""
    body = [row[:COLUMNS_LOOKED_AT] for row in rows if any(row)][:ROWS_COMPARED]
    columns = ([text for text in texts if text not in MISSING] for texts in zip_longest(*body, fillvalue=""))
    return [index for index, texts in enumerate(columns) if 4 * sum(map(is_value, texts)) > 3 * len(texts)]


def recurs(row: Row, below: Sequence[Row], columns: Sequence[int]) -> int:
    """In how many of these columns the row's cell comes again, in rows that are not copies of it."""
    others = [other for other in below if other[: len(row)] != row]
    return sum(any(other[column : column + 1] == [row[column]] for other in others) for column in columns)


def is_units_row(rows: Sequence[Row], index: int) -> bool:
    row = rows[index][:COLUMNS_LOOKED_AT] if index < len(rows) else []
    if not any(row) or any(is_value(text) or _AMOUNT.fullmatch(text) for text in row):
        return False
    below = rows[index + 1 :]
    words = [column for column, text in enumerate(row) if is_word(text)]
    if not words and all(set(text) <= set("-–—") for text in row):  # No column has a unit.
        words = [column for column, text in enumerate(row) if text]
    units = set(words).intersection(value_columns(below))
    questions = [
        column for column in words if column not in units and _is_question(row[column], below, column)
    ]
    is_unlike_data = len(units) + len(questions) >= 2 or 0 < len(units) == len(words)
    return is_unlike_data and not recurs(row, below, words)


def _is_question(text: str, below: Sequence[Row], column: int) -> bool:
    """Whether the text stands over a few answers that keep coming, and is longer than any of them."""
    cells = [row[column] for row in below[MOST_UNITS_ROWS - 1 :] if column < len(row) and row[column]]
    answers = set(cells)
    return 0 < 3 * len(answers) <= len(cells) and len(text) > max(map(len, answers))
