"""The stored model."""

import subprocess
import sys

from foldwise import cluster
from tests.clustering.tables import blobs

PREDICT = """
import sys, foldwise
foldwise.load(sys.argv[1]).predict(sys.argv[2])
print(*sys.modules)"""


def test_predicting_loads_neither_the_search_nor_the_report(tmp_path):
    frame, _ = blobs((20, 20))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    cluster(frame, out=tmp_path / "model")
    command = [sys.executable, "-c", PREDICT, tmp_path / "model", tmp_path / "rows.csv"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "foldwise.clustering.model" in loaded
    unwanted = {f"foldwise.clustering.{part}" for part in ("search", "judging", "describing")}
    assert not loaded & {*unwanted, "foldwise.study", "foldwise.report", "sklearn.cluster"}
