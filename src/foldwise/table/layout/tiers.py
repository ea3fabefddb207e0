"""Headers of several rows, in which `Morning` stands over `heat` and `damp`."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from foldwise.table.layout.clues import COLUMNS_LOOKED_AT, YEARS, Row, is_units_row, is_value, recurs
from foldwise.table.layout.names import loose

MOST_TIERS = 3


class Header(NamedTuple):
    names: list[str]
    first: int  # The rows that it takes up.
    last: int


def with_needed_tiers(rows: Sequence[Row], index: int) -> Header:
    """The header in row `index`, with as many rows around it as it takes to tell the columns apart.

    A name that needs no help stays as it is.
    """
    best = Header(list(rows[index]), index, index)
    if _distinct(best.names[1:]) == len(best.names) - 1 and best.names[0] not in best.names[1:]:
        return best  # An unnamed first column is only an index.
    if is_units_row(rows, index + 1) and _describes(rows[index + 1], best.names):
        return best  # A survey's questions stand under their names, and are no part of them.
    for first, last in _spans(rows, index):
        if not all(_names_parts(rows, below) for below in range(index + 1, last + 1)):
            continue
        stacks = _stacks(rows[first : last + 1])
        own = [stack[index - first] for stack in stacks]
        unique = {name for name, count in Counter(own).items() if name and count == 1}
        if first < index < last:  # A name in the middle says little by itself.
            unique.clear()
        names = [name if name in unique else _joined(stack) for name, stack in zip(own, stacks, strict=True)]
        if _distinct(names) > _distinct(best.names):
            best = Header(names, first, last)
    return best


def _describes(row: Row, names: Row) -> bool:
    """Whether the row says more of columns that have names already, most of them their own."""
    above = [name for name, text in zip_longest(names, row, fillvalue="") if text]
    return all(above) and 2 * described(names, row) >= len(above)


def described(names: Row, below: Row) -> int:
    """How many columns have a name of their own, and other words below it."""
    counts = Counter(names)
    pairs = zip(names, below, strict=False)
    return sum(bool(name) and counts[name] == 1 and text not in ("", name) for name, text in pairs)


def with_expected_tiers(rows: Sequence[Row], index: int, expected: Collection[str]) -> Header:
    """The header in row `index`, with those rows around it that give more of the expected names."""
    best = Header(list(rows[index]), index, index)
    for first, last in _spans(rows, index):
        wanted = set(map(loose, expected))
        names = [
            next((name for name in (_joined(stack), *stack[::-1]) if loose(name) in wanted), _joined(stack))
            for stack in _stacks(rows[first : last + 1])
        ]
        if len(wanted.intersection(map(loose, names))) > len(wanted.intersection(map(loose, best.names))):
            best = Header(names, first, last)
    return best


def _spans(rows: Sequence[Row], index: int) -> list[tuple[int, int]]:
    """The first and last of each run of rows around `index` that could all be names, the shortest first."""
    return [
        (first, first + height - 1)
        for height in range(2, MOST_TIERS + 1)
        for first in range(max(0, index - height + 1), min(index, len(rows) - height) + 1)
        if all(_could_be_tier(rows[other]) for other in range(first, first + height) if other != index)
    ]


def _could_be_tier(row: Row) -> bool:
    """Words or years, and not just a title in the first cell."""
    values = filter(is_value, row[:COLUMNS_LOOKED_AT])
    return any(row[1:]) and all(text.isdecimal() and int(text) in YEARS for text in values)


def _names_parts(rows: Sequence[Row], index: int) -> bool:
    """Whether a row is no data: it has words over numbers, or the same few names under several groups."""
    if is_units_row(rows, index):
        return True
    row = rows[index]
    pairs = _stacks(rows[index - 1 : index + 1])
    groups = [tuple(part for _, part in group) for _, group in groupby(pairs, key=lambda pair: pair[0])]
    repeats = Counter(group for group in groups if _distinct(group) == len(group) > 1)
    filled = [column for column, text in enumerate(row) if text]
    return max(repeats.values(), default=0) > 1 and not recurs(row, rows[index + 1 :], filled)


def _stacks(tiers: Sequence[Row]) -> list[list[str]]:
    """Each column's names from the top down. A group's name is written once, over its first column."""
    stacks = [list(stack) for stack in zip_longest(*tiers, fillvalue="")]
    for left, stack in pairwise(stacks):
        blanks_on_top = next((tier for tier, text in enumerate(stack) if text), 0)
        # A name with nothing new below it is a column's own, and heads no group.
        if len(set(left) - {""}) > 1:
            stack[:blanks_on_top] = left[:blanks_on_top]
    return stacks


def _joined(stack: Sequence[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, stack)))


def _distinct(names: Sequence[str]) -> int:
    return len(set(names) - {""})
