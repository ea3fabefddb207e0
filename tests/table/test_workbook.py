import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from foldwise import InputError
from foldwise.table import conform, limits, read
from tests.table.saving import NAMES, ROWS, TYPED, cells, notes, values, workbook

SHEET = [NAMES, *ROWS]
SAVED = Path(__file__).with_name("workbooks")  # Made-up tables, saved by LibreOffice.


@pytest.mark.parametrize(
    "rows",
    [
        SHEET,
        [NAMES, *cells()],
        [NAMES, *ROWS[:3], *cells(missing="NA")[3:]],
        [["Sales"], [], *SHEET, [], ["合计", None, 22055, 18]],
        [[], [], *([None, None, *row] for row in SHEET)],
    ],
    ids=["clean", "all text", "some text", "title and totals", "margins"],
)
def test_a_sheet_gives_the_clean_table(tmp_path, rows):
    path = workbook(tmp_path, data=rows)
    pd.testing.assert_frame_equal(read(path).frame, TYPED)
    pd.testing.assert_frame_equal(conform(path, read(TYPED).schema).frame, TYPED)


def test_rows_are_numbered_as_in_the_sheet(tmp_path):
    rows = [[], [], ["n", "x"], *([n, n] for n in range(20)), [20, "oops"]]
    assert "(row 24)" in notes(read(workbook(tmp_path, data=rows)))["stray"]


def test_the_sheet_with_the_data_is_chosen_and_the_others_named(tmp_path):
    path = workbook(tmp_path, About=[["Read me"], ["Made in May"]], Blank=[], Sales=SHEET, Old=SHEET + ROWS)
    table = read(path)
    pd.testing.assert_frame_equal(table.frame, TYPED)
    assert (
        "'Sales' was read. The workbook also has 'About', 'Old'; choose with --sheet" in notes(table)["sheet"]
    )
    assert len(read(path, sheet="old").frame) == 12
    with pytest.raises(InputError, match="Did you mean 'Sales'"):
        read(path, sheet="Sails")


def test_new_rows_come_from_the_sheet_that_has_the_columns(tmp_path):
    path = workbook(tmp_path, About=[["a", "b", "c"]] * 20, New=SHEET[:2])
    assert values(conform(path, read(TYPED).schema), "price") == [1234.5]


def test_a_cell_merged_downward_fills_its_rows(tmp_path):
    path = workbook(tmp_path, data=[["x", "n"], ["a", 1], [None, 2], ["b", 3], [None, 4]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert values(read(path)) == ["a", "a", "b", None]


def test_a_value_in_a_far_corner_is_refused_before_loading(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, data=SHEET))
    book.active["ZZ1000000"].number_format = "0.0"
    book.save(path)
    assert len(read(path).frame) == 6
    book.active["ZZ1000000"] = 1
    book.save(path)
    with pytest.raises(InputError, match="ZZ1000000"):
        read(path)


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    path = workbook(tmp_path, data=SHEET + ROWS * 100)
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(path)


def test_empty_and_cut_workbooks(tmp_path):
    path = workbook(tmp_path, data=[])
    with pytest.raises(InputError, match="is empty"):
        read(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_a_panic_of_calamine_ends_in_a_message(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, data=[["x"], [-1e12]]))
    book.active["A2"].number_format = "[h]:mm:ss"
    book.save(path)
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_a_damaged_workbook_is_read_or_refused_with_a_message(tmp_path, name):
    whole, random, refusals = (SAVED / name).read_bytes(), np.random.default_rng(0), 0
    for _ in range(60):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[random.integers(len(whole), size=5)] = random.integers(256, size=5)
        (tmp_path / name).write_bytes(damaged.tobytes())
        try:
            read(tmp_path / name)
        except InputError:
            refusals += 1
    assert refusals


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_other_formats_give_the_clean_table(name):
    pd.testing.assert_frame_equal(read(SAVED / name).frame, TYPED)
    merged = read(SAVED / name, sheet="Merged").frame.to_dict("list")
    assert merged == {"area": ["g", "g"], "farm": ["g", "g"], "low": [1.125, 2.375], "high": [2.5, 3.5]}


@pytest.mark.parametrize("name", ["far.xls", "far.ods"])
def test_a_far_value_in_other_formats(name):
    with pytest.raises(InputError, match="IV65536"):
        read(SAVED / name)


def test_a_far_value_in_a_binary_workbook(tmp_path):
    row, number = struct.pack("<BBI13x", 0, 17, 999_999), struct.pack("<BBIId", 5, 16, 98, 0, 1.0)
    with zipfile.ZipFile(path := tmp_path / "far.xlsb", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("xl/worksheets/sheet1.bin", b"\x91\x01\x00" + row + number)
    with pytest.raises(InputError, match="CU1000000"):
        read(path)


def test_typed_numbers_are_never_parsed_again(tmp_path):
    rows = [["x", "mixed", "text"], [1.125, 1.125, "0,5"], [2, "3,5", "1.250"], [3.375, "1.250", "2,5"]]
    table = read(path := workbook(tmp_path, data=rows))
    expected = {"x": [1.125, 2, 3.375], "mixed": [1.125, 3.5, 1250], "text": [0.5, 1250, 2.5]}
    assert table.frame.to_dict("list") == conform(path, table.schema).frame.to_dict("list") == expected
    assert "1.125" not in notes(table)["thousands"]


def test_a_sheet_as_likely_as_the_chosen_one_is_a_doubt(tmp_path):
    assert "rival-sheets" not in notes(read(workbook(tmp_path, About=[["Read me"]], Sales=SHEET)))
    assert "'May'" in notes(read(workbook(tmp_path, April=SHEET, May=SHEET)))["rival-sheets"]
