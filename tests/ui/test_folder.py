"""The page's folder, also under the rules of Windows."""

import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from foldwise.ui.folder import Shelf


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("aux.csv", "_aux.csv"),
        ("NUL", "_NUL"),
        ("Com1 .csv.gz", "_Com1 .csv.gz"),
        ("..con.csv", "_con.csv"),
        ("auxiliary.csv", "auxiliary.csv"),
    ],
)
def test_no_file_is_named_like_a_device(tmp_path, sent, kept):
    given = Shelf(tmp_path).add_file(sent, io.BytesIO(b"a,b")).given
    assert (given.name, given.read_bytes()) == (kept, b"a,b")


def test_a_record_is_not_replaced_while_it_is_read(tmp_path, monkeypatch):
    entry = Shelf(tmp_path).add("study", answers=1)
    reading, replaced, read = threading.Event(), threading.Event(), Path.read_bytes
    clashes, replace = [], os.replace

    def read_slowly(path):
        if not reading.is_set():
            reading.set()
            clashes.append(replaced.wait(0.3))
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", read_slowly)
    monkeypatch.setattr(os, "replace", lambda *paths: (replaced.set(), replace(*paths)))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: entry.record)
        reading.wait()
        entry.note(failure=2)
    assert (clashes, entry.record["answers"], entry.record["failure"]) == ([False], 1, 2)


def test_notes_from_many_threads_are_all_kept(tmp_path):
    entry = Shelf(tmp_path).add("study")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: entry.note(**{name: True}), "abcdefgh"))
    assert set(entry.record) == {"made", *"abcdefgh"}
