"""The delivered model as a scikit-learn estimator that takes raw rows.

It comes fitted. `fit` repeats the chosen recipe on other rows, with no new search.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from foldwise.messages import InputError, warn_of
from foldwise.metrics.classes import find_class
from foldwise.metrics.weights import for_fitting, read_weights
from foldwise.models.encoders.encoder import Shared
from foldwise.models.model import Model, TrainingRows
from foldwise.models.privacy import shared_schema
from foldwise.table import conform


class _Selected(BaseEstimator):
    def __init__(self, recipe: Shared) -> None:
        self.recipe = recipe

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        like: Model = self.recipe.value
        frame = conform(X, like.schema).frame
        targets, weights = self._encoded(y), None
        if sample_weight is not None:
            weights = read_weights(sample_weight, "sample_weight", len(frame))
            counted = weights > 0
            frame, targets, weights = frame[counted], targets[counted], for_fitting(weights[counted])
        blend = [(member.weight, member.recipe.suited_to(targets)) for member in like.members]
        if weights is not None and (unable := [one for _, one in blend if not one.family.takes_weights()]):
            raise InputError("weights.family-takes-none", name=unable[0].family.kind)
        schema = shared_schema(like.schema, frame)
        rows = TrainingRows(frame, schema, targets, like.classes, np.arange(len(frame)), weights)
        return self._holding(Model.fit(blend, rows, like.decision))

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return self.model_.labels(outputs)

    def _holding(self, model: Model) -> Self:
        self.model_ = model
        self.feature_names_in_ = np.array([column.name for column in model.schema.columns], dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = conform(X, self.recipe.value.schema)
        warn_of(table.notes, depth=2)
        return self.model_.outputs(table.frame)

    def _encoded(self, y: Any) -> np.ndarray:
        return np.asarray(y, dtype=float).ravel()


class SelectedRegressor(RegressorMixin, _Selected):
    pass


class SelectedClassifier(ClassifierMixin, _Selected):
    @property
    def classes_(self) -> np.ndarray:
        return self.model_.class_labels()

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._outputs(X)

    def _encoded(self, y: Any) -> np.ndarray:
        labels, known = np.asarray(y).ravel(), self.recipe.value.classes
        codes, found = pd.factorize(labels, use_na_sentinel=False)
        matched = [find_class(label, known) for label in found]
        if unknown := [str(label) for label, code in zip(found, matched, strict=True) if code is None]:
            raise InputError("select.refit-classes", labels=unknown, known=[str(label) for label in known])
        return np.array(matched)[codes]


def as_estimator(model: Model) -> SelectedRegressor | SelectedClassifier:
    estimator = SelectedClassifier(Shared(model)) if model.classes else SelectedRegressor(Shared(model))
    return estimator._holding(model)
