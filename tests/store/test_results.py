"""A model is replaced only when the user means it."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise
from foldwise.cli import demo
from foldwise.store.folder import replace_files
from tests.store.test_releases import SAVED
from tests.tables import linear, noise

pytestmark = pytest.mark.filterwarnings("ignore:An earlier release of foldwise made this model")

RELEASED = SAVED / "folders-1"
QUICK = ["--models", "linear", "--effort", "quick", "--cv", "holdout"]
HISTORY = {"loss": [9, 6, 4, 3, 2, 1], "val_loss": [9, 7, 6, 7, 8, 9]}
COMMANDS = {
    "select": ["select", "t.csv", "--target", "y", *QUICK],
    "cluster": ["cluster", "t.csv", "--k", 2],
    "score": ["score", "t.csv", "--truth", "y", "--pred", "x0"],
    "diagnose": ["diagnose", "t.csv", "--train", "x0", "--valid", "x1"],
    "monitor": ["monitor", RELEASED / "output/sales-y", RELEASED / "new.csv"],
    "compare": ["compare", RELEASED / "output/sales-y", RELEASED / "output/sales-y"],
    "demo": ["demo"],
}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def write(path, frame):
    Path(path).parent.mkdir(exist_ok=True)
    frame.to_csv(path, index=False)


def select(cli, file, *flags, target="y"):
    ran = cli("select", file, "--target", target, *QUICK, *flags)
    assert ran.status == 0, ran.err
    return ran


def rows_by_folder():
    return {path.name: foldwise.load(path).to_dict()["rows"] for path in Path("foldwise-out").iterdir()}


@pytest.fixture(autouse=True)
def _one_folder_of_each_kind(cli):
    write("t.csv", linear(30))
    shutil.copytree(RELEASED / "output/sales-y", "study")
    shutil.copytree(RELEASED / "output/blobs-clusters", "groups")
    foldwise.load("study").save("alone", model_only=True)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("folder", ["study", "groups", "alone"])
def test_only_the_command_that_made_a_model_replaces_it(cli, command, folder):
    before = contents(folder)
    ran = cli(*COMMANDS[command], "--out", folder)
    if command == ("cluster" if folder == "groups" else "select"):
        assert (ran.status, foldwise.load(folder).to_dict()["rows"]) == (0, 30)
    else:
        assert (ran.status, "may not replace" in ran.err, contents(folder)) == (2, True, before)


@pytest.mark.parametrize("damage", ["model.json", "oof.csv", "result.json", ".foldwise/files.json"])
def test_a_damaged_study_is_still_a_study(damage):
    Path("study", damage).unlink()
    for result in (foldwise.load("groups"), foldwise.load("alone"), foldwise.diagnose(HISTORY)):
        with pytest.raises(foldwise.InputError, match="holds a study"):
            result.save("study")


def test_select_mends_its_damaged_study(cli):
    Path("study/model.json").write_text("{")
    select(cli, "t.csv", "--out", "study")
    assert foldwise.load("study").to_dict()["rows"] == 30


def test_a_model_is_saved_alone_only_where_it_would_be_alone():
    foldwise.diagnose(HISTORY, out="report")
    for folder in ("study", "groups", "report"):
        before = contents(folder)
        with pytest.raises(foldwise.InputError, match="would not be alone"):
            foldwise.load("study").save(folder, model_only=True)
        assert contents(folder) == before
    foldwise.load("study").save("alone", model_only=True)
    assert sorted(os.listdir("alone")) == [".foldwise", "model.json", "model.npz"]


def test_another_tools_model_is_no_obstacle_to_a_report():
    Path("model.json").write_text('{"learner": {}}')
    assert (foldwise.diagnose(HISTORY).save(".") / "report.md").exists()


@pytest.mark.parametrize("name", ["oof.csv", "model.npz", "report.html"])
def test_predictions_take_no_name_of_a_studys(cli, name):
    before = contents("study")
    ran = cli("predict", "study", RELEASED / "new.csv", "--out", f"study/{name}")
    assert (ran.status, "belongs to a study" in ran.err, contents("study")) == (2, True, before)


def test_tables_of_one_name_each_keep_a_folder(cli):
    write("2023/sales.csv", linear(31))
    write("2024/sales.csv", linear(32))
    select(cli, "2023/sales.csv")
    assert "sales-y-2" in select(cli, "2024/sales.csv").err
    assert rows_by_folder() == {"sales-y": 31, "sales-y-2": 32}
    shutil.rmtree("foldwise-out/sales-y")
    write("2024/sales.csv", linear(33))
    select(cli, Path("2023/../2024/sales.csv").absolute(), "--drop", "x2")
    assert rows_by_folder() == {"sales-y-2": 33}


def test_a_moved_project_and_a_lesson_leave_the_folder_its_source(cli, monkeypatch):
    select(cli, "t.csv")
    replace_files("foldwise-out/t-y", {"lesson.html": "lesson"})
    shutil.copytree("foldwise-out", "moved/foldwise-out")
    monkeypatch.chdir("moved")
    write("t.csv", linear(31))
    select(cli, "t.csv")
    assert rows_by_folder() == {"t-y": 31}


def test_sheets_and_targets_that_share_a_name_do_not_share_a_folder(cli):
    with pd.ExcelWriter("book.xlsx") as book:
        for rows in (31, 32):
            frame = linear(rows).rename(columns={"y": "a/b", "x0": "a:b"})
            frame.to_excel(book, sheet_name=f"of {rows}", index=False)
    select(cli, "book.xlsx", target="a/b")
    select(cli, "book.xlsx", "--sheet", "of 32", target="a/b")
    select(cli, "book.xlsx", target="a:b")
    assert rows_by_folder() == {"book-a_b": 31, "book-a_b-2": 32, "book-a_b-3": 31}


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_such_as_stdin_is_known_by_where_it_leads(cli):
    write("other.csv", linear(31))
    for file in ("t.csv", "other.csv"):
        Path("stdin").unlink(missing_ok=True)
        Path("stdin").symlink_to(file)
        select(cli, "stdin")
    assert rows_by_folder() == {"stdin-y": 30, "stdin-y-2": 31}


def test_clusterings_keep_apart_from_each_other_and_from_a_target_of_that_name(cli):
    write("t.csv", linear(30).rename(columns={"y": "clusters"}))
    select(cli, "t.csv", target="clusters")
    for file, rows in (("a/t.csv", 31), ("t.csv", 32), ("a/t.csv", 33)):
        write(file, noise(rows))
        assert cli("cluster", file, "--k", 2).status == 0
    assert rows_by_folder() == {"t-clusters": 30, "t-clusters-2": 33, "t-clusters-3": 32}


def test_a_study_that_was_saved_into_a_default_folder_is_kept(cli):
    write("sales.csv", linear(31))
    select(cli, "sales.csv")
    foldwise.load("study").save("foldwise-out/sales-y")
    select(cli, "sales.csv")
    assert rows_by_folder() == {"sales-y": 60, "sales-y-2": 31}


@pytest.mark.parametrize(
    ("file", "then"), [("sales.csv", {"sales-y": 31}), ("2024/sales.csv", {"sales-y": 60, "sales-y-2": 31})]
)
def test_a_released_folder_is_known_by_its_command(cli, file, then):
    shutil.copytree("study", "foldwise-out/sales-y")
    write(file, linear(31))
    select(cli, file)
    assert rows_by_folder() == then


def test_the_demo_replaces_only_itself(cli, monkeypatch):
    in_full = demo.select_and_show
    quick = {"models": "linear", "effort": "quick", "cv": "holdout"}
    monkeypatch.setattr(demo, "select_and_show", lambda *given, **flags: in_full(*given, **flags, **quick))
    shutil.copytree("study", "foldwise-out/demo")
    assert [cli("demo").status, cli("demo", "--out", "foldwise-out/demo-2").status] == [0, 0]
    assert rows_by_folder() == {"demo": 60, "demo-2": 569}


class MakesALambda(Ridge):
    def fit(self, X, y):
        self.link_ = lambda values: values
        return super().fit(X, y)


def local_class():
    class Local(Ridge):
        pass

    return Local()


def piped(function):
    return make_pipeline(FunctionTransformer(function), Ridge())


@pytest.mark.parametrize(
    "own",
    [
        piped(lambda X: X),
        (piped(np.tanh), {"functiontransformer__func": [np.tanh, lambda X: X]}),
        local_class(),
        MakesALambda(),
    ],
    ids=["a lambda", "in the grid", "a local class", "made by fit"],
)
def test_what_cannot_be_stored_is_said_before_the_search(own):
    shares = []
    with pytest.raises(foldwise.InputError, match="cannot be stored"):
        foldwise.select(
            linear(30), "y", models={"own": own}, out="new", progress=lambda _, share: shares.append(share)
        )
    assert (max(shares), Path("new").exists()) == (0, False)


def test_it_runs_without_a_folder_and_says_the_same_when_saved():
    result = foldwise.select(linear(30), "y", models={"own": piped(lambda X: X)}, cv="holdout")
    for model_only in (False, True):
        with pytest.raises(foldwise.InputError, match=r"cannot be stored \(.*lambda"):
            result.save("new", model_only=model_only)
    assert not Path("new").exists()
