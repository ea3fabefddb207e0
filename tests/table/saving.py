"""One small table, and ways of saving it."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd

NAMES = ["city", "sold", "price", "rooms", "change"]
ROWS = [
    ["Zürich", datetime.date(2024, 3, 1), 1234.5, 3, -0.25],
    ["Basel, BS", datetime.date(2024, 3, 25), 980.0, 2, 1.5],
    ["Zürich", datetime.date(2024, 4, 2), 15000.75, 5, None],
    [None, datetime.date(2023, 12, 31), 2100.25, 4, -3.125],
    ["Bern", None, 760.5, 1, 0.0],
    ["Bern", datetime.date(2024, 1, 13), 1999.0, 3, 2.75],
]
TYPED = pd.DataFrame(ROWS, columns=NAMES).astype(
    {"city": "category", "sold": "datetime64[us]", "rooms": float, "change": float}
)


def cells(number=str, date=str, missing=""):
    def cell(value):
        if value is None or isinstance(value, str):
            return value or missing
        return date(value) if isinstance(value, datetime.date) else number(value)

    return [[cell(value) for value in row] for row in ROWS]


def text(rows=None, names=NAMES, above=(), below=(), **dialect):
    buffer = io.StringIO()
    lines = [*above, *([names] if names else []), *(cells() if rows is None else rows), *below]
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(lines)
    return buffer.getvalue()


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def column_file(folder, *values, separator=",", name="table.csv"):
    """The values as the column x, beside a running number."""
    return saved(folder, text(list(enumerate(values)), ["n", "x"], delimiter=separator), name)


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def notes(table):
    """The English text of each note, by its code's last part. The Chinese must come out too."""
    assert all(note.text("zh") for note in table.notes)
    return {note.code.removeprefix("table."): note.text("en") for note in table.notes}


def values(table, name="x"):
    return [None if value is np.nan or pd.isna(value) else value for value in table.frame[name]]


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def full_width(value):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in str(value))


def dated(form):
    return text(cells(date=lambda day: day.strftime(form)))


TOTALS = ["Total", "", "22055", "18", "0.875"]

# Each way: the file's content, and the note that must tell of it.
WAYS = {
    "clean": (text(), None),
    "utf-8 with a mark": (text().encode("utf-8-sig"), None),
    "utf-16 with tabs": (text(delimiter="\t").encode("utf-16"), "tabs"),
    "windows-1252": (text().encode("cp1252"), "guessed-encoding"),
    "windows line ends": (text(lineterminator="\r\n"), None),
    "old mac line ends": (text(lineterminator="\r"), None),
    "doubled line ends": (text(lineterminator="\r\r\n"), None),
    "no last line end": (text().rstrip(), None),
    "semicolons": (text(delimiter=";"), "separator"),
    "bars": (text(delimiter="|"), "separator"),
    "declared separator": ("sep=;\n" + text(delimiter=";"), "separator"),
    "all quoted": (text(quoting=csv.QUOTE_ALL), None),
    "spaces after separators": (text(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "), None),
    "closing separators": (text().replace("\n", ",\n"), None),
    "closing separators but for the header": (text([[*row, ""] for row in cells()]), None),
    "empty first column": (text([["", *row] for row in cells()], ["", *NAMES]), None),
    "decimal commas": (text(cells(lambda x: str(x).replace(".", ",")), delimiter=";"), "decimal-comma"),
    "quoted decimal commas": (text(cells(lambda x: str(x).replace(".", ","))), "decimal-comma"),
    "thousands commas": (text(cells("{:,}".format)), "thousands"),
    "thousands points": (text(cells(european), delimiter=";"), "thousands"),
    "thousands spaces": (text(cells(lambda x: european(x).replace(".", "\u202f"))), "thousands"),
    "swiss thousands": (text(cells(lambda x: f"{x:,}".replace(",", "'"))), "thousands"),
    "dollars": (text(cells(lambda x: f"{'-' * (x < 0)}${abs(x):,}")), "currency"),
    "euros": (text(cells(lambda x: f"{european(x)} €"), delimiter=";"), "currency"),
    "yuan": (text(cells("{}元".format)), "currency"),
    "percent signs": (text(cells("{}%".format)), "percent"),
    "brackets for minus": (text(cells(lambda x: f"({-x})" if x < 0 else str(x))), None),
    "minus behind": (text(cells(lambda x: f"{-x}-" if x < 0 else str(x))), None),
    "typographic minus": (text(cells(lambda x: str(x).replace("-", "−"))), None),
    "exponents": (text(cells("{:.8E}".format)), None),
    "full-width digits": (text(cells(full_width, full_width)), "full-width"),
    "padded cells": (text([[f" {cell}\xa0" for cell in row] for row in cells()]), None),
    "padded names": (text(names=[f" {name} " for name in NAMES]), None),
    "title": (text(above=[["Sales, 2024"], []]), "title"),
    "title with separators": (text(above=[["Sales", "", "", "", ""], [""] * 5]), "title"),
    "export details": (text(above=[["Made", "2024-05-01", "by us"], ["Rows", "6", "all"]]), "title"),
    "group names": (text(above=[["Where", "When", "What", "What", "What"]]), "title"),
    "units": (text([["", "", "CHF", "-", "%"], *cells()]), "units-row"),
    "dashes for units": (text([["", "", "-", "-", "-"], *cells()]), "units-row"),
    "blank lines": (text([*cells()[:2], [], [" "], *cells()[2:], []]), None),
    "separators below": (text(below=[[""] * 5] * 3), "empty-rows"),
    "totals": (text(below=[TOTALS]), "totals-row"),
    "chinese totals": (text(below=[[], ["合 计", *TOTALS[1:]]]), "totals-row"),
    "unlabelled totals": (text(below=[["", *TOTALS[1:]]]), "totals-row"),
    "averages": (text(below=[["Average", "", "", "3", ""]]), "totals-row"),
    "source below": (text(below=[TOTALS, ["Source: the land registry"]]), "footnote"),
    "remarks below": (text(below=[[], ["Prices are rounded"], ["and provisional"]]), "footnote"),
    "code fence": (f"```csv\n{text()}```\n", "footnote"),
    "day first": (dated("%d/%m/%Y"), "day-first"),
    "month first": (dated("%m/%d/%y"), "month-first"),
    "dotted dates": (dated("%d.%m.%Y"), "day-first"),
    "year first": (dated("%Y/%m/%d 00:00"), None),
    "month names": (dated("%d-%b-%y"), None),
    "long dates": (dated("%A, %B %d, %Y"), None),
    "chinese dates": (text(cells(date=lambda day: f"{day.year}年{day.month}月{day.day}日")), None),
    **{
        f"{spelling} for missing": (text(cells(missing=spelling)), "missing-spellings")
        for spelling in ("NA", "NaN", "N/A", "None", "null", "?", "-", "#N/A", "无")
    },
}
