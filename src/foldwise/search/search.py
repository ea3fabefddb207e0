"""The search: races the grids within every outer fold and on all the rows, and makes the final choice."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.messages import InputError, Message, say
from foldwise.models.families.grid import Grid
from foldwise.models.model import FittedPipeline, Model
from foldwise.models.recipe import Recipe
from foldwise.search.budget import race_within
from foldwise.search.cache import Candidate, PredictionCache
from foldwise.search.choice import Choice, choose
from foldwise.search.context import Context
from foldwise.search.dataset import Dataset
from foldwise.search.options import Options
from foldwise.search.racing import Shortlist, Shortlists, race
from foldwise.search.resampling.nested_folds import Fold, NestedFolds, Validation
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
        return choose(grids, outputs_of, Scorer.of_folds(self.cache.data, validation.folds), self.prefer)

    def delivered_model(self) -> Model:
        """The final choice, fitted on all the rows. A growing family is averaged with its folds' fits."""
        model = self._fit_chosen(slice(None), {})
        if not self._has_folds_to_average():
            return model
        members = list(model.members)
        for place, candidate in self._growing_members().items():
            if candidate.grid.family.is_noisy:
                fits = (self.cache.fitted(fold.fit, candidate) for fold in self.folds.kept)
                members[place] = replace(members[place], fold_fits=tuple(filter(None, fits)))
        return replace(model, members=tuple(members))

    def fold_models(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Model]]:
        """Each fold, with the final choice as fitted without it. The kept folds' fits are reused."""
        for fold in folds:
            members = self._growing_members() if fold.fit.is_kept else {}
            fits = {place: self.cache.fitted(fold.fit, one) for place, one in members.items()}
            yield fold, self._fit_chosen(fold.fit.train, {place: fit for place, fit in fits.items() if fit})

    def _fit_chosen(self, rows: np.ndarray | slice, fitted: dict[int, FittedPipeline]) -> Model:
        chosen, training = self.final_choice.chosen, self.cache.data.for_training(rows)
        blend = [(weight, self._corrected(candidate)) for weight, candidate in chosen.blend]
        return Model.fit(blend, training, chosen.decision, self.cache.fitter.scale, fitted)

    def _corrected(self, candidate: Candidate) -> Recipe:
        correction = self.cache.correction(candidate, self.folds.final)
        return replace(candidate.grid.at(candidate.point), correction=correction)

    def _growing_members(self) -> dict[int, Candidate]:
        """By their places in the chosen blend."""
        members = enumerate(candidate for _, candidate in self.final_choice.chosen.blend)
        return {place: one for place, one in members if one.grid.stops_early}

    def _has_folds_to_average(self) -> bool:
        data, kept = self.cache.data, self.folds.kept
        # Each fold's fit would read every text again, and in time order it lacks the latest rows.
        if data.times is not None or any(column.kind == "text" for column in data.schema.columns):
            return False
        is_ranked = all(fold in self.folds.final.folds for fold in kept)
        return is_ranked and all(len(fold.fit.train) >= LEAST_SHARE_TO_AVERAGE * len(data) for fold in kept)


def run_search(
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
