"""Remarks below a table, known by their shape: words without values, unlike the cells above them."""

import re
from collections.abc import Sequence

from foldwise.table.layout.clues import Row, is_value, is_word, value_columns
from foldwise.table.values.quantities import any_quantity
from foldwise.table.values.readings import UNREADABLE

RARE_SHARE = 0.2
MOST_WORDS_IN_A_NAME = 3
LONGEST_UNIT = 3

_SHAPES = (
    re.compile(r"^[\W¹²³⁰-⁹①-⑳](?!\d+$)"),  # * estimated, (6 rows), ¹ revised
    re.compile(r"^(?:\d\d?[.)/）、]|[a-z][)/]|\d )(?!\d)"),  # 1) revised
    re.compile(r"\D[:：]| = "),  # Source: census, p = provisional
    re.compile(r"(?:\w{4}[.!]|。)$"),  # A sentence's end, as that of `Acme Inc.` is not.
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")  # Chinese and Japanese have no spaces.


def may_be_remark(row: Row) -> bool:
    """Words alone in a row, or words in several cells that begin as a remark does."""
    if _is_lone_words(row):
        return True
    texts = list(filter(None, row))
    return len(texts) > 1 and _is_unlike(texts[0], []) and not any(map(is_value, texts))


def ends_in_remark(rows: Sequence[Row], numbers: Sequence[int]) -> bool:
    """Whether the last of these filled rows is a remark. `numbers` are their places in the file."""
    first = len(rows)
    while first > 1 and may_be_remark(rows[first - 1]):
        first -= 1
    body = rows[:first]
    if first == len(rows) or sum(map(_is_lone_words, body)) > RARE_SHARE * len(body):
        return False
    if not _is_lone_words(rows[-1]):
        return _is_remark(rows[-1], body)
    # Whatever follows a gap or a remark is below the table too.
    step = numbers[1] - numbers[0]
    return any(
        numbers[index] - numbers[index - 1] > step or _is_remark(rows[index], body)
        for index in range(first, len(rows))
    )


def _is_lone_words(row: Row) -> bool:
    return len(row) > 1 and row.count("") == len(row) - 1 and is_word(max(row))


def _is_remark(row: Row, body: Sequence[Row]) -> bool:
    filled = [(position, text) for position, text in enumerate(row) if text]
    if any(other[position] == text for position, text in filled for other in body):
        return False
    position, text = filled[0]
    if _is_measure(text):
        return False
    of_values = value_columns(body)
    is_unlike = _is_unlike(text, [other[position] for other in body if other[position]])
    if len(filled) == 1:
        return is_unlike or position in of_values
    # Where a row of data would have values, this one has words.
    return is_unlike and any(position in of_values and is_word(text) for position, text in filled)


def _is_measure(text: str) -> bool:
    """Such as `<5` or `12 kg`, but not `1 revised`."""
    reading = any_quantity(text)
    return reading is not UNREADABLE and len(reading.mark) <= LONGEST_UNIT


def _is_unlike(text: str, cells: Sequence[str]) -> bool:
    """Whether the text has a remark's shape that is rare among these cells, or more words than any."""
    for shape in _SHAPES:
        if shape.search(text) and sum(bool(shape.search(cell)) for cell in cells) <= RARE_SHARE * len(cells):
            return True
    return _words(text) > max([MOST_WORDS_IN_A_NAME, *map(_words, cells)])


def _words(text: str) -> int:
    return len(_WORD.findall(text))
