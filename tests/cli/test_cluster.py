import json
from pathlib import Path

import numpy as np
import pandas as pd

from tests.clustering.tables import blobs

TABLE, TRUTH = blobs()


def test_the_files_and_the_round_trip_of_labels(cli):
    TABLE.assign(label="same").to_csv("shops.csv", index=False)
    folder = Path("foldwise-out/shops-clusters")
    ran = cli("cluster", "shops.csv", "--json")
    assert ran.json == json.loads((folder / "result.json").read_text())
    assert pd.read_csv(folder / "clusters.csv").cluster.tolist() == TRUTH.tolist()

    form = pd.read_csv(folder / "to_label.csv")
    assert list(form) == ["row", "label", "x", "y", "label (table)"]
    np.testing.assert_allclose(form.x, TABLE.x[form.row - 1])
    form["label"] = pd.Series(np.array(["小", "中", "大"])[TRUTH[form.row - 1]])[:25]
    form.sort_values("x").to_csv(folder / "to_label.csv", index=False, encoding="utf-8-sig")
    filled_in = (folder / "to_label.csv").read_bytes()
    labelled = cli("cluster", "shops.csv", "--labels-file", folder / "to_label.csv", "--json").json[
        "labelled"
    ]
    assert [labelled["rows"], *(labelled[name]["value"] for name in ("accuracy", "nmi", "ari"))] == [
        25,
        1,
        1,
        1,
    ]
    assert (folder / "to_label.csv").read_bytes() == filled_in

    TABLE.sort_values("y").to_csv("shops.csv", index=False)
    ran = cli("cluster", "shops.csv", "--labels-file", folder / "to_label.csv")
    assert ran.status == 2
    assert "sorted" in ran.err


def test_no_structure_writes_the_same_files_and_says_so_in_chinese(cli):
    pd.DataFrame({"长度": np.random.default_rng(0).normal(size=60)}).to_csv("cloud.csv", index=False)
    ran = cli("cluster", "cloud.csv", "--out", "out", "--lang", "zh")
    assert "没有真正的分组" in ran.out
    assert pd.read_csv("out/clusters.csv").cluster.tolist() == [0] * 60
    assert {"report.html", "result.json", "to_label.csv", "model.json"} <= {
        p.name for p in Path("out").iterdir()
    }


def test_predict_assigns_new_rows(cli):
    TABLE.to_csv("shops.csv", index=False)
    new, truth = blobs(seed=1)
    new.to_csv("new.csv", index=False)
    cli("cluster", "shops.csv", "--out", "out")
    assert cli("predict", "out", "new.csv", "--out", "groups.csv").status == 0
    assert pd.read_csv("groups.csv").to_dict("list") == dict.fromkeys(
        ("prediction", "cluster"), truth.tolist()
    )
