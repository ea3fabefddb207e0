"""One fit of a growing family on one split: what a worker does for it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.engine import Data, Split
from foldwise.metrics.formulas import mean, weights_of
from foldwise.models.encoders.encoder import Encoder
from foldwise.models.families.grid import Grid
from foldwise.models.families.growing import GrowingFamily, stopping_count
from foldwise.models.model import FittedPipeline
from foldwise.models.scales import TargetScale
from foldwise.table import Schema


@dataclass(frozen=True)
class GrowthTask:
    number: int
    grid: Grid
    scale: TargetScale
    split: Split
    count: int  # Of the grid's points.
    # Stretches of the test rows. With any, it stops once the loss on each has stopped falling. That settles
    # only how many points are computed: no point's outputs depend on a test row's target.
    watched: Sequence[slice] = ()
    keeps_fits: bool = False


@dataclass(frozen=True)
class Grown:
    number: int
    outputs: np.ndarray  # (points, test rows, outputs)
    fits: list[FittedPipeline]  # For each point, if they were asked for.
    seconds: float


def grow(data: Data, schema: Schema, task: GrowthTask) -> Grown:
    grid, recipe, (train, test), started = task.grid, task.grid.recipe, task.split, time.perf_counter()
    assert isinstance(grid.family, GrowingFamily)
    y, groups = recipe.fitted_target(data.y[train], task.scale), data.fit_params["groups"][train]
    weights, test_weights = (weights_of(data.fit_params["weights"], rows) for rows in task.split)
    encoder, matrix = Encoder.fit(
        data.X.iloc[train], schema, y, recipe.n_classes, groups, recipe.encoding, weights
    )
    view = recipe.view_step().fit(matrix, y, weights).view_
    X_test = view.transform(encoder.transform(data.X.iloc[test]))
    # Folds that draw other random numbers gain more from being averaged.
    reseeded = replace(recipe, seed=(recipe.seed + int(train.sum())) % 2**31)
    tamed = recipe.objective.tamed(y, weights)
    growth = grid.family.start(reseeded, view.transform(matrix), tamed, weights, X_test)
    del matrix

    truth = recipe.fitted_target(data.y[test], task.scale).copy()
    for stretch in task.watched:
        truth[stretch] = recipe.objective.tamed(truth[stretch], weights_of(test_weights, stretch))
    outputs, losses = [], []
    for point in grid.points[: task.count]:
        growth.grow_to(point[grid.family.size_setting])
        outputs.append(growth.test_outputs())
        if task.watched:
            row_losses = recipe.objective.losses(outputs[-1], truth)
            losses.append(
                [mean(row_losses[stretch], weights_of(test_weights, stretch)) for stretch in task.watched]
            )
            if all(stopping_count(curve, grid) for curve in np.transpose(losses)):
                break
    predictors = growth.predictors() if task.keeps_fits else []
    fits = [FittedPipeline(encoder, view, predictor) for predictor in predictors]
    return Grown(task.number, np.array(outputs), fits, time.perf_counter() - started)
