"""Settles the suffixes that can mean two things: m is metres or millions, and CR a credit or a crore.

A currency sign, a debit or a second magnitude in the column settles them. Failing that, the sizes of the
column's bare numbers give a guess.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from foldwise.table.cells import Distinct
from foldwise.table.schema import ColumnType, Cr
from foldwise.table.values.numbers import CURRENCY, parse_number
from foldwise.table.values.quantities import CRORE, LETTERS, MAGNITUDE, USUAL_LETTERS, any_quantity, unit_key
from foldwise.table.values.readings import UNREADABLE, Form
from foldwise.table.values.spelling import half_width

LEAST_UNIT_SHARE = 0.25  # A unit on fewer cells may not be the bare numbers' unit.
MOST_OTHER_UNITS_SHARE = 0.1
WIDEST_USUAL_RANGE = 5  # Its upper end over its lower.

_LETTERS_THAT_STAND_ALONE = "kKM"  # With no other in their column: 5B alone is as likely bytes.
_NAMES_A_UNIT = re.compile("(?:(?<![a-z])t|T)(?:emp(?![ol])|EMP)|温|(?i:kelvin|months|molar)")
_HAS_CURRENCY = re.compile(rf"{CURRENCY}|^(?:Rs|INR)")
_SUFFIX = re.compile(rf"(?<![A-Za-z])(?:[{''.join(LETTERS)}]|(?i:[cd]r|debit|la[ck]h?s?))(?![A-Za-z])|[借贷]")
_CR = re.compile(r"(?<![a-z])cr(?![a-z])", re.IGNORECASE)
_SIDE_OF_ACCOUNT = re.compile(r"(?<![a-z])(?:dr|db|debit)(?![a-z])|[借贷]", re.IGNORECASE)
_NUMBERED = re.compile(r"[cd]r\.? \d+", re.IGNORECASE)
_WITH_ONE_CAPITAL = re.compile(r"-?[\d.]+ ?[A-Z]")
_PAIR = re.compile(r"(\d{1,15})-(\d{1,15})")


class Meanings(NamedTuple):
    letters: str  # Those that multiply.
    cr: Cr = ""
    guessed: str = ""  # A cell whose suffix may well mean the other thing.


def as_quantities(column: ColumnType, distinct: Distinct) -> ColumnType | None:
    """The column with the magnitudes and the unit that its cells show. None if they are no quantity."""
    sample = distinct.filled_sample
    if _are_paired_codes(sample) and not column.kind_is_given:
        return None
    letters, cr, _ = meanings(column.name, distinct)
    readings = [any_quantity(text, letters, cr) for text in sample]
    units = Counter(reading.mark for reading in readings if Form.UNIT in reading.forms)
    unit = max(units, key=units.__getitem__, default="")
    alike = sum(count for other, count in units.items() if unit_key(other) == unit_key(unit))
    if alike < LEAST_UNIT_SHARE * len(sample):
        unit, alike = "", 0
    if units.total() - alike > max(1, MOST_OTHER_UNITS_SHARE * len(sample)) and not column.kind_is_given:
        return None
    return replace(column, notation="quantity", unit=unit, magnitudes=letters, cr=cr)


def _are_paired_codes(sample: Sequence[str]) -> bool:
    """The ends of a range are alike in size. Those of a telephone number, or of plot 3-47, are not."""
    ratios = [int(pair[2]) / (int(pair[1]) + 1) for pair in map(_PAIR.fullmatch, sample) if pair]
    return 2 * len(ratios) > len(sample) and median(ratios) > WIDEST_USUAL_RANGE


def meanings(name: str, distinct: Distinct) -> Meanings:
    # The sample alone could miss the one refund among a thousand payments.
    by_suffix = {match[0]: text for text in distinct.texts if (match := _SUFFIX.search(text))}
    cells = [half_width(text) for text in dict.fromkeys([*distinct.filled_sample, *by_suffix.values()])]
    sided = [text for text in cells if Form.SIDE in any_quantity(text, cr="credit").forms]
    credits, debits = list(filter(_CR.search, sided)), list(filter(_SIDE_OF_ACCOUNT.search, sided))
    if not (credits and debits):  # By themselves, CR 1041 is a code, and 60 dB is loud.
        credits = [text for text in credits if not _NUMBERED.fullmatch(text)]
        debits = [text for text in debits if not _NUMBERED.fullmatch(text) and "db" not in text.lower()]
    found = _letter_meanings(
        name, [text for text in cells if text not in sided], bool(credits and not debits)
    )
    if debits:
        return found._replace(cr="credit")
    if any(Form.MAGNITUDE in any_quantity(text, found.letters).forms for text in cells if text not in sided):
        return found._replace(cr="crore")
    if not credits:
        return found
    if not (bare := _bare_sizes(cells)):
        return Meanings(found.letters, "credit", credits[0])
    return Meanings(found.letters, "crore" if _is_nearer(CRORE, credits, bare) else "refund", credits[0])


def _letter_meanings(name: str, cells: Sequence[str], may_have_crores: bool) -> Meanings:
    """In `£5m`, or in `5m` beside `300k`, the m is a million. Alone, or beside `3km`, it is a unit."""
    lettered: dict[str, str] = {}
    after_letters, units = set(), []
    has_word = may_have_crores
    is_spaced = False
    for text in cells:
        reading = any_quantity(text, letters="")
        has_word |= Form.MAGNITUDE in reading.forms
        if Form.UNIT not in reading.forms:
            continue
        if (magnitude := MAGNITUDE.match(reading.mark)) and magnitude["letter"]:
            lettered[text] = magnitude["letter"]
            after_letters.add(reading.mark[1:].strip())  # As `views` is in `5K views`.
            is_spaced |= f" {reading.mark}" in text
        else:
            units.append(reading.mark)
    letters = set(lettered.values())
    factors = {LETTERS[letter] for letter in letters}
    if sum(unit not in after_letters for unit in units) > MOST_OTHER_UNITS_SHARE * len(cells):
        return Meanings("")
    if "L" in letters and max(factors) > LETTERS["L"]:  # Who counts in lakhs has no millions.
        return Meanings("")
    if not letters:
        return Meanings(usual_letters(name))
    if has_word or len(factors) > 1 or any(map(_HAS_CURRENCY.search, lettered)):
        return Meanings("".join(LETTERS))

    is_unit = letters - set(_LETTERS_THAT_STAND_ALONE) or (is_spaced and "k" not in letters)
    usual = "" if is_unit else usual_letters(name)
    (factor,), example = factors, next(iter(lettered))
    if usual and factor == LETTERS["K"]:
        return Meanings(usual)
    if bare := _bare_sizes(cells):
        multiplies = _is_nearer(factor, list(lettered), bare)
        return Meanings("".join(LETTERS) if multiplies else usual, guessed=example)
    # A unit that every cell has is only taken off, which changes no answer.
    return Meanings(usual, guessed=example if usual else "")


def guessed_duration(durations: Iterable[str]) -> str:
    """A doubtful one, if each is a number and a capital: 3M may be months, and 8 H a German credit."""
    examples = {}
    for text in map(half_width, durations):
        if not _WITH_ONE_CAPITAL.fullmatch(text):
            return ""
        examples[text[-1]] = text
    return examples.get("M") or examples.get("H", "")


def _bare_sizes(cells: Sequence[str]) -> list[float]:
    return _sizes([text for text in cells if parse_number(text) is not UNREADABLE])


def _sizes(cells: Sequence[str]) -> list[float]:
    """The powers of ten of the numbers as written. Zero has none, and is the same in every unit."""
    readings = (any_quantity(text, "", "credit") for text in cells)
    values = (abs(each.other if math.isnan(each.usual) else each.usual) for each in readings)
    return [math.log10(value) for value in values if 0 < value < math.inf]


def _is_nearer(factor: float, cells: Sequence[str], bare: Sequence[float]) -> bool:
    """Whether multiplying these cells brings them nearer to the bare numbers."""
    sizes = _sizes(cells)
    return bool(sizes) and median(bare) - median(sizes) > math.log10(factor) / 2


def usual_letters(name: str) -> str:
    """The letters that multiply, unless the cells show otherwise. As a temperature, 300K is kelvin."""
    return "" if _NAMES_A_UNIT.search(name) else USUAL_LETTERS
