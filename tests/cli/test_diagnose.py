import json
from pathlib import Path

import pytest

import foldwise

LOG = "epoch,loss,val_loss\n1,0.9,0.95\n2,0.6,0.7\n3,0.4,0.6\n4,0.3,0.62\n5,0.2,0.7\n6,0.15,0.8\n"


@pytest.fixture
def log(cli):
    Path("log.csv").write_text(LOG)
    return "log.csv"


def test_json_is_the_python_result_and_nothing_is_written(cli, log):
    ran = cli("diagnose", log, "--json")
    assert (ran.status, ran.json["verdict"], ran.json["best_step"]) == (0, "overfit", 3)
    assert ran.json == foldwise.diagnose(log).to_dict()
    assert [path.name for path in Path().iterdir()] == [log]


def test_the_report_marks_the_best_step(cli, log):
    ran = cli("diagnose", log, "--out", "out", "--lang", "zh")
    assert "过拟合" in ran.out
    assert "在第 3 步停止" in Path("out/report.html").read_text("utf-8")
    assert json.loads(Path("out/result.json").read_text("utf-8"))["best_step"] == 3
    figure = foldwise.diagnose(log).figures["history"]
    assert (len(figure.data), figure.layout.shapes[0].x0) == (2, 3)


def test_a_wrong_column_is_bad_input(cli, log):
    ran = cli("diagnose", log, "--valid", "val_los")
    assert ran.status == 2
    assert "Did you mean 'val_loss'" in ran.err
