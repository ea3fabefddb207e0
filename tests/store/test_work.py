from concurrent.futures import ThreadPoolExecutor

import numpy as np

from foldwise.store.folder import claim
from foldwise.store.work import Work


def pieces(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_later_run_finds_the_work_of_its_own_key_only(tmp_path):
    Work(tmp_path, "a").put("fold 1/树", {"file": np.arange(3), "errors": np.array(["x"])})
    found = Work(tmp_path, "a").get("fold 1/树")
    assert {name: array.tolist() for name, array in found.items()} == {"file": [0, 1, 2], "errors": ["x"]}
    assert Work(tmp_path, "b").get("fold 1/树") is None
    assert Work(tmp_path, "a").get("fold 2") is None


def test_a_torn_or_changed_piece_is_not_returned(tmp_path):
    work = Work(tmp_path, "a")
    work.put("piece", {"values": np.ones(100)})
    (path,) = pieces(tmp_path)
    whole = path.read_bytes()
    for damaged in (b"", whole[:20], whole[:-1], whole[:500] + b"?" + whole[501:]):
        path.write_bytes(damaged)
        assert work.get("piece") is None


def test_threads_share_it(tmp_path):
    work = Work(tmp_path, "a")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: work.put(str(number % 5), {"n": np.array(number % 5)}), range(40)))
    assert [work.get(str(number))["n"] for number in range(5)] == [0, 1, 2, 3, 4]


def test_work_outlives_a_claim_until_it_is_cleared(tmp_path):
    out = tmp_path / "out"
    with claim(out):
        Work(out, "stopped").put("piece", {})
    assert Work(out, "stopped").get("piece") == {}
    with claim(out):
        Work(out, "finished").clear()
    assert list(out.iterdir()) == []
