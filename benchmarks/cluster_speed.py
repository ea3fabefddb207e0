"""The whole `foldwise cluster` command against scikit-learn's usual loop, and as the rows grow.

python -m benchmarks.cluster_speed [peer [LAST_K] | scale]

The peer takes minutes. With LAST_K it stops there, and the ratio is then a lower bound.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale

from benchmarks.measure import FOLDWISE, cpu_time, run_process, verdict
from foldwise.table import write_csv

GROUPS = 5


def run_command(rows, *flags):
    points, truth = make_blobs(rows, 20, centers=GROUPS, cluster_std=4, random_state=0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "table.csv").open("wb") as file:
            write_csv(pd.DataFrame(points.round(4)).add_prefix("x"), file)
        ran = run_process(
            *FOLDWISE, "cluster", folder / "table.csv", *flags, "--json", "--out", folder / "out"
        )
        agreement = adjusted_rand_score(truth, pd.read_csv(folder / "out" / "clusters.csv").cluster)
    k = json.loads(ran.output)["k"]
    print(f"{rows:,} rows: {ran.cpu:.1f} s, {ran.peak_bytes / 1e9:.2f} GB, k {k}, ARI {agreement:.3f}")
    if k != GROUPS:
        raise SystemExit("wrong answer")
    return ran, points


def peer(last_k=12):
    ours, points = run_command(50_000, "--k", "2-12")
    points = scale(points)

    def loop():
        ks = range(2, last_k + 1)
        return max(ks, key=lambda k: silhouette_score(points, KMeans(k, random_state=0).fit_predict(points)))

    seconds, k = cpu_time(loop)
    detail = f"the peer took {seconds:.0f} s for k from 2 to {last_k}, and chose {k}"
    verdict("times faster than k-means with full silhouettes", seconds / ours.cpu, at_least=5, detail=detail)


def growth():
    small, large = (run_command(rows)[0] for rows in (100_000, 1_000_000))
    verdict("time of 1,000,000 rows over 100,000", large.cpu / small.cpu, at_most=12)
    verdict("peak memory, GB", large.peak_bytes / 1e9, at_most=3)


if __name__ == "__main__":
    parts = {"peer": peer, "scale": growth}
    for part in sys.argv[1:2] or parts:
        parts[part](*map(int, sys.argv[2:]))
