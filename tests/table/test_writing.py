import csv
import io

import numpy as np
import pandas as pd
import pytest

from foldwise.table import read, write_csv, writing
from tests.table.saving import TYPED, saved


def written(frame, **options):
    file = io.BytesIO()
    write_csv(frame, file, **options)
    return file.getvalue().decode()


def parsed(frame):
    return list(csv.reader(io.StringIO(written(frame), newline="")))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "＝1+1", '=T("a,b")', "-1+1"]
)
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_text_never_becomes_a_formula(text, dtype):
    assert parsed(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [["'" + text]] * 2


def test_negative_numbers_and_harmless_labels_stay_as_they_are():
    labels = ["-1", "-2.5e-3", "+", "-", "<=50K", "a=b", 'say "hi",\nthen go', -3]
    frame = pd.DataFrame({"label": labels, "number": -1.5, "whole": -2, "ok": True})
    assert parsed(frame)[1:] == [[str(label), "-1.5", "-2", "True"] for label in labels]


def test_what_is_written_reads_back(tmp_path):
    frame = TYPED.assign(
        noise=np.random.default_rng(0).normal(size=6), sign=pd.Categorical(["+ve", "-ve"] * 3)
    )
    pd.testing.assert_frame_equal(read(saved(tmp_path, written(frame))).frame, frame, check_exact=True)


def test_chunks_add_up(monkeypatch):
    whole = written(TYPED)
    monkeypatch.setattr(writing, "ROWS_AT_A_TIME", 2)
    assert written(TYPED[:0]) + written(TYPED[:5], header=False) + written(TYPED[5:], header=False) == whole


def test_a_lone_missing_cell_is_still_a_row():
    assert parsed(pd.DataFrame({"x": [1, np.nan]})) == [["x"], ["1"], [""]]
