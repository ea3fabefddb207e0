"""What `select` returns."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.api.shown import Shown
from foldwise.messages import InputError
from foldwise.models.estimators import SelectedClassifier, SelectedRegressor, as_estimator
from foldwise.report.document import Document
from foldwise.report.select import select_document
from foldwise.selection.study import Study
from foldwise.store.saved import open_saved, saved_files
from foldwise.table import Data, Schema, conform, write_csv

KIND = "select"
OUT_OF_FOLD = "oof.csv"


class Selection(Shown):
    """The chosen model and all that was found about it."""

    def __init__(self, study: Study, recipe: dict[str, Any], rows: pd.DataFrame, lang: str | None) -> None:
        self._study, self._recipe, self._made_up_rows, self._lang = study, recipe, rows, lang

    @cached_property
    def model(self) -> SelectedRegressor | SelectedClassifier:
        """A fitted scikit-learn estimator that takes the raw frame."""
        return as_estimator(self._study.model)

    def predict(self, data: Data, **reading: Any) -> np.ndarray:
        """One value of the target's type for each row. Takes `sheet`, `encoding` and `no_header`."""
        return self._study.model.labels(self._outputs(data, reading))

    def predict_proba(self, data: Data, **reading: Any) -> np.ndarray:
        """A column for each of `model.classes_`."""
        if not self._study.model.classes:
            raise InputError("select.no-probabilities", name=self._study.result.target)
        return self._outputs(data, reading)

    @property
    def oof(self) -> pd.DataFrame:
        """The nested out-of-fold predictions, as in `oof.csv`. Rows, repeats and folds count from 1."""
        return self._out_of_fold(self._classes())

    def _classes(self) -> np.ndarray:
        model = self._study.model
        return model.class_labels() if model.classes else np.array([])

    def _out_of_fold(self, classes: np.ndarray) -> pd.DataFrame:
        found = self._study.result.out_of_fold
        truth, predicted = found.truth, found.predicted
        if len(classes):
            truth, predicted = classes[truth], classes[predicted]
        columns = {
            "row": found.rows + 1,
            "repeat": found.repeats + 1,
            "fold": found.folds + 1,
            "truth": truth,
        }
        return pd.DataFrame(columns | _predicted_columns(predicted, classes, found.proba))

    @property
    def schema(self) -> Schema:
        return self._study.model.schema

    def prediction_frame(self, typed: pd.DataFrame) -> pd.DataFrame:
        outputs = self._study.model.outputs(typed)
        labels, classes = map(self.schema.as_written, (self._study.model.labels(outputs), self._classes()))
        return pd.DataFrame(_predicted_columns(labels, classes, outputs))

    def _outputs(self, data: Data, reading: dict[str, Any]) -> np.ndarray:
        return self._study.model.outputs(conform(data, self.schema, **reading).frame)

    def _to_dict(self, lang: str) -> dict[str, Any]:
        return self._study.result.to_dict(lang)

    def _describe(self) -> Document:
        return select_document(self._study.result)

    def _files(self, lang: str) -> dict[str, Any]:
        stored = Study(self._study.result, self._study.model.packed())
        model = saved_files(KIND, stored, recipe=self._recipe, rows=self._made_up_rows, predict=_probe)
        out_of_fold = self._out_of_fold(self.schema.as_written(self._classes()))
        return {OUT_OF_FOLD: lambda file: write_csv(out_of_fold, file), **model}


def _predicted_columns(labels: np.ndarray, classes: np.ndarray, proba: Any) -> dict[str, np.ndarray]:
    return {"prediction": labels} | {f"proba_{label}": proba[:, k] for k, label in enumerate(classes)}


def open_selection(folder: str | os.PathLike[str], *, trust: bool, lang: str | None) -> Selection:
    def probe(study: Study, rows: pd.DataFrame) -> np.ndarray:
        if study.model.supplied is not None and not trust:
            raise InputError(
                "predict.needs-trust", types=study.model.supplied.types_to_trust() or ["sklearn"]
            )
        return _probe(study, rows)

    saved = open_saved(folder, Study, predict=probe)
    return Selection(Study(saved.study.result, saved.study.model.unpacked()), saved.recipe, saved.rows, lang)


def _probe(study: Study, rows: pd.DataFrame) -> np.ndarray:
    if study.model.members[0].learner.takes_frame:
        rows = rows[:-2]  # The user's own encoders may refuse the rows of unseen levels and missing cells.
    return study.model.unpacked().outputs(rows)
