"""Decides whether a column holds numbers or dates, and how they are written."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from foldwise.messages import InputError, say
from foldwise.table.cells import (
    DATES,
    LARGEST_EXACT_WHOLE,
    Cells,
    Distinct,
    Texts,
    are_whole,
    as_text,
    is_declared,
    is_text,
)
from foldwise.table.formats.source import Source
from foldwise.table.notes import Notes, shorten
from foldwise.table.schema import ColumnType
from foldwise.table.values import doubts
from foldwise.table.values.dates import MICROSECONDS, date_values, first_year, plain_dates
from foldwise.table.values.levels import note_missing
from foldwise.table.values.notations import best_notation, readings_of
from foldwise.table.values.numbers import in_seconds, note_number_spellings, plain_numbers, without_infinities
from foldwise.table.values.overrules import without_codes
from foldwise.table.values.readings import Form, Readings
from foldwise.table.values.spelling import ALWAYS_MISSING

MOST_OWN_MISSING = 20
PADDED_SHARE = 0.05

Typed = tuple[ColumnType, np.ndarray]


class Inference:
    """Types one table's columns, and remembers what each shows about the others."""

    def __init__(self, source: Source, rows: np.ndarray, notes: Notes) -> None:
        self.source, self.rows, self.notes = source, rows, notes
        self.gaps: Counter[str] = Counter()  # The most cells of one column that each spelling left missing.
        self.respelled: set[str] = set()  # Number columns whose values do not tell how they were written.
        self.own_missing_rows: dict[tuple[str, str], np.ndarray] = {}
        self._thousands_mark = ""

    def values(self, column: ColumnType, cells: Cells, zone: str) -> Typed | Distinct:
        """The column as numbers or dates or, if it is neither, its spellings."""
        found = self._found(column, cells, zone)
        if isinstance(found, Distinct):
            return found
        column, values = found
        values = np.asarray(without_codes(column, values, self.notes))
        if column.kind == "date":
            doubts.doubt_dates(column.name, values, self.notes)
            return _measured_dates(column, values), values
        if not column.kind_is_given and doubts.are_postcodes(column.name, values):
            self.notes.column("table.postcodes", column.name)
            self.respelled.discard(column.name)
            return Distinct(values, self.rows)
        return self._measured_numbers(column, values)

    def _found(self, column: ColumnType, cells: Cells, zone: str) -> Typed | Distinct:
        given = column.kind if column.kind_is_given else None
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind == "M" and given != "number":
                if zone:
                    self.notes.column("table.utc", column.name)
                return replace(column, kind="date", utc=bool(zone), zone=zone), cells
            if cells.dtype.kind == "m" and given != "date":
                return replace(column, notation="h:mm"), in_seconds(column.name, cells, self.notes)
            if cells.dtype.kind == "f" and given != "date":
                return column, cells
        elif is_declared(cells) and not given:
            return Distinct(cells, self.rows)
        elif is_text(cells) and (found := self._plain(column, cells, given)):
            return found
        return self._written(column, Distinct(cells, self.rows))

    def _plain(self, column: ColumnType, cells: Texts, given: str | None) -> Typed | Distinct | None:
        """The quick way, for a column that Arrow's own parsers can read."""
        comma = self.source.decimal_comma if self.source.has_semicolons else bool(self.source.decimal_comma)
        if given != "date" and (plain := plain_numbers(cells, comma)):
            are_words = set(plain.missing) - ALWAYS_MISSING and np.isnan(plain.values).all()
            if not given and (are_words or self._are_codes(column.name, cells, plain.values)):
                return Distinct(cells, self.rows)
            self._saw_missing(column.name, plain.missing)
            if not are_whole(plain.values):
                self.respelled.add(column.name)
                if comma:
                    self.notes.column("table.decimal-comma", column.name)
                if not given:
                    doubts.doubt_spellings(column.name, cells, plain.values, self.notes)
            return replace(column, decimal=",") if comma else column, plain.values
        if given != "number" and (plain := plain_dates(cells)) and not np.isnat(plain.values).all():
            self._saw_missing(column.name, plain.missing)
            return replace(column, kind="date"), plain.values
        return None

    def _written(self, column: ColumnType, distinct: Distinct) -> Typed | Distinct:
        """The slow way, a spelling at a time."""
        if not any(distinct.sample()):
            return column, np.full(len(self.rows), np.nan).astype(DATES if column.kind == "date" else float)
        best = best_notation(column, distinct)
        if best is None and column.kind_is_given:
            example, kind = (
                shorten((distinct.filled_sample or distinct.sample())[0]),
                say(f"table.{column.kind}s"),
            )
            raise InputError("table.not-that-kind", column=column.name, kind=kind, text=example)
        if best is None:
            return distinct
        column, readings = best
        if column.kind == "date":
            return self._written_dates(column, readings)
        return self._written_numbers(column, readings)

    def _written_numbers(self, column: ColumnType, readings: Readings) -> Typed | Distinct:
        name, distinct = column.name, readings.distinct
        comma = self._has_decimal_comma(name, readings)
        values = distinct.spread(readings.by_spelling(comma), np.nan)
        if not column.kind_is_given and self._are_codes(name, as_text(distinct.cells), values):
            return distinct
        note_number_spellings(name, readings, comma, self.notes)
        doubts.doubt_suffix(name, readings, values, self.notes)
        if not column.kind_is_given:
            doubts.doubt_stray_words(name, readings, self.notes)
        self.respelled.add(name)
        unit = column.unit or "%" * ("%" in readings.marks)
        return replace(
            column, decimal="," if comma else ".", missing=self._gaps(name, readings), unit=unit
        ), values

    def _has_decimal_comma(self, name: str, readings: Readings) -> bool:
        for shown in (readings.shows_other, self.source.decimal_comma):
            if shown is not None:
                return shown
        example = next(iter(readings.distinct.texts_of(readings.ambiguous)), None)
        if example is None or ("," not in example and not self.source.has_semicolons):
            return False
        # Beside 985, a number like 1,234 is a thousand: decimals would not always come in threes.
        if (np.abs(readings.usual[readings.readable & ~readings.ambiguous]) >= 100).any():
            self._thousands_mark = "," if "," in example else "."
            return self._thousands_mark == "."
        is_grouped = (
            self._thousands_mark in example if self._thousands_mark else not self.source.has_semicolons
        )
        self.notes.column(
            "table.guessed-thousands" if is_grouped else "table.guessed-decimal", name, [example]
        )
        return ("," in example) != is_grouped

    def _written_dates(self, column: ColumnType, readings: Readings) -> Typed:
        name, distinct = column.name, readings.distinct
        day_first = readings.shows_other
        if day_first is None and readings.ambiguous.any():
            day_first = self.source.day_first
        if day_first is None and readings.ambiguous.any():
            day_first = not readings.having(Form.SLASHES).any() or self.source.has_semicolons
            if not readings.having(Form.POINTS).any():
                self.notes.column("table.guessed-date-order", name, distinct.texts_of(readings.ambiguous))
        zones: Counter[str] = Counter()
        for zone in set(readings.marks) - {""}:
            zones[zone] = readings.count(readings.marks == zone)
        zone = max(sorted(zones), key=zones.__getitem__, default="")
        column = replace(column, day_first=day_first, utc=bool(zone), zone=zone)
        if (is_short := readings.having(Form.SHORT_YEAR)).any():
            column = replace(column, first_year=first_year(readings.by_spelling(False)[is_short], short=True))
            readings = readings_of(column, distinct)
            doubts.doubt_year_first(name, readings, self.notes)
        values = date_values(column, readings, day_first, self.notes)
        return replace(column, missing=self._gaps(name, readings)), values

    def _measured_numbers(self, column: ColumnType, values: np.ndarray) -> Typed:
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if low == -np.inf or high == np.inf:
            return self._measured_numbers(
                column, without_infinities(column.name, values, self.rows, self.notes)
            )
        if math.isnan(low):
            return replace(column, blank_share=1.0), values
        column = replace(column, low=low, high=high, blank_share=blank_share(np.isnan(values)))
        doubts.doubt_numbers(column, values, self.notes)
        return column, values

    def _saw_missing(self, name: str, counts: dict[str, int]) -> None:
        for text, count in counts.items():
            self.gaps[text.casefold()] = max(count, self.gaps[text.casefold()])
        note_missing(name, counts, self.notes)

    def _gaps(self, name: str, readings: Readings) -> tuple[str, ...]:
        """Notes the cells that hold no value, and returns the column's own words for that."""
        distinct, stray = readings.distinct, readings.stray
        counts = distinct.counts[readings.missing].tolist()
        self._saw_missing(name, dict(zip(distinct.texts_of(readings.missing), counts, strict=True)))
        self.notes.rows("table.stray", distinct.rows_of(stray), name, distinct.texts_of(stray))
        words = sorted(set(distinct.texts_of(stray & (distinct.counts > 1))))[:MOST_OWN_MISSING]
        for word in words:
            is_word = np.array([text == word for text in distinct.texts])
            self.own_missing_rows[name, word] = distinct.rows_of(is_word)
        return tuple(words)

    def _are_codes(self, name: str, cells: Texts, values: np.ndarray) -> bool:
        """Whether reading the digits as numbers would lose something: leading zeros, or the last digits."""
        if not are_whole(values):
            return False
        texts = pc.utf8_trim_whitespace(cells)
        if np.fmax.reduce(np.abs(values)) >= LARGEST_EXACT_WHOLE:
            digits = pc.ascii_is_decimal(texts).fill_null(False)
            if len(texts.filter(digits).unique()) > len(np.unique(values[np.asarray(digits)])):
                self.notes.column("table.long-codes", name)
                return True
        padded = texts.filter(pc.and_(pc.starts_with(texts, "0"), pc.not_equal(texts, "0")))
        padded = padded.filter(pc.ascii_is_decimal(padded))
        if not len(padded):
            return False
        lengths = pc.binary_length(texts.filter(~np.isnan(values)))
        if len(padded) < PADDED_SHARE * len(lengths) and len(lengths.unique()) > 1:
            self.respelled.add(name)
            return False  # A slip of the hand among real numbers.
        self.notes.column("table.codes", name, [padded[0].as_py()])
        return True


def blank_share(is_blank: np.ndarray) -> float:
    return np.count_nonzero(is_blank) / len(is_blank)


def _measured_dates(column: ColumnType, values: np.ndarray) -> ColumnType:
    is_blank = np.isnat(values)
    column = replace(column, blank_share=blank_share(is_blank))
    if is_blank.all():
        return column
    moments = values[~is_blank].view(np.int64)
    ends = np.array([moments.min(), moments.max()])
    low, high = (end / MICROSECONDS for end in ends.tolist())
    if column.first_year == ColumnType.first_year:  # No two-digit years have settled it.
        column = replace(column, first_year=first_year(ends))
    return replace(column, low=low, high=high)
