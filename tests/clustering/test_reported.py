"""What the report of a clustering says beside its figures."""

import re

import numpy as np
import pandas as pd

import foldwise


def test_the_test_that_failed_is_the_one_shown(tmp_path):
    cloud = pd.DataFrame(np.random.default_rng(0).uniform(size=(200, 2)), columns=["a", "b"])
    found = foldwise.cluster(cloud, out=tmp_path, lang="en")
    report = (tmp_path / "report.md").read_text("utf-8")
    reached, needed = re.search(r"has a \w+ of ([-−\d.]+?)[.,] .*? need ([\d.]*\d)", report).groups()
    assert not found.has_structure
    assert float(reached.replace("−", "-")) < float(needed)


def test_the_report_numbers_rows_as_a_spreadsheet_does(tmp_path):
    rows = pd.DataFrame({"a": np.r_[0:30, 1000:1030] + 0.25})
    rows.sample(frac=1, random_state=0).to_csv(tmp_path / "rows.csv", index=False)
    found = foldwise.cluster(tmp_path / "rows.csv", k=2, out=tmp_path / "out", lang="en")
    lines = (tmp_path / "rows.csv").read_text().splitlines()
    report = (tmp_path / "out/report.md").read_text("utf-8")
    shown = re.findall(r"^\| *(\d+) *\| *([\d,]+)\.\d+ *\|", report, re.M)
    assert shown
    assert all(int(float(lines[int(row) - 1])) == int(value.replace(",", "")) for row, value in shown)
    example = found.to_dict()["clusters"][0]["examples"][0]
    assert float(lines[example["row"]]) == example["values"]["a"]
