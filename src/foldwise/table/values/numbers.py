"""Numbers as people write them: 1,234.5 and 1.234,5, 12%, $5, (300), １２."""

import math
import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.table.cells import Texts
from foldwise.table.notes import Notes
from foldwise.table.values.readings import (
    UNREADABLE,
    Form,
    Parser,
    PlainColumn,
    Reading,
    Readings,
    cast_plain,
    counted,
)
from foldwise.table.values.spelling import half_width

LONGEST_NUMBER = 400
TRUTH_VALUES = {"false": 0.0, "true": 1.0}

CURRENCY = r"(?:US|HK|NT|[ACRS])?\$|[€£¥₹₩₽₺₫฿]|USD|EUR|GBP|CNY|RMB|JPY|CHF"
_DECORATED = re.compile(
    rf"(?P<sign>[-+−–]?) ?(?P<before>{CURRENCY})? ?(?P<late_sign>[-+−]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*[\d.,])?)(?P<exponent>[eE][-+]?\d+)?(?P<last_sign>-?)"
    rf" ?(?P<after>%|美?元|{CURRENCY})?",
    re.ASCII,
)
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
# Thousands in threes or, as in India, in twos before the last three.
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")
_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?")
_FROM_POINT = str.maketrans("", "", ",'’ ")
_FROM_COMMA = str.maketrans(",", ".", ".'’ ")
_FORM_NOTES = {
    Form.MAGNITUDE: "table.magnitudes",
    Form.SIDE: "table.sides",
    Form.BOUND: "table.bounds",
    Form.RANGE: "table.ranges",
    Form.DURATION: "table.durations",
}
# What is said of a column only while it is read as numbers.
NUMBER_NOTES = frozenset(_FORM_NOTES.values()) | {
    f"table.{name}"
    for name in [
        "decimal-comma",
        "other-decimal",
        "thousands",
        "guessed-thousands",
        "guessed-decimal",
        "guessed-suffix",
        "percent",
        "unit",
        "currency",
        "currencies",
        "maybe-answers",
        "maybe-labels",
        "maybe-numbered-labels",
    ]
}
_GROUPED = {False: re.compile(r"\d[,'’\s]\d{3}"), True: re.compile(r"\d[.'’\s]\d{3}")}


def parse_number(text: str) -> Reading:
    """The value with a decimal point, and with a decimal comma."""
    if len(text) > LONGEST_NUMBER:
        return UNREADABLE
    text = half_width(text)
    in_brackets = text[:1] == "(" and text[-1:] == ")"  # An accountant's minus.
    match = _DECORATED.fullmatch(text[1:-1] if in_brackets else text)
    if match is None:
        return Reading(math.inf, math.inf) if _INFINITE.fullmatch(text) else UNREADABLE
    sign, before, late_sign, digits, exponent, last_sign, after = match.groups("")
    sign += late_sign + last_sign + "-" * in_brackets
    if len(sign) > 1:
        return UNREADABLE
    factor = 1 if sign in ("", "+") else -1
    point = float(digits.translate(_FROM_POINT) + exponent) if _WITH_POINT.fullmatch(digits) else math.nan
    comma = float(digits.translate(_FROM_COMMA) + exponent) if _WITH_COMMA.fullmatch(digits) else math.nan
    if math.isnan(point) and math.isnan(comma):
        return UNREADABLE
    if exponent and not math.isnan(point + comma):  # Nobody groups thousands before an exponent.
        point = comma = min(point, comma)
    return Reading(factor * point, factor * comma, after or before)


def parse_truth(text: str) -> Reading:
    value = TRUTH_VALUES.get(text.lower())
    return UNREADABLE if value is None else Reading(value, value)


def with_unit(parse: Parser, unit: str) -> Parser:
    """A parser that also reads `52 kg`, where the unit is kg."""

    def parse_with_unit(text: str) -> Reading:
        bare = half_width(text).removesuffix(unit).rstrip()
        reading = parse(bare)
        has_unit = reading is not UNREADABLE and bare != half_width(text)
        return reading._replace(mark=unit, forms=Form.UNIT) if has_unit else reading

    return parse_with_unit if unit else parse


def plain_numbers(cells: Texts, decimal_comma: bool | None) -> PlainColumn | None:
    """While the decimal mark is not known, only numbers without any mark are plain."""
    plain = cast_plain(cells, partial(_cast, decimal_comma=decimal_comma))
    if plain and not plain.missing and np.count_nonzero(gaps := np.isnan(plain.values)) > cells.null_count:
        spellings = counted(pc.utf8_trim_whitespace(cells.filter(gaps)))  # The cast reads NaN by itself.
        return PlainColumn(plain.values, spellings)
    return plain


def _cast(cells: Texts, decimal_comma: bool | None) -> Texts:
    if decimal_comma is not False:
        # A point could be either mark, so it must fail the cast.
        cells = pc.replace_substring(cells, ".", "_")
    if decimal_comma:
        cells = pc.replace_substring(cells, ",", ".")
    return cells.cast(pa.float64())


def note_number_spellings(name: str, readings: Readings, decimal_comma: bool, notes: Notes) -> None:
    distinct = readings.distinct
    odd = readings.only_usual if decimal_comma else readings.only_other
    notes.rows("table.other-decimal", distinct.rows_of(odd), name, distinct.texts_of(odd))
    written = [
        distinct.texts[index] for index in np.flatnonzero(readings.readable & ~odd & ~readings.is_typed)
    ]
    if decimal_comma and any("," in text for text in written):
        notes.column("table.decimal-comma", name)
    if grouped := next(filter(_GROUPED[decimal_comma].search, written), None):
        notes.column("table.thousands", name, [grouped])
    if any("０" <= letter <= "９" for text in written if not text.isascii() for letter in text):
        notes.column("table.full-width", name)
    for form, code in _FORM_NOTES.items():
        if example := next(iter(distinct.texts_of(readings.having(form))), None):
            notes.column(code, name, [example])
    has_unit = readings.having(Form.UNIT)
    units, signs = set(readings.marks[has_unit]) - {"%"}, set(readings.marks[~has_unit]) - {"", "%"}
    if "%" in readings.marks:
        notes.column("table.percent", name)
    if units:
        notes.column("table.unit", name, sorted(units))
    if signs:
        notes.column("table.currency" if len(signs) == 1 else "table.currencies", name, sorted(signs))


def in_seconds(name: str, durations: np.ndarray, notes: Notes) -> np.ndarray:
    notes.column("table.seconds", name)
    return durations / np.timedelta64(1, "s")


def without_infinities(name: str, values: np.ndarray, rows: np.ndarray, notes: Notes) -> np.ndarray:
    infinite = np.isinf(values)
    if not infinite.any():
        return values
    notes.rows("table.infinite", rows[infinite], name)
    return np.where(infinite, np.nan, values)
