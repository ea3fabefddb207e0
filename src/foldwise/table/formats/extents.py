"""Measures a workbook's sheets before they are loaded.

A sheet is loaded as a full rectangle, so one value in a far corner of a tiny file would take gigabytes.
"""

import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from string import ascii_uppercase
from typing import IO, TypeAlias
from xml.parsers import expat

from foldwise.messages import InputError
from foldwise.table import limits
from foldwise.table.formats.files import MEGABYTE, ZIP

Place: TypeAlias = tuple[int, int]  # A row and a column, from 0.
Merge: TypeAlias = tuple[Place, Place]  # The first cell and the last.
Extent: TypeAlias = tuple[int, int]  # How many rows and columns reach to the farthest value.

SCANNED_BYTES = 4_000_000
LONGEST_TAG = 200

_XLSX_FILLED_CELL = re.compile(rb""" r=["']([A-Z]++)(\d++)[^>]*+(?<!/)>(?!</)""")
_XLS_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(.{12})\x00\x00", re.DOTALL)
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)  # Types of record.


def survey(file: IO[bytes]) -> dict[str, list[Merge]] | None:
    """Refuses a workbook that memory could not hold.

    Returns an .ods file's merged cells by sheet, which calamine cannot read. None for any other format.
    """
    start = file.read(len(ZIP))
    if start != ZIP:
        content = file.read(limits.MOST_WORKBOOK_BYTES + 1)
        _check_bytes(len(content))
        _check_extents(list(_xls_extents(content)), len(content))
        return None
    with zipfile.ZipFile(file) as archive:
        size = sum(part.file_size for part in archive.infolist())
        _check_bytes(size)
        extents, open_document = [], _OpenDocument()
        for name in archive.namelist():
            with archive.open(name) as part:
                if name == "content.xml":
                    extents += open_document.extents(part)
                elif "worksheets/" in name.lower() and name.endswith(".xml"):
                    extents.append(_xlsx_extent(part))
                elif re.search(r"worksheets/(?!binaryIndex).*\.bin$", name):
                    extents.append(_xlsb_extent(part.read()))
    _check_extents(extents, size)
    return open_document.merges if "content.xml" in archive.namelist() else None


def _check_bytes(size: int) -> None:
    if size > limits.MOST_WORKBOOK_BYTES:
        raise InputError("table.big-workbook", limit=limits.MOST_WORKBOOK_BYTES // MEGABYTE)


def _check_extents(extents: list[Extent], size: int) -> None:
    """A workbook may span as many cells as its size could account for."""
    allowed = max(limits.SHEET_CELLS_ALWAYS_READ, size // limits.FEWEST_BYTES_A_CELL)
    allowed = min(allowed, limits.MOST_SHEET_CELLS)
    if sum(rows * columns for rows, columns in extents) > allowed:
        rows, columns = max(extents, key=lambda extent: extent[0] * extent[1])
        raise InputError("table.big-sheet", corner=f"{_column_letters(columns)}{rows}", limit=allowed)


def _xlsx_extent(part: IO[bytes]) -> Extent:
    """The size that a sheet states is no guide: it counts cells that are only formatted, or is absent."""
    rows = columns = 0
    piece = b""
    while following := part.read(SCANNED_BYTES):
        piece = piece[-LONGEST_TAG:] + following
        if cells := _XLSX_FILLED_CELL.findall(piece):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
    return rows, columns


def _xls_extents(content: bytes) -> Iterator[Extent]:
    for record in _XLS_DIMENSIONS.findall(content):
        _, rows, _, columns = struct.unpack("<IIHH", record)
        if rows <= 2**16 and columns <= 2**8:  # The format's largest sheet. Past it, the match was chance.
            yield rows, columns


def _xlsb_extent(content: bytes) -> Extent:
    """A record is a type, a length and a body, which begins with a row's number or a cell's column."""
    rows = columns = row = at = 0
    while at < len(content):
        kind, at = _seven_bits_a_byte(content, at)
        length, at = _seven_bits_a_byte(content, at)
        place = int.from_bytes(content[at : at + 4], "little")
        if kind == _XLSB_ROW:
            row = place
        elif kind in _XLSB_VALUES:
            rows, columns = max(rows, row + 1), max(columns, place + 1)
        at += length
    return rows, columns


def _seven_bits_a_byte(content: bytes, start: int) -> tuple[int, int]:
    """A whole number whose bytes each say in their top bit whether more follow, and where it ends."""
    number = 0
    for count, byte in enumerate(content[start : start + 4]):
        number |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return number, start + count + 1
    raise EOFError("a record is cut short")


class _OpenDocument:
    """Follows the rows and cells of an .ods file, each of which may stand for many repeats of itself."""

    def __init__(self) -> None:
        self.merges: dict[str, list[Merge]] = defaultdict(list)
        self._extents: dict[str, Extent] = defaultdict(lambda: (0, 0))
        self._sheet, self._row, self._rows, self._columns = "", 0, 0, 0

    def extents(self, part: IO[bytes]) -> list[Extent]:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._element
        parser.ParseFile(part)
        return list(self._extents.values())

    def _element(self, tag: str, attributes: dict[str, str]) -> None:
        def count(what: str) -> int:
            return int(attributes.get(f"table:number-{what}", 1))

        if tag == "table:table":
            self._sheet, self._rows = attributes.get("table:name", ""), 0
        elif tag == "table:table-row":
            self._row, self._columns = self._rows, 0
            self._rows += count("rows-repeated")
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            first = (self._row, self._columns)
            last = (self._row + count("rows-spanned") - 1, self._columns + count("columns-spanned") - 1)
            if last != first:
                self.merges[self._sheet].append((first, last))
            self._columns += count("columns-repeated")
            if "office:value-type" in attributes:
                self._extents[self._sheet] = (self._rows, max(self._extents[self._sheet][1], self._columns))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (_column_letters(rest) if rest else "") + ascii_uppercase[last]
