"""Candidates' predictions, each computed once and kept."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from foldwise.messages import Message, say
from foldwise.models.families.grid import Grid
from foldwise.models.model import FittedPipeline, fold_fits_share
from foldwise.models.scales import NO_CORRECTION, Correction, shared_bounds
from foldwise.search.context import Context
from foldwise.search.dataset import Dataset
from foldwise.search.fitting.corrections import Corrector
from foldwise.search.fitting.fitter import Fitter, Wanted, Watched
from foldwise.search.fitting.tasks import Followed, Watch
from foldwise.search.resampling.leave_one_out import is_exact
from foldwise.search.resampling.nested_folds import Fit, Fold, Validation, rows_of

WORTH_KEEPING = 0.02  # Seconds of work; less is quicker to redo than to write down.


class OutOfTime(Exception):
    pass


class Candidate(NamedTuple):
    grid: Grid
    point: int


# Candidates with their weights, heaviest first. One model alone is a blend of one.
Blend = tuple[tuple[float, Candidate], ...]


class PredictionCache:
    def __init__(self, data: Dataset, grids: Sequence[Grid], context: Context) -> None:
        self.data, self.grids, self.context = data, grids, context
        self.fitter = Fitter(data, grids, context)
        self.errors: dict[Candidate, Message] = {}
        self._outputs: dict[tuple[Fit, Grid], np.ndarray] = {}  # On the scale of the fit.
        self._correctors: dict[tuple[Fold, ...], tuple[Corrector, dict[Candidate, Correction]]] = {}
        self._fits: dict[tuple[Fit, Grid], Sequence[FittedPipeline]] = {}

    def outputs(
        self, grid: Grid, count: int, validation: Validation, folds: Sequence[Fold] = ()
    ) -> np.ndarray:
        """(count, rows, outputs) on the validation's folds, or on these. NaN where a candidate failed."""
        outputs = self._uncorrected(grid, slice(count), validation, folds or validation.folds)
        if self.data.target.classes:
            return outputs
        return np.array(
            [
                self.correction(Candidate(grid, point), validation).apply(one)
                for point, one in enumerate(outputs)
            ]
        )

    def correction(self, candidate: Candidate, validation: Validation) -> Correction:
        """Learned from the validation's own rows, whichever rows it is then applied to."""
        if self.data.target.classes:
            return NO_CORRECTION
        if validation.folds not in self._correctors:
            corrector = Corrector(self.data, validation.rows, rows_of(validation.folds))
            self._correctors[validation.folds] = corrector, {}
        corrector, tuned = self._correctors[validation.folds]
        grid, point = candidate
        if not corrector.tunes(grid.recipe):
            return corrector.bounds(grid.recipe)
        if candidate not in tuned:
            held_out = self._uncorrected(grid, slice(point, point + 1), validation, validation.folds)
            tuned[candidate] = corrector.tuned(grid.recipe, held_out.ravel())
        return tuned[candidate]

    def _uncorrected(
        self, grid: Grid, points: slice, validation: Validation, folds: Sequence[Fold]
    ) -> np.ndarray:
        recipe, scale = grid.recipe, self.fitter.scale
        if grid.family.is_constant:  # Out of fold it would look worse than it is.
            rows = self.data.targets.tame(validation.rows)
            y = recipe.fitted_target(self.data.y[rows], scale)
            constant = recipe.objective.best_constant(y, self.data.weights_of(rows))
            stretches = [np.tile(constant, (1, sum(map(len, folds)), 1))]
        else:
            stretches = [self._on_fold(grid, points, fold) for fold in folds]
        outputs = stretches[0] if len(stretches) == 1 else np.concatenate(stretches, axis=1)
        return recipe.in_target_units(outputs, scale)

    def _on_fold(self, grid: Grid, points: slice, fold: Fold) -> np.ndarray:
        own = self._outputs[fold.fit, grid][points, fold.stretch]
        # The final choice may go further along a grid than an inner fit did.
        reached = [
            one for one in fold.averaged_with if len(self._outputs.get((one.fit, grid), ())) >= points.stop
        ]
        if not (reached and grid.family.is_noisy):
            return own
        others = [self._on_fold(grid, points, other) for other in reached]
        share = fold_fits_share(len(others))
        return (1 - share) * own + share * np.mean(others, axis=0)

    def blended(self, blend: Blend, validation: Validation, folds: Sequence[Fold]) -> np.ndarray:
        """(rows, outputs)"""
        weighted = [
            weight * self.outputs(grid, point + 1, validation, folds)[point].astype(float)
            for weight, (grid, point) in blend
        ]
        bounds = shared_bounds([self.correction(candidate, validation) for _, candidate in blend])
        return bounds.apply(np.sum(weighted, axis=0))

    def fitted(self, fit: Fit, candidate: Candidate) -> FittedPipeline | None:
        """A model on a fit that `is_kept`; None unless it comes free with the grid's predictions."""
        key, count = (fit, candidate.grid), candidate.point + 1
        if not candidate.grid.stops_early:
            return None
        if len(self._fits.get(key, ())) < count and not self._has_one_class(fit):
            self._fit({key: count}, {}, None)  # Its outputs came from a checkpoint.
        fits = self._fits.get(key, ())
        return fits[candidate.point] if fits else None

    def expect(self, wanted: Wanted, times: float = 1) -> None:
        work = sum(self._work(*key, count) for key, count in self._missing(wanted).items())
        self.context.expect(times * work)

    def compute(self, wanted: Wanted, deadline: float | None = None) -> None:
        """Raises `OutOfTime` once the deadline has passed."""
        missing = self._missing(wanted)
        self._fit(
            {key: count for key, count in missing.items() if not self._recall(*key, count)}, {}, deadline
        )

    def grow_until_stopped(
        self, folds: Sequence[Fold], limits: Mapping[Grid, int], deadline: float | None = None
    ) -> dict[tuple[Fold, Grid], int]:
        """After how many points each grid stops on each of these folds, by that fold's rows alone."""
        watched: dict[Fit, list[slice]] = defaultdict(list)
        for fold in folds:
            watched[fold.fit].append(fold.stretch)
        wanted = {
            (fit, grid): min(grid.start, limit) if fit.one_by_one else limit
            for fit in watched
            for grid, limit in limits.items()
        }
        unknown = {key: count for key, count in wanted.items() if not self._recall(*key, count, watched)}
        self._fit(unknown, watched, deadline)
        stops = {}
        for fold in folds:
            truth, weights = self.data.targets.to_choose_by(fold.rows, fold.fit.train)
            for grid in limits:
                along = self._outputs[fold.fit, grid][:, fold.stretch]
                watch = Watch(grid.recipe, truth, weights, self.fitter.scale)
                for outputs in along:
                    watch.add(outputs)
                stops[fold, grid] = watch.stopping_count(grid) or len(along)
        return stops

    def _missing(self, wanted: Wanted) -> Wanted:
        return {
            (fit, grid): count
            for (fit, grid), count in wanted.items()
            if count > len(self._outputs.get((fit, grid), ())) and not grid.family.is_constant
        }

    def _work(self, fit: Fit, grid: Grid, count: int) -> float:
        refits = len(fit.train) if fit.one_by_one and not is_exact(self.data, grid) else 1
        return refits * grid.seconds(len(fit.train), count)

    def _fit(self, wanted: Wanted, watched: Watched, deadline: float | None) -> None:
        with closing(self.fitter.run(wanted, watched)) as arrivals:
            for fit, grid, share, followed in arrivals:
                count = wanted[fit, grid]
                if followed is not None:
                    self._keep(fit, grid, followed)
                    # A failure is redone, to learn its error.
                    if followed.seconds >= WORTH_KEEPING and not followed.errors:
                        self._checkpoint(fit, grid, count, watched, followed.outputs)
                    count = len(followed.outputs)
                work = share * self._work(fit, grid, count)
                self.context.advance(say("select.trying", model=grid.label), work)
                if deadline is not None and self.context.clock() > deadline:
                    raise OutOfTime

    def _keep(self, fit: Fit, grid: Grid, followed: Followed) -> None:
        if len(followed.outputs) > len(self._outputs.get((fit, grid), ())):
            self._outputs[fit, grid] = followed.outputs
        self._fits[fit, grid] = followed.fits
        for point, error in followed.errors.items():
            self.errors.setdefault(Candidate(grid, point), error)

    def _has_one_class(self, fit: Fit) -> bool:
        return bool(self.data.target.classes) and np.ptp(self.data.y[fit.train]) == 0

    def _checkpoint(self, fit: Fit, grid: Grid, count: int, watched: Watched, outputs: np.ndarray) -> None:
        if self.context.checkpoints is None or grid.family.is_supplied:  # The user's code may change.
            return
        self.context.checkpoints.put(self._checkpoint_name(fit, grid, count, watched), {"outputs": outputs})

    def _recall(self, fit: Fit, grid: Grid, count: int, watched: Watched | None = None) -> bool:
        """Supplies the outputs without fitting, where they are known."""
        if self._has_one_class(fit):  # No classifier can be fitted to it.
            only = np.arange(self.data.target.n_classes) == self.data.y[fit.train[0]]
            self._outputs[fit, grid] = np.tile(only.astype(float), (count, len(fit.test), 1))
            return True
        if self.context.checkpoints is None or grid.family.is_supplied:
            return False
        stored = self.context.checkpoints.get(self._checkpoint_name(fit, grid, count, watched or {}))
        if stored is not None:
            self._outputs[fit, grid] = stored["outputs"]
        return stored is not None

    def _checkpoint_name(self, fit: Fit, grid: Grid, count: int, watched: Watched) -> str:
        """Stands for all that the outputs depend on, but for the data."""
        recipes = [grid.at(point) for point in range(count)]
        settings = (
            recipes,
            self.fitter.scale,
            len(fit.train),
            fit.one_by_one,
            watched.get(fit),
            grid.least_gain,
            self.data.objective,
        )
        digest = hashlib.sha256(repr(settings).encode())
        digest.update(fit.train.tobytes())
        digest.update(fit.test.tobytes())
        return digest.hexdigest()
