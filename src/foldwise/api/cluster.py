"""`foldwise.cluster`."""

import os
from collections.abc import Sequence

from foldwise.api.results.clustering import Clustering
from foldwise.api.results.shown import save_study
from foldwise.clustering.inputs import check_seed, gather_inputs, parse_k, read_with_empty_rows
from foldwise.clustering.study import run_study
from foldwise.messages import InputError, Progress
from foldwise.store import saved
from foldwise.store.results import claim_for, source_of
from foldwise.table import Data, Kinds, Missing


def cluster(
    data: Data,
    *,
    text: str | None = None,
    k: int | str | Sequence[int] | None = None,
    labels: str | None = None,
    labels_file: Data | None = None,
    task_target: str | None = None,
    drop: str | Sequence[str] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    kinds: Kinds = None,
    missing: Missing = None,
    lang: str | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Finds the groups in a table, or in its column `text`, or says that there are none.

    `k` is a number of groups, or a range to choose from such as "2-8" or (2, 8). `labels` (a column, which
    may be mostly blank), `labels_file` and `task_target` only judge the groups, and never shape them.
    """
    ks = parse_k(k)
    check_seed(seed)
    if labels is not None and labels_file is not None:
        raise InputError("cluster.labels-twice")
    with claim_for("cluster", out):
        table = read_with_empty_rows(
            data, sheet=sheet, encoding=encoding, no_header=no_header, kinds=kinds, missing=missing
        )
        filled_in = None if labels_file is None else read_with_empty_rows(labels_file)
        inputs = gather_inputs(
            table,
            text=text,
            ks=ks,
            labels=labels,
            filled_in=filled_in,
            task_target=task_target,
            drop=drop,
            seed=int(seed),
        )
        study = run_study(inputs, progress or (lambda doing, share: None))
        recipe = {"columns": inputs.schema.names, "k": ks and [ks[0], ks[-1]], "seed": inputs.seed}
        result = Clustering(study, recipe, saved.made_up_rows(inputs.features[study.schema.names]), lang)
        if out is not None:
            save_study(result, out, source_of(data, sheet))
    return result
