"""Has the engine fit grids on splits, and gives each grid's outputs as they arrive."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.engine import Data, Predicted, Workers, predict_folds, predict_left_out
from foldwise.messages import Message, say
from foldwise.models.encoders.encoder import EncodeStep, Shared
from foldwise.models.families.grid import Grid
from foldwise.models.families.growing import GrowingFamily
from foldwise.models.families.supplied import in_brief, taking_weights
from foldwise.models.model import FittedPipeline
from foldwise.models.scales import TargetScale
from foldwise.search.dataset import Dataset
from foldwise.search.growth import Grown, GrowthTask, grow
from foldwise.search.resampling.leave_one_out import GroupsLeftOut, is_exact, numeric_matrix
from foldwise.search.resampling.nested_folds import Fit

MOST_CLASSES_IN_FULL = 10  # With more, probabilities are kept as float32.

# For each fit and grid, how many of the grid's points.
Wanted = dict[tuple[Fit, Grid], int]
# For each fit, the stretches of its test rows that may stop a growing family early.
Watched = Mapping[Fit, Sequence[slice]]


class OutOfTime(Exception):
    pass


@dataclass
class GridResult:
    """A grid on a fit. A leave-one-out fit also tells of its progress, by results without outputs."""

    fit: Fit
    grid: Grid
    count: int
    outputs: np.ndarray | None = None  # (points, test rows, outputs), on the fit's scale; NaN if it failed.
    errors: dict[int, Message] = field(default_factory=dict)  # By point.
    fits: Sequence[FittedPipeline] = ()
    seconds: float = 0.0
    share: float = 1.0  # Of its work, done since the last result.


class Fitter:
    def __init__(self, data: Dataset, grids: Sequence[Grid], jobs: int) -> None:
        self.scale = TargetScale.suiting(data.y, [grid.recipe for grid in grids])
        self._data, self._grids, self._jobs = data, grids, jobs
        self._n_classes = data.target.n_classes
        self._method = "predict_proba" if self._n_classes else "predict"

    def run(
        self, wanted: Wanted, watched: Watched, deadline: float | None
    ) -> Generator[GridResult, None, None]:
        growing, batches = {}, []
        paths: dict[float | None, Wanted] = defaultdict(dict)  # One run of the engine has one target.
        for (fit, grid), count in wanted.items():
            if fit.one_by_one:
                batches.append(self._one_by_one(fit, grid, count))
            elif isinstance(grid.family, GrowingFamily):
                growing[fit, grid] = count
            else:
                paths[grid.recipe.objective.log_offset][fit, grid] = count
        for batch in (*map(self._paths, paths.values()), self._growing(growing, watched), *batches):
            with closing(batch):
                for result in batch:
                    yield result
                    if deadline is not None and time.monotonic() > deadline:
                        raise OutOfTime

    def _paths(self, wanted: Wanted) -> Generator[GridResult, None, None]:
        """By the engine's shortcuts, which share work between a grid's points."""
        fits = list(dict.fromkeys(fit for fit, _ in wanted))
        counts = {grid: max(wanted.get((fit, grid), 0) for fit in fits) for grid in self._grids}
        candidates = [(grid, point) for grid, count in counts.items() for point in range(count)]
        is_wanted = [[point < wanted.get((fit, grid), 0) for grid, point in candidates] for fit in fits]
        results: dict[tuple[Fit, Grid], GridResult] = {}
        arrived: dict[tuple[Fit, Grid], int] = defaultdict(int)
        with closing(
            self._predict(candidates, [(fit.train, fit.test) for fit in fits], np.array(is_wanted))
        ) as batch:
            for predicted in batch:
                for place, index in enumerate(predicted.candidates):
                    grid, point = candidates[index]
                    key = fits[predicted.split], grid
                    if key not in results:
                        results[key] = self._blank(*key, wanted[key])
                    self._enter(results[key], point, slice(None), predicted, place)
                    arrived[key] += 1
                    if arrived[key] == wanted[key]:
                        yield results.pop(key)

    def _growing(self, wanted: Wanted, watched: Watched) -> Generator[GridResult, None, None]:
        # The dearest first, so that no worker is left with a long one at the end.
        keys = sorted(wanted, key=lambda key: -key[1].seconds(len(key[0].train), wanted[key]))
        tasks = [
            GrowthTask(
                number,
                grid,
                self.scale,
                (fit.train, fit.test),
                wanted[fit, grid],
                watched.get(fit, ()),
                fit.is_kept,
            )
            for number, (fit, grid) in enumerate(keys)
        ]
        with closing(self._grow(tasks)) as batch:
            for grown in batch:
                outputs: np.ndarray = grown.outputs.astype(self._precision, copy=False)
                yield GridResult(*keys[grown.number], len(outputs), outputs, {}, grown.fits, grown.seconds)

    def _one_by_one(self, fit: Fit, grid: Grid, count: int) -> Generator[GridResult, None, None]:
        result, splits = self._blank(fit, grid, count), GroupsLeftOut(fit.train, self._data.groups_or_rows)
        assert result.outputs is not None
        if is_exact(self._data, grid):
            pipeline = Pipeline([("scale", StandardScaler()), ("model", DummyRegressor())])
            models = [{"model": grid.at(point).estimator()} for point in range(count)]
            X, y = numeric_matrix(self._data)[fit.train], self._target(grid)[fit.train]
            weights = self._weighting("scale__sample_weight", "model__sample_weight", rows=fit.train)
            predicted = predict_left_out(
                pipeline, models, X, y, method=self._method, n_jobs=self._jobs, fit_params=weights
            )
            for point in range(count):
                self._enter(result, point, slice(None), predicted, point)
        elif isinstance(grid.family, GrowingFamily):
            tasks = (
                GrowthTask(number, grid, self.scale, split, count) for number, split in enumerate(splits)
            )
            with closing(self._grow(tasks)) as grown_ones:
                for grown in grown_ones:
                    result.outputs[:, splits.positions(grown.number)] = grown.outputs
                    result.seconds, result.share = result.seconds + grown.seconds, 0.0
                    yield GridResult(fit, grid, count, share=1 / len(splits))
        else:
            with closing(self._predict([(grid, point) for point in range(count)], splits, None)) as batch:
                for predicted in batch:
                    for place, point in enumerate(predicted.candidates):
                        self._enter(result, point, splits.positions(predicted.split), predicted, place)
                    result.share = 0.0
                    yield GridResult(fit, grid, count, share=len(predicted.candidates) / count / len(splits))
        yield result

    def _grow(self, tasks: Iterable[GrowthTask]) -> Generator[Grown, None, None]:
        if not tasks:
            return
        by_row = {"groups": self._data.groups_or_rows, "weights": self._data.fit_weights}
        data = Data(self._data.features, self._data.y, by_row)
        with Workers(data, self._jobs, batch_size=1).ready() as workers:
            yield from workers.run(grow, ((self._data.schema, task) for task in tasks))

    def _predict(
        self, candidates: list[tuple[Grid, int]], splits: Sequence[Any], is_wanted: np.ndarray | None
    ) -> Generator[Predicted, None, None]:
        weights = self._weighting("encode__weights", "view__weights", "model__sample_weight")
        return predict_folds(
            Pipeline([("encode", "passthrough"), ("view", "passthrough"), ("model", DummyRegressor())]),
            list(self._pipeline_steps(candidates)),
            self._data.features,
            self._target(candidates[0][0]),
            splits,
            fit_params={"encode__groups": self._data.groups_or_rows, **weights},
            method=self._method,
            wanted=is_wanted,
            n_jobs=self._jobs,
        )

    def _pipeline_steps(self, candidates: list[tuple[Grid, int]]) -> Iterator[dict[str, Any]]:
        # The engine shares the work of a step between the candidates that hold the very same object.
        shared: dict[Any, Any] = {}
        for grid, point in candidates:
            recipe = grid.at(point)
            estimator = recipe.estimator()
            steps = {"model": estimator if self._data.fit_weights is None else taking_weights(estimator)}
            if not recipe.takes_frame:
                encode = EncodeStep(Shared(self._data.schema), self._n_classes, recipe.encoding)
                steps["encode"] = shared.setdefault(recipe.encoding, encode)
                steps["view"] = shared.setdefault(recipe.view, recipe.view_step())
            yield steps

    def _target(self, grid: Grid) -> np.ndarray:
        return grid.recipe.fitted_target(self._data.y, self.scale)

    def _weighting(self, *keywords: str, rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        weights = self._data.fit_weights
        return {} if weights is None else dict.fromkeys(keywords, weights[rows])

    @property
    def _precision(self) -> type:
        return np.float32 if self._n_classes > MOST_CLASSES_IN_FULL else np.float64

    def _blank(self, fit: Fit, grid: Grid, count: int) -> GridResult:
        shape = (count, len(fit.test), self._n_classes or 1)
        return GridResult(fit, grid, count, np.full(shape, np.nan, dtype=self._precision))

    def _enter(self, result: GridResult, point: int, rows: Any, predicted: Predicted, place: int) -> None:
        """Writes the engine's answer for one point into the result, or notes its failure."""
        assert result.outputs is not None
        index, values = predicted.candidates[place], predicted.values[place]
        result.seconds += predicted.seconds / len(predicted.candidates)
        if index in predicted.errors:
            result.errors.setdefault(point, say("select.failed", reason=in_brief(predicted.errors[index])))
        elif not np.isfinite(values).all():
            result.errors.setdefault(point, say("select.not-finite"))
        else:
            result.outputs[point, rows] = values.reshape(len(values), -1)
