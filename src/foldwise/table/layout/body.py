"""The rows under a header: which are data, and which are gaps, totals or footnotes."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.messages import say
from foldwise.table.cells import LARGEST_EXACT_WHOLE, Distinct, Texts, mask_of, text_array, trimmed
from foldwise.table.layout.clues import Row, is_value, is_word
from foldwise.table.layout.remarks import ends_in_remark, may_be_remark
from foldwise.table.notes import Notes, shorten
from foldwise.table.values.numbers import parse_number, plain_numbers
from foldwise.table.values.readings import UNREADABLE, Readings
from foldwise.table.values.spelling import MISSING, fold

MOST_ROWS_BELOW = 20
ROWS_ABOVE_REMARKS = 200  # That they are compared with.
FEWEST_ROWS_SUMMED = 2
FEWEST_ROWS_SUMMED_UNLABELLED = 5
ROUNDING = 1e-3

_TOTAL = re.compile(r"(?:(?:grand|sub)?totals?|totale|gesamt|summe|[合总小共]计|总和|汇总)(?:\(.*\))?:?")
_SUBTOTAL = r"^.{0,30}(?:total|gesamt|summe\b|[合总小]计|汇总)"
# These are also everyday labels, so the row's numbers must bear them out.
_SUMMARY = re.compile(r"(?:sum|all|mean|average|avg|平均值?|均值|全部):?")

Labels = Mapping[int, Collection[str]]  # For new rows: the labels seen in training, by column.


@dataclass(frozen=True)
class Grid:
    """Rows of text, by column."""

    rows: np.ndarray
    columns: list[Texts]

    @classmethod
    def of(cls, numbers: Sequence[int], rows: Sequence[Row], width: int) -> "Grid":
        columns = [text_array(texts) for texts in zip_longest(*rows)][:width]
        return cls(
            np.array(numbers, int), columns + [pa.nulls(len(rows), pa.string())] * (width - len(columns))
        )

    @classmethod
    def joined(cls, grids: Sequence["Grid"]) -> "Grid":
        if len(grids) == 1:
            return grids[0]
        columns = [
            pa.chunked_array(
                [chunk for part in parts for chunk in getattr(part, "chunks", [part])], pa.string()
            )
            for parts in zip(*(grid.columns for grid in grids), strict=True)
        ]
        return cls(np.concatenate([grid.rows for grid in grids]), columns)

    def without(self, indices: np.ndarray) -> "Grid":
        if not len(indices):
            return self
        kept = pa.array(np.delete(np.arange(len(self.rows)), indices))
        return Grid(np.delete(self.rows, indices), [column.take(kept) for column in self.columns])

    def row(self, index: int) -> list[str]:
        return [(column[index].as_py() or "").strip() for column in self.columns]

    def matching(self, row: Row) -> np.ndarray:
        """The indices of the rows that read like this one. Most are ruled out by the first column."""
        indices = np.flatnonzero(_equal(self._first_trimmed, row[0]))
        for column, text in zip(self.columns[1:], row[1:], strict=True):
            if not len(indices):
                break
            indices = indices[_equal(pc.utf8_trim_whitespace(column.take(indices)), text)]
        return indices

    @cached_property
    def empty(self) -> np.ndarray:
        return self.matching([""] * len(self.columns))

    @cached_property
    def _first_trimmed(self) -> Texts:
        return trimmed(self.columns[0])


def _equal(texts: Texts, text: str) -> np.ndarray:
    return pc.equal(texts, text).fill_null(text == "").to_numpy(zero_copy_only=False)


def data_rows(
    grids: Iterable[Grid], header: Row | None, labels: Labels | None, notes: Notes
) -> Iterator[Grid]:
    """New rows come with `labels`. They lose only what is below the data, so that they keep their places."""
    keep_gaps = labels is not None
    held: list[Grid] = []
    filled: list[int] = []
    for grid in grids:
        held.append(grid)
        filled.append(len(grid.rows) - len(grid.empty))
        while sum(filled[1:]) > MOST_ROWS_BELOW:  # Only then is the first known not to hold the table's end.
            del filled[0]
            yield _without_gaps(held.pop(0), header, keep_gaps, notes)
    if held:
        last = _without_gaps(_without_end(Grid.joined(held), labels, notes), header, keep_gaps, notes)
        if not keep_gaps:
            _note_subtotals(last, notes)
        yield last


def _without_gaps(grid: Grid, header: Row | None, keep_gaps: bool, notes: Notes) -> Grid:
    empty = grid.empty
    notes.rows("table.empty-rows-kept" if keep_gaps else "table.empty-rows", grid.rows[empty])
    if keep_gaps:
        return grid
    # In a single column, a cell that equals its name is more likely a value.
    repeated = grid.matching(header) if header and len(header) > 1 else empty[:0]
    notes.rows("table.repeated-header", grid.rows[repeated])
    return grid.without(np.append(empty, repeated))


def _without_end(grid: Grid, labels: Labels | None, notes: Notes) -> Grid:
    empty = grid.empty
    filled = np.delete(np.arange(len(grid.rows)), empty)
    if not len(filled) or (labels is not None and len(grid.columns) == 1 and len(empty)):
        return grid  # New rows in which every value is missing.
    count = len(filled)
    while count > 1 and len(filled) - count < MOST_ROWS_BELOW:
        index, above = filled[count - 1], filled[: count - 1]
        row = grid.row(index)
        text = shorten(" ".join(filter(None, row)))
        is_footnote = _is_remark(grid, row, filled[:count])
        if not (is_footnote or _is_totals(grid, row, above)) or _begins_with_label(row, labels or {}):
            break
        code = "table.footnote" if is_footnote else "table.totals-row"
        notes.add(say(code, row=str(grid.rows[index]), text=text))
        count -= 1
    end = filled[count - 1] + 1
    notes.rows("table.empty-rows", grid.rows[empty[empty >= end]])
    return grid if end == len(grid.rows) else Grid(grid.rows[:end], [column[:end] for column in grid.columns])


def _note_subtotals(grid: Grid, notes: Notes) -> None:
    """Rows that sum others: a first or last one under any label, or inner ones that are called a total."""
    if len(grid.rows) > FEWEST_ROWS_SUMMED_UNLABELLED:
        for index, others in ((0, slice(1, None)), (len(grid.rows) - 1, slice(0, -1))):
            if _sums_all(grid.row(index), (column[others] for column in grid.columns)):
                notes.rows("table.subtotals", grid.rows[[index]])
                return
    named = [pc.match_substring_regex(texts, _SUBTOTAL, ignore_case=True) for texts in grid.columns[:2]]
    indices = np.flatnonzero(np.any(list(map(mask_of, named)), axis=0))
    if len(indices) and indices[0] >= FEWEST_ROWS_SUMMED:
        cells = zip(grid.row(indices[0]), grid.columns, strict=True)
        if any(text.strip("0.,") and _sums_up(text, column[: indices[0]], False) for text, column in cells):
            notes.rows("table.subtotals", grid.rows[indices])


def _sums_all(row: Row, columns: Iterable[Texts]) -> bool:
    """Whether a row has a label and several numbers, each of which is the sum of its column."""
    numbers = [text.strip("0.,") != "" and is_value(text) for text in row]
    if sum(numbers) < 2 or not any(map(is_word, row)):
        return False
    return all(
        _sums_up(text, column, False) for text, column in compress(zip(row, columns, strict=True), numbers)
    )


def _begins_with_label(row: Row, labels: Labels) -> bool:
    """`Total` is also a brand of fuel. A word that training saw in this column is a label like any other."""
    position, text = next((position, text) for position, text in enumerate(row) if text not in MISSING)
    return is_word(text) and fold(text) in map(fold, labels.get(position, ()))


def _is_remark(grid: Grid, row: Row, filled: np.ndarray) -> bool:
    """`row` is the last of the `filled`."""
    if not may_be_remark(row):
        return False
    last = filled[-MOST_ROWS_BELOW - ROWS_ABOVE_REMARKS :]
    columns = ([(text or "").strip() for text in column.take(last).to_pylist()] for column in grid.columns)
    return ends_in_remark(list(zip(*columns, strict=True)), grid.rows[last].tolist())


def _is_totals(grid: Grid, row: Row, above: np.ndarray) -> bool:
    filled = [position for position, text in enumerate(row) if text not in MISSING]
    if len(filled) < 2:
        return False
    first = filled[0]
    rest = [position for position in filled if row[position] != row[first]]  # A merged label repeats.
    label = fold(row[first])
    if _TOTAL.fullmatch(label):
        is_level = pc.any(pc.equal(grid.columns[first].take(above), row[first])).as_py()
        return not is_level and not any(is_word(row[position]) for position in rest)
    is_labelled = bool(_SUMMARY.fullmatch(label))
    fewest = FEWEST_ROWS_SUMMED if is_labelled else FEWEST_ROWS_SUMMED_UNLABELLED
    if len(above) < fewest or (not is_labelled and is_word(row[first])):
        return False
    summed = rest if is_labelled else filled
    return all(
        _sums_up(row[position], grid.columns[position].take(above), or_mean=is_labelled)
        for position in summed
    ) and sum(bool(row[position].strip("0.,")) for position in summed) >= (1 if is_labelled else 2)


def _sums_up(text: str, cells: Texts, or_mean: bool) -> bool:
    written = parse_number(text)
    if written is UNREADABLE:
        return False
    if plain := plain_numbers(cells, decimal_comma=False):
        value, values = written.usual, plain.values
    else:
        readings = Readings(Distinct(cells, np.arange(len(cells))), parse_number)
        other = bool(readings.shows_other)
        value = written.other if other else written.usual
        values = readings.distinct.spread(readings.by_spelling(other), np.nan)
    values = values[np.abs(values) < LARGEST_EXACT_WHOLE]
    if np.count_nonzero(values) < FEWEST_ROWS_SUMMED:
        return value == 0 and not values.any()
    summaries = (values.sum(), values.mean()) if or_mean and np.ptp(values) else (values.sum(),)
    return any(math.isclose(value, summary, rel_tol=ROUNDING) for summary in summaries)
