"""`foldwise.cluster`, and its result."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from foldwise.api.shown import Shown
from foldwise.clustering.request import check_seed, make_request, parse_k, read_in_line
from foldwise.clustering.result import Study
from foldwise.clustering.study import run_study
from foldwise.messages import InputError, Progress
from foldwise.report.cluster import describe
from foldwise.report.document import Document
from foldwise.store import saved
from foldwise.store.folder import Form, claim
from foldwise.table import Data, Schema, conform_chunks, write_csv

KIND = "cluster"
_WRITTEN = ("result.json", "report.html", "report.md", "clusters.csv", *saved.NAMES)


class Clustering(Shown):
    """The groups that were found, and the model that puts new rows in them."""

    def __init__(
        self, study: Study, recipe: dict[str, Any], probe_rows: pd.DataFrame, lang: str | None
    ) -> None:
        self._study, self._recipe, self._probe_rows, self._lang = study, recipe, probe_rows, lang

    @property
    def k(self) -> int:
        return self._study.k

    @property
    def has_structure(self) -> bool:
        return self._study.has_structure

    @property
    def clusters(self) -> np.ndarray:
        """Each input row's group, from 0 for the largest; -1 for a row that is in none."""
        return self._study.groups.copy()

    @property
    def schema(self) -> Schema:
        return self._study.schema

    def predict(
        self, data: Data, *, sheet: str | None = None, encoding: str | None = None, no_header: bool = False
    ) -> np.ndarray:
        """The group of each row of a file or a DataFrame."""
        chunks = conform_chunks(data, self.schema, sheet=sheet, encoding=encoding, no_header=no_header)
        return np.concatenate([self._study.model.predict(chunk.frame) for chunk in chunks])

    def prediction_frame(self, typed: pd.DataFrame) -> pd.DataFrame:
        """What `foldwise predict` writes: its usual column, and the same under clusters.csv's name."""
        groups = self._study.model.predict(typed)
        return pd.DataFrame({"prediction": groups, "cluster": groups})

    def _to_dict(self, lang: str) -> dict[str, Any]:
        return self._study.to_dict(lang)

    def _describe(self) -> Document:
        return describe(self._study)

    def _files(self, lang: str) -> dict[str, Any]:
        return {
            "clusters.csv": partial(write_csv, pd.DataFrame({"cluster": self._study.groups})),
            "to_label.csv": Form(self._study.to_label),
            **saved.saved_files(
                KIND, self._study, recipe=self._recipe, rows=self._probe_rows, predict=_probe
            ),
        }


def _probe(study: Study, rows: pd.DataFrame) -> np.ndarray:
    return study.model.probe(rows)


def open_clustering(folder: str | os.PathLike[str], lang: str | None = None) -> Clustering:
    opened = saved.open_saved(folder, Study, predict=_probe)
    return Clustering(opened.study, opened.recipe, opened.rows, lang)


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
    with nullcontext() if out is None else claim(out, _WRITTEN):
        table = read_in_line(data, sheet=sheet, encoding=encoding, no_header=no_header)
        filled_in = None if labels_file is None else read_in_line(labels_file)
        request = make_request(
            table,
            text=text,
            ks=ks,
            labels=labels,
            filled_in=filled_in,
            task_target=task_target,
            drop=drop,
            seed=int(seed),
        )
        study = run_study(request, progress or (lambda doing, share: None))
        recipe = {"columns": request.schema.names, "k": ks and [ks[0], ks[-1]], "seed": request.seed}
        result = Clustering(study, recipe, saved.made_up_rows(request.features[study.schema.names]), lang)
        if out is not None:
            result.save(out)
    return result
