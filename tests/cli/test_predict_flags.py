"""`predict --copy`, `--threshold`, `--interval` and `--explain`, and the web service of the guide."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.tables import classes, linear

ROOT = Path(__file__).parents[2]
ROWS = "id,x2,prediction,x0,x1\n007,0,a,0.1,0.2\n12345678901234567890,0,=b,2.50,-1\n,0,c,-2,1\n"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, frame in (("number", linear(200)), ("label", classes(200))):
        foldwise.select(frame, "y", models="linear", effort="quick", out=folder / name)
    return folder


@pytest.fixture
def predict(cli, models):
    Path("rows.csv").write_text(ROWS)
    return lambda model, *flags: cli("predict", models / model, "rows.csv", *flags)


def table_of(ran):
    return pd.read_csv(io.StringIO(ran.out), dtype={"id": str, "x0": str}, keep_default_na=False)


def test_copied_cells_come_first_as_they_were_written(predict):
    table = table_of(predict("number", "--copy", "ID,x0", "--copy", "prediction"))
    assert list(table.columns) == ["id", "x0", "input_prediction", "prediction"]
    assert table.id.tolist() == ["007", "12345678901234567890", ""]
    assert (table.x0[1], table.input_prediction[1]) == ("2.50", "'=b")
    assert "no column 'idd' for --copy" in predict("number", "--copy", "idd").err


def test_ranges_and_reasons_are_those_of_python(predict, models):
    table = table_of(predict("number", "--interval", 0.8, "--explain", 2))
    result = foldwise.load(models / "number")
    assert list(table.columns) == [
        "prediction",
        "low",
        "high",
        "reason_1",
        "effect_1",
        "reason_2",
        "effect_2",
    ]
    np.testing.assert_allclose(table[["low", "high"]], result.predict_interval("rows.csv", 0.8))
    assert table.loc[1, ["reason_1", "reason_2"]].tolist() == ["x0", "x1"]
    np.testing.assert_allclose(table.effect_1[1:], result.explain("rows.csv").x0[1:])


def test_a_threshold_moves_the_labels_and_a_set_is_one_cell(predict, models):
    table = table_of(predict("label", "--threshold", 0.01, "--interval", 0.99))
    assert table.prediction.tolist() == ["yes", "yes", "no"]
    assert table["set"].tolist() == ["no|yes", "yes", "no|yes"]  # Too few rows are 'yes' for this level.
    listed = predict("label", "--interval", 0.99, "--explain", 9, "--copy", "id", "--json").json[
        "predictions"
    ]
    assert (listed[0]["prediction"], listed[0]["set"], listed[0]["id"]) == ("no", ["no", "yes"], "007")
    assert foldwise.load(models / "label").predict("rows.csv", threshold=0.01).tolist() == [
        "yes",
        "yes",
        "no",
    ]


@pytest.mark.parametrize("flags", [("--explain", 0), ("--interval", 90), ("--threshold", 0.5)])
def test_a_bad_flag_writes_nothing(predict, flags):
    assert predict("number", *flags, "--out", "p.csv").status == 2
    assert not Path("p.csv").exists()


def test_groups_from_cluster_take_only_copy(cli):
    saved = ROOT / "tests" / "store" / "saved" / "format-1"
    assert cli("predict", saved / "cluster", saved / "new.csv", "--copy", "colour").out.startswith("colour,")
    assert "from cluster" in cli("predict", saved / "cluster", saved / "new.csv", "--explain", 1).err


def test_the_guides_web_service(models, monkeypatch):
    guide = (ROOT / "docs" / "guides" / "using-a-model.md").read_text(encoding="utf-8")
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", guide, re.S) if "flask" in block]
    assert len([line for line in code.splitlines() if line]) <= 10
    names = {"__name__": "service"}
    exec(re.sub(r'load\(".*?"', lambda _: f"load({str(models / 'number')!r}", code), names)
    client = names["app"].test_client()
    answer = client.post("/predict", json=[{"x0": 1, "x1": 0, "x2": 0}, {"x0": 0, "x1": 1, "x2": 0}])
    assert answer.json["predictions"] == pytest.approx([3, -2], abs=0.4)
    refused = client.post("/predict", json={"x0": 1})
    assert (refused.status_code, "lack 'x1'" in refused.json["error"]) == (400, True)


def test_headerless_rows_are_copied_by_their_training_names_or_their_places(cli, models):
    frame = linear(3).round(3)
    frame.to_csv("bare.csv", index=False, header=False)
    table = table_of(cli("predict", models / "number", "bare.csv", "--no-header", "--copy", "y,2"))
    assert table.y.tolist() == frame.y.tolist()
    assert table["2"].tolist() == frame.iloc[:, 1].tolist()


def test_reasons_name_the_class_that_they_are_for(predict, models):
    table, result = table_of(predict("label", "--explain", 1)), foldwise.load(models / "label")
    (label,) = set(table.effects_for)
    reasons = result.explain("rows.csv")
    assert reasons.columns.name == f"proba_{label}"
    np.testing.assert_allclose(reasons.sum(axis=1), table[f"proba_{label}"])
