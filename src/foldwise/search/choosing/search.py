"""Races the grids within every outer fold and on all the rows, and makes the final choice."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.messages import InputError, Message, say
from foldwise.models.families.grid import Grid
from foldwise.search.choosing.budget import race_within
from foldwise.search.choosing.choice import Choice, Finalist, choose
from foldwise.search.choosing.racing import Shortlist, Shortlists, race
from foldwise.search.context import Context
from foldwise.search.dataset import Dataset
from foldwise.search.fitting.cache import Candidate, PredictionCache
from foldwise.search.options import Options
from foldwise.search.resampling.nested_folds import NestedFolds, Validation
from foldwise.search.scorer import Scorer

LEAST_SHARE_TO_AVERAGE = 0.7  # Of the rows, in each fold's fit.


@dataclass(frozen=True)
class Search:
    """A finished search. Its cache has the predictions of every shortlisted candidate."""

    cache: PredictionCache
    folds: NestedFolds
    shortlists: Shortlists
    prefer: str
    seed: int
    left_out: list[Grid]  # For lack of time, or far behind after a first look.
    notes: list[Message]

    @property
    def final_shortlist(self) -> Shortlist:
        return self.shortlists[self.folds.final]

    @cached_property
    def has_folds_to_average(self) -> bool:
        data, kept = self.cache.data, self.folds.kept
        # Each fold's fit would read every text again, and in time order it lacks the latest rows.
        if data.times is not None or any(column.kind == "text" for column in data.schema.columns):
            return False
        is_ranked = all(fold in self.folds.final.folds for fold in kept)
        return is_ranked and all(len(fold.fit.train) >= LEAST_SHARE_TO_AVERAGE * len(data) for fold in kept)

    @cached_property
    def final_choice(self) -> Choice:
        return self.choice_by(self.folds.final)

    def choice_by(self, validation: Validation, barred: Collection[Candidate] = ()) -> Choice:
        shortlist = self.shortlists[validation]

        def outputs_of(grid: Grid) -> np.ndarray:
            outputs = self.cache.outputs(grid, shortlist[grid], validation)
            if points := [candidate.point for candidate in barred if candidate.grid is grid]:
                outputs = outputs.copy()
                outputs[points] = np.nan
            return outputs

        grids = [grid for grid in self.cache.grids if grid in shortlist]
        scorer = Scorer.of_folds(self.cache.data, validation.folds)
        share_trained = np.mean([len(fold.fit.train) for fold in validation.folds]) / len(validation.rows)
        choice = choose(grids, outputs_of, scorer, self.prefer)
        if not scorer.target.n_classes:
            return choice
        return choice.calibrated(self._as_delivered(choice.chosen, validation), scorer, float(share_trained))

    def _as_delivered(self, chosen: Finalist, validation: Validation) -> np.ndarray:
        """Its validation outputs, averaged as it will be. An average of fits is more timid than one fit."""
        if validation is not self.folds.final or not self.has_folds_to_average:
            return chosen.outputs
        averaged = {outer.scored: outer.averaged for outer in self.folds.outer}
        outputs = self.cache.blended(
            chosen.blend, validation, [averaged.get(one, one) for one in validation.folds]
        )
        return outputs if np.isfinite(outputs).all() else chosen.outputs


def race_grids(
    data: Dataset, grids: list[Grid], folds: NestedFolds, options: Options, context: Context
) -> Search:
    cache = PredictionCache(data, grids, context)
    if options.budget is None:
        every_point = {grid: len(grid.points) for grid in grids}
        shortlists = race(cache, folds, every_point)
        left_out, notes = list[Grid](), list[Message]()
    else:
        shortlists, left_out, notes = race_within(cache, folds, context.started + options.budget)
    if dropped := [grid for grid in grids if grid not in shortlists[folds.final] and grid not in left_out]:
        left_out += dropped
        notes.append(say("select.dropped", models=[grid.label for grid in dropped]))
    shortlisted = shortlists[folds.final].items()
    cache.compute({(fold.fit, grid): count for fold in folds.training for grid, count in shortlisted})
    search = Search(cache, folds, shortlists, options.prefer, options.seed, left_out, notes)
    if len(search.final_choice.finalists) == 1 and cache.errors:  # Only the baseline is left.
        first = min(cache.errors, key=lambda candidate: (grids.index(candidate.grid), candidate.point))
        raise InputError("select.all-failed", model=first.grid.label, error=cache.errors[first])
    return search
