"""The result of `foldwise.cluster`, fresh or opened from a folder."""

import os
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.api.results.shown import Shown
from foldwise.clustering.result import ClusterStudy
from foldwise.messages import warn_of
from foldwise.store import saved
from foldwise.store.folder import Form
from foldwise.store.results import CLUSTERS
from foldwise.table import Data, Schema, conform_chunks, write_csv

if TYPE_CHECKING:
    from foldwise.report.document import Document

KIND = "cluster"


class Clustering(Shown):
    """The groups that were found, and the model that puts new rows in them."""

    _kind = "cluster"

    def __init__(
        self, study: ClusterStudy, recipe: dict[str, Any], probe_rows: pd.DataFrame, lang: str | None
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

    def predict(self, data: Data, **reading: Any) -> np.ndarray:
        """The group of each row of a file or a DataFrame. Takes the reading keywords of `read_table`."""
        groups = []
        for chunk in conform_chunks(data, self.schema, **reading):
            groups.append(self._study.model.predict(chunk.frame))
            warn_of(chunk.notes, self._lang)
        return np.concatenate(groups)

    def prediction_frame(self, typed: pd.DataFrame) -> pd.DataFrame:
        """What `foldwise predict` writes: its usual column, and the same under clusters.csv's name."""
        groups = self._study.model.predict(typed)
        return pd.DataFrame({"prediction": groups, "cluster": groups})

    def _to_dict(self, lang: str) -> dict[str, Any]:
        return self._study.to_dict(lang)

    def _describe(self) -> "Document":
        from foldwise.report.cluster import describe  # Predicting needs no report.

        return describe(self._study)

    def _files(self, lang: str) -> dict[str, Any]:
        return {
            CLUSTERS: partial(write_csv, pd.DataFrame({"cluster": self._study.groups})),
            "to_label.csv": Form(self._study.to_label),
            **saved.saved_files(
                KIND, self._study, recipe=self._recipe, rows=self._probe_rows, predict=_probe
            ),
        }


def _probe(study: ClusterStudy, rows: pd.DataFrame) -> np.ndarray:
    return study.model.probe(rows)


def open_clustering(folder: str | os.PathLike[str], lang: str | None = None) -> Clustering:
    opened = saved.open_saved(folder, ClusterStudy, predict=_probe)
    return Clustering(opened.study, opened.recipe, opened.rows, lang)
