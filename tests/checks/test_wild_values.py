import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.checks.screened import check, noise
from tests.tables import check as reported


def with_cell(frame, column, value, row=7):
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize("column", ["v1", "y"])
def test_the_row_is_counted_in_the_table_as_read(column):
    frame = with_cell(with_cell(noise(80), column, 9999), "y", np.nan, row=2)
    found = reported(foldwise.select(frame, "y", models="knn").to_dict(), "wild-values")
    assert found["columns"] == [column]
    assert f"'{column}' is 9,999 in row 8," in found["message"]


def titled_file(frame, folder):
    """The file, and the number of its line that holds 9999."""
    lines = ["Readings of March", "", *frame.to_csv(index=False).splitlines()]
    (folder / "t.csv").write_text("\n".join(lines))
    return folder / "t.csv", next(number for number, line in enumerate(lines, 1) if "9999.0" in line)


def test_a_files_row_is_the_one_that_a_spreadsheet_shows(tmp_path):
    file, line = titled_file(with_cell(noise(80), "v1", 9999), tmp_path)
    found = reported(foldwise.select(file, "y", models="knn", test=0.1).to_dict(), "wild-values")
    assert f"9,999 in row {line}," in found["message"]


def test_so_is_the_row_of_a_bad_weight(tmp_path):
    frame = with_cell(with_cell(noise(80).assign(w=1.0), "w", -9999), "y", np.nan, row=2)
    file, line = titled_file(frame, tmp_path)
    with pytest.raises(foldwise.InputError, match=f"first in row {line} "):
        foldwise.select(file, "y", weight="w")
    with pytest.raises(foldwise.InputError, match=f"first in row {line} "):
        foldwise.score(file, "y", "v0", weight="w")


@pytest.mark.parametrize(("column", "differs"), [("v1", True), ("y", False)])
def test_the_report_says_that_the_plain_code_does_not_hold_a_wild_feature(column, differs, tmp_path):
    foldwise.select(with_cell(noise(80), column, 9999), "y", models="knn", out=tmp_path)
    assert ("takes the wild cells" in (tmp_path / "report.html").read_text(encoding="utf-8")) == differs


def test_a_date_in_the_wrong_century_is_named():
    frame = noise(80).assign(day=pd.date_range("2020-01-01", periods=80))
    said = str(check(with_cell(frame, "day", pd.Timestamp("1920-01-08")), "wild-values").message)
    assert "1920-01-08 in row 8, and otherwise 2020-01-01 to 2020-03-20" in said


def test_many_wild_cells_make_a_short_message():
    frame = noise(400, 8)
    frame.iloc[:6, :8] = 1e6 + noise(6, 7).to_numpy()
    found = check(frame, "wild-values")
    assert len(found.columns) == 8
    assert "in row 3 and 3 more" in str(found.message)
    assert "in 3 more columns" in str(found.message)


@pytest.mark.parametrize("models", ["linear", "knn", "boosting"])
def test_one_wild_cell_swamps_no_model(models):
    clean = noise(200).assign(y=lambda f: f.y + 2 * f.v0)
    expected, found = (
        foldwise.select(frame, "y", models=models, cv=3).to_dict()["estimate"]["value"]
        for frame in (clean, with_cell(clean.copy(), "v0", 1e39))
    )
    assert found == pytest.approx(expected, rel=0.1)


def test_leave_one_out_holds_a_wild_cell_too():
    frame = with_cell(noise(20, 1).assign(y=lambda f: f.y + 2 * f.v0), "v0", 1e5)
    assert foldwise.select(frame, "y", models="linear", cv="loo").to_dict()["estimate"]["value"] < 2


@pytest.mark.parametrize("models", ["linear", "boosting"])
@pytest.mark.parametrize("metric", ["mae", "quantile:0.8"])
def test_one_wild_target_swamps_no_model_of_a_quantile(metric, models):
    clean = noise(200).assign(y=lambda f: f.y + 2 * f.v0)
    expected, found = (
        foldwise.select(frame, "y", models=models, metric=metric, effort="quick", jobs=1).predict(clean)
        for frame in (clean, with_cell(clean.copy(), "y", 1e6))
    )
    assert np.abs(found - expected).mean() < 0.25 * clean.y.std()


def test_the_flag_that_the_warning_shows_settles_it():
    frame = with_cell(noise(80), "y", 9999)
    assert "--missing y=9999." in str(check(frame, "wild-values").message)
    settled = foldwise.select(frame, "y", models="knn", missing="y=9999").to_dict()
    assert reported(settled, "wild-values")["status"] == "pass"
