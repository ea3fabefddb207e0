"""The delivered model: a weighted mean of one or more fitted recipes."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.messages import InputError
from foldwise.models.encoders.encoder import Encoder, Encoding
from foldwise.models.families.baseline import Baseline
from foldwise.models.objective import Decision
from foldwise.models.recipe import Predictor, Recipe, scale_for
from foldwise.models.scales import TargetScale
from foldwise.models.views.view import View, ViewSettings
from foldwise.table import Schema

CELLS_AT_ONCE = 4_000_000
LEAST_ROWS_AT_ONCE, MOST_ROWS_AT_ONCE = 100, 20_000
FOLD_FITS_SHARE = 0.6


@dataclass(frozen=True)
class TrainingRows:
    features: pd.DataFrame  # Typed as in `schema`.
    schema: Schema
    y: np.ndarray  # With classes, indices into them.
    classes: tuple[Any, ...]
    groups: np.ndarray  # Rows that belong together share a number.
    weights: np.ndarray | None = None  # How much each row counts; about 1 on average.


@dataclass(frozen=True)
class FittedPipeline:
    encoder: Encoder
    view: View
    predictor: Predictor

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        return self.predictor.outputs(self.view.transform(self.encoder.transform(frame)))


@dataclass(frozen=True)
class FittedRecipe:
    weight: float
    recipe: Recipe
    view: View
    predictor: Predictor
    # The same recipe as the search fitted it on each fold. Averaging with them takes out much of its noise.
    fold_fits: tuple[FittedPipeline, ...] = ()

    def outputs(self, frame: pd.DataFrame, matrix: np.ndarray | None) -> np.ndarray:
        """`matrix` is the frame in the recipe's encoding."""
        outputs = self.predictor.outputs(frame if matrix is None else self.view.transform(matrix))
        if not self.fold_fits:
            return outputs
        of_folds = np.mean([fit.outputs(frame) for fit in self.fold_fits], axis=0)
        return (1 - FOLD_FITS_SHARE) * outputs + FOLD_FITS_SHARE * of_folds


@dataclass(frozen=True)
class Model:
    schema: Schema
    classes: tuple[Any, ...]
    decision: Decision
    scale: TargetScale
    encoders: tuple[Encoder, ...]  # One for each encoding that the members use.
    members: tuple[FittedRecipe, ...]
    # Which classes the members were fitted on: part of a table may lack some.
    seen: np.ndarray

    @classmethod
    def fit(
        cls,
        blend: Sequence[tuple[float, Recipe]],
        rows: TrainingRows,
        decision: Decision,
        scale: TargetScale | None = None,
        fitted: Mapping[int, FittedPipeline] | None = None,
    ) -> Self:
        """`blend` has each recipe with its weight.

        The search passes its own `scale`, and by their places in the blend, the recipes that it has `fitted`
        on these very rows.
        """
        scale = scale or scale_for(rows.y, [recipe for _, recipe in blend])
        seen, targets = np.unique(rows.y, return_inverse=True) if rows.classes else (np.arange(0), rows.y)
        if len(seen) == 1:  # No classifier can be fitted to one class.
            blend = [(1.0, replace(blend[0][1], family=Baseline(), settings={}, view=ViewSettings()))]
        if fitted is None or len(seen) < len(rows.classes):
            fitted = {}
        encoders: dict[Encoding, Encoder] = {}
        matrices: dict[Encoding, np.ndarray] = {}
        members = []
        for place, (weight, recipe) in enumerate(blend):
            encoding, y = recipe.encoding, recipe.fitted_target(targets, scale)
            if place in fitted:
                encoders[encoding] = fitted[place].encoder
                members.append(FittedRecipe(weight, recipe, fitted[place].view, fitted[place].predictor))
                continue
            if encoding not in matrices:
                encoders[encoding], matrices[encoding] = Encoder.fit(
                    rows.features, rows.schema, y, len(seen), rows.groups, encoding, rows.weights
                )
            recipe = replace(recipe, objective=replace(recipe.objective, n_classes=len(seen)))
            view = recipe.fit_view(matrices[encoding], y, rows.weights)
            X = rows.features if recipe.takes_frame else view.transform(matrices[encoding])
            predictor = recipe.family.fit(recipe, X, y, rows.weights)
            members.append(FittedRecipe(weight, recipe, view, predictor))
        return cls(rows.schema, rows.classes, decision, scale, tuple(encoders.values()), tuple(members), seen)

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """For typed rows: (rows, 1) values, or (rows, classes) probabilities."""
        outputs = np.zeros((len(frame), len(self.classes) or 1))
        columns = self.seen if self.classes else slice(None)
        step = int(np.clip(CELLS_AT_ONCE // frame.shape[1], LEAST_ROWS_AT_ONCE, MOST_ROWS_AT_ONCE))
        for start in range(0, len(frame), step):
            part = frame.iloc[start : start + step]
            matrices = {encoder.encoding: encoder.transform(part) for encoder in self.encoders}
            for member in self.members:
                matrix = None if member.recipe.takes_frame else matrices[member.recipe.encoding]
                finished = member.recipe.finished(member.outputs(part, matrix), self.scale)
                outputs[start : start + step, columns] += member.weight * finished
        return outputs

    def at_threshold(self, threshold: float | None) -> Self:
        """The same model, but for where it cuts the positive class's probability."""
        if threshold is None:
            return self
        if len(self.classes) != 2:
            raise InputError("losses.threshold-of-many" if self.classes else "losses.threshold-of-numbers")
        if isinstance(threshold, bool) or not (isinstance(threshold, numbers.Real) and 0 <= threshold <= 1):
            raise InputError("losses.bad-threshold", value=str(threshold))
        return replace(self, decision=replace(self.decision, threshold=float(threshold)))

    def labels(self, outputs: np.ndarray) -> np.ndarray:
        """Predictions in the target's own type."""
        predicted = self.decision.predicted(outputs)
        return self.class_labels()[predicted] if self.classes else predicted

    def class_labels(self) -> np.ndarray:
        is_text = bool(self.classes) and isinstance(self.classes[0], str)
        return np.array(self.classes, dtype=object if is_text else None)
