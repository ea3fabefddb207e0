"""CSV and its kin, read a stretch of lines at a time: by Arrow where they are regular, else by Python."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foldwise.messages import InputError, say
from foldwise.table import limits
from foldwise.table.formats.files import detect_encoding, open_text
from foldwise.table.formats.separators import (
    DECLARATION,
    ONE_COLUMN,
    SPACES,
    Wrapping,
    find_separator,
    records,
)
from foldwise.table.formats.source import ReadOptions, Sheet
from foldwise.table.layout.body import Grid
from foldwise.table.layout.clues import Row, is_word
from foldwise.table.layout.header import TOP_ROWS
from foldwise.table.layout.names import numbered
from foldwise.table.notes import MOST_EXAMPLES, Notes, shorten

STRETCH_CHARACTERS = 4_000_000
STRETCH_CHARACTERS_A_COLUMN = 2_000  # Each stretch costs something for each column.
TOP_CHARACTERS = 1_000_000
FEWEST_TOP_LINES, MOST_TOP_LINES = 8, 100_000
# A file is refused from its first stretch if, at that rate, it would pass the limit this many times.
SURE_EXCESS = 2
LABELS_LOOKED_AT = 1000

_SEPARATOR_NOTES = {"\t": "table.tabs", SPACES: "table.spaces"}


class Delimited(Sheet):
    def __init__(self, path: Path, size: int, options: ReadOptions, notes: Notes) -> None:
        self.path, self._size = path, size
        self.encoding, self._is_sure = (options.encoding, True) if options.encoding else detect_encoding(path)
        with open_text(path, self.encoding) as file:
            lines = _top_lines(file)
        if not DECLARATION.sub("", "".join(lines), 1).strip():
            raise InputError("table.empty-file", path=str(path))
        has_header = not (options.no_header or options.header_optional)
        self._wrapping = Wrapping.of(lines) if has_header and not options.as_format_1 else Wrapping()
        lines = list(map(self._wrapping.taken_off, lines))
        self.separator = find_separator(lines, has_header)
        self.has_semicolons = self.separator == ";"
        if DECLARATION.fullmatch(lines[0]):
            lines[0] = "\n"
        super().__init__(self._top_rows(lines), options, notes)
        self._fit_header()
        self._characters_read = 0
        self._is_ascii = True
        self._doubtful_labels: list[str] = []
        self._see_letters("".join(lines))
        if self.separator not in (",", ONE_COLUMN):
            notes.add(say(_SEPARATOR_NOTES.get(self.separator, "table.separator"), separator=self.separator))

    def _top_rows(self, lines: Sequence[str]) -> list[Row]:
        rows: list[Row] = []
        try:
            rows.extend(self._trimmed(cells) for cells in records(lines, self.separator))
        except csv.Error:
            raise limits.long_cell(len(rows) + 1) from None
        return rows

    def _trimmed(self, cells: list[str]) -> list[str]:
        if self.separator == SPACES:
            return [cell for cell in cells if cell]
        return [cell.strip() for cell in cells]

    def _fit_header(self) -> None:
        """Widens the header where every row has a cell more: R's row names, or a closing separator."""
        if self.header is None:
            lengths = Counter(map(len, self.top))
            self.width = max(lengths, key=lambda length: (lengths[length], length), default=self.width)
        elif self.top and all(len(row) == self.width + 1 for row in self.top):
            firsts = [row[0] for row in self.top]
            if not any(row[-1] for row in self.top):
                self.header.append("")
            elif firsts == numbered(len(firsts)) or _are_row_names(firsts):
                self.header.insert(0, "")
            self.width = len(self.header)

    def grids(self) -> Iterator[Grid]:
        size = max(STRETCH_CHARACTERS, STRETCH_CHARACTERS_A_COLUMN * self.width)
        with open_text(self.path, self.encoding) as file:
            _skip_mark(file)
            for _ in islice(records(file, self.separator), self.start):
                pass
            row = self.start + 1
            while text := file.read(size):
                text += _line(file)
                self._characters_read += len(text)
                self._see_letters(text)
                text = self._wrapping.taken_off(text)
                grid = self._regular(text, row)
                grid, row = (grid, row + len(grid.rows)) if grid else self._irregular(text, file, row)
                yield grid
        if self._doubtful_labels:
            self.notes.add(
                say("table.guessed-encoding", encoding=self.encoding, examples=self._doubtful_labels)
            )
        elif not self._is_ascii and not codecs.lookup(self.encoding).name.startswith("utf-8"):
            self.notes.add(say("table.encoding", encoding=self.encoding))

    def _see_letters(self, text: str) -> None:
        """Keeps the first labels that a wrong encoding would have garbled. An amount such as £5 is none."""
        if text.isascii():
            return
        self._is_ascii = False
        if not (self._is_sure or self._doubtful_labels):
            lines = (line for line in text.split("\n") if not line.isascii())
            cells = (cell.strip(' "') for line in lines for cell in line.split(self.separator))
            labels = (cell for cell in cells if not cell.isascii() and is_word(cell))
            different = dict.fromkeys(map(shorten, islice(labels, LABELS_LOOKED_AT)))
            self._doubtful_labels = list(different)[:MOST_EXAMPLES]

    def _regular(self, text: str, first_row: int) -> Grid | None:
        """The lines by Arrow's parser, if each is one whole row of the right width."""
        if self.separator in (SPACES, "，") or ('"' in text and f'{self.separator} "' in text):
            return None
        data = text.encode() if text.endswith("\n") else (text + "\n").encode()
        names = numbered(self.width)
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
            lines = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
            # A quote that the last line leaves open takes in its line end.
            if len(table) == lines and not (table.column(-1)[-1].as_py() or "").endswith("\n"):
                return Grid(np.arange(first_row, first_row + lines), table.columns)
        return None

    def _irregular(self, text: str, file: TextIO, first_row: int) -> tuple[Grid, int]:
        """The rows that begin in `text`, and the next row's number. The last may go on in `file`."""
        if not text.strip("\n"):
            return Grid.of([], [], self.width), first_row + len(text)
        lines = io.StringIO(text).readlines()
        count = len(lines)
        reader = records(chain(lines[:], _remembered(file, lines)), self.separator)
        numbers, rows = [], []
        number = first_row
        while (begin := reader.line_num) < count:
            try:
                cells = self._trimmed(next(reader))
            except csv.Error:
                raise limits.long_cell(number) from None
            if reader.line_num > begin + 1 or reader.line_num == count:
                self._check_quotes(lines[begin : reader.line_num], number)
            if len(cells) > 1 or lines[begin].strip():  # A blank line is not a row.
                numbers.append(number)
                rows.append(self._fitted(cells, number))
            number += 1
        return Grid.of(numbers, rows, self.width), number

    def _check_quotes(self, lines: list[str], row: int) -> None:
        """Refuses a row that has run over its line end because a quote was never properly closed."""
        if len(lines) == 1 and lines[0].count('"') % 2 == 0:
            return
        try:
            next(records(lines, self.separator, strict=True))
        except csv.Error:
            raise InputError("table.open-quote", row=str(row), text=shorten(lines[0].strip())) from None

    def _fitted(self, cells: list[str], row: int) -> list[str]:
        if any(cells[self.width :]):
            text = shorten(self.separator.join(cells))
            raise InputError("table.long-row", row=str(row), cells=len(cells), width=self.width, text=text)
        if len(cells) != self.width and sum(map(bool, cells)) > 1:
            code = "table.short-rows" if len(cells) < self.width else "table.extra-separators"
            self.notes.rows(code, np.array([row]))
        return cells

    def check_size(self, rows_so_far: int) -> None:
        # A character takes at most four bytes, and one in ASCII text unless that is UTF-16.
        bytes_each = 1 if self._is_ascii and "16" not in self.encoding else 4
        stretches = self._size / (bytes_each * self._characters_read)
        limits.check_size(int(rows_so_far * max(1, stretches / SURE_EXCESS)), self.width)


def _are_row_names(texts: Sequence[str]) -> bool:
    return len(set(texts)) == len(texts) > 2 and all(map(is_word, texts))


def _skip_mark(file: TextIO) -> None:
    """With `--encoding utf-8`, a byte-order mark arrives as a character."""
    if file.read(1) != "\ufeff":
        file.seek(0)


def _line(file: TextIO) -> str:
    line = file.readline(limits.MOST_LINE_CHARACTERS + 1)
    if len(line) > limits.MOST_LINE_CHARACTERS:
        raise InputError("table.long-line", limit=limits.MOST_LINE_CHARACTERS)
    return line


def _top_lines(file: TextIO) -> list[str]:
    _skip_mark(file)
    lines: list[str] = []
    filled = characters = 0
    while filled < TOP_ROWS and (filled < FEWEST_TOP_LINES or characters < TOP_CHARACTERS):
        if len(lines) == MOST_TOP_LINES or not (line := _line(file)):
            break
        lines.append(line)
        filled += bool(line.strip(",;\t\n "))
        characters += len(line)
    return lines


def _remembered(file: TextIO, lines: list[str]) -> Iterator[str]:
    while line := _line(file):
        lines.append(line)
        yield line
