"""All that a search hands on. Nothing in it can fit a model, so what follows is arithmetic."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.diagnosis.curves import Curve
from foldwise.messages import Message
from foldwise.metrics import Predictions
from foldwise.models.model import Model
from foldwise.models.target_bounds import Bounds
from foldwise.search.records import Chosen, CoefficientPath, OutOfFold, ScoreCurve
from foldwise.search.resampling.schemes import Resampling


@dataclass(frozen=True)
class Rival:
    """A finalist of the final choice, or a candidate that failed."""

    name: str
    label: Message
    params: dict[str, Any]
    held_out: Predictions | None = None  # Of the final choice's folds.
    train_score: float = np.nan
    is_chosen: bool = False
    is_as_good: bool = False  # As the best, by the margin that the choice went by.
    error: Message | None = None


@dataclass(frozen=True)
class FoldModel:
    """The final choice as fitted on `train`, which has none of the rows `held_out`."""

    model: Model
    train: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class LinearModel:
    """The delivered model if it is linear in the plain columns. If it bends them, the best that is."""

    model: Model
    label: Message
    is_delivered: bool


@dataclass(frozen=True)
class Traced:
    """One curve twice: in the metric, to show, and as smooth losses, to judge."""

    shown: ScoreCurve
    judged: Curve
    rows: np.ndarray | None  # Those that validate each point.
    held_out: tuple[Predictions | None, ...]  # Of those rows, at each point.


@dataclass(frozen=True)
class SearchOutcome:
    """Rows are positions in the dataset."""

    resampling: Resampling
    out_of_fold: OutOfFold  # Each outer fold, as predicted by what its own inner folds chose.
    for_ranking: OutOfFold | None  # Under leave-one-out, the same of larger folds.
    by_final_choice: Predictions  # Of the folds that made it, with the delivered calibration and threshold.
    chosen: Chosen
    is_constant: bool  # Whether the best constant guess was chosen.
    rivals: tuple[Rival, ...]  # The finalists, simplest first, and then the failures.
    left_out: tuple[str, ...]  # The grids that a budget or their cost kept from running.
    model: Model
    bounds: Bounds  # The floor and the ceiling of a numeric target. The model's predictions stop there.
    averaging_gain: float  # The share of `out_of_fold`'s squared error that it loses by averaging more fits.
    fold_models: tuple[FoldModel, ...]  # No two hold out the same row.
    complexity: Traced | None
    learning: Traced | None
    coefficient_path: CoefficientPath | None
    linear: LinearModel | None
    notes: tuple[Message, ...]
