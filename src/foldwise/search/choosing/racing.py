"""Spends fits where they can change a choice.

Each outer fold's choice first tries every grid on a fifth of its folds. It follows a grid further while the
loss still falls, and drops one that can neither win nor help in a blend. It decides from its own rows alone,
and later sees only the candidates that it asked for, whatever other choices had computed. The final choice
may use all the rows, so it goes by what those races found.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.engine import still_in_race
from foldwise.messages import InputError
from foldwise.models.families.grid import Grid
from foldwise.search.fitting.cache import PredictionCache, Wanted
from foldwise.search.resampling.nested_folds import NestedFolds, Validation
from foldwise.search.scorer import Scorer, lowest

# A grid that gains this share of the leader's loss, at this weight, may yet serve a blend. Without
# that, 22 small tables took 14% less time and lost 0.4 ± 0.2% more, one of them 4%. One share for all grids
# would do worse: the lower took 3% more time, and the higher added 0.1 ± 0.1% to the nested loss.
LEAST_HELP, LEAST_HELP_IF_DEAR = 1e-3, 4e-3
TRIAL_WEIGHT = 0.2
# A grid gets so many more points while its last one gains this share of the loss. Both only limit cost: whole
# paths changed no choice, and took 2% more time on small tables and 14% for a logistic one of 20,000 rows.
STRIDE, STILL_IMPROVING = 3, 5e-3
# The final choice has more training rows, so it goes as far along a grid as all but this share of the others.
# On small tables a share of 0 took 5% more time for the same loss. One of 0.5 saved 3%, and once lost 1%.
FARTHEST_SHARE = 0.25

# For each grid that a choice considers, how many of its points.
Shortlist = Mapping[Grid, int]
Shortlists = Mapping[Validation, Shortlist]


@dataclass(frozen=True)
class _Progress:
    """How far one choice has followed each grid, and which of them it has dropped."""

    counts: Mapping[Grid, int]
    dropped: frozenset[Grid] = frozenset()

    @property
    def shortlist(self) -> Shortlist:
        return {grid: count for grid, count in self.counts.items() if grid not in self.dropped}


def race(
    cache: PredictionCache,
    folds: NestedFolds,
    entering: Shortlist,
    before: Shortlists | None = None,
    deadline: float | None = None,
) -> Shortlists:
    """Each choice's shortlist, once more grids have raced, each at most as far as its number of points.

    The cache then has all their predictions.
    """
    before = before or {validation: {} for validation in folds.validations()}
    inner = {validation: before[validation] for validation in folds.inner_validations()}
    progress = _race_on_first_folds(cache, entering, inner, deadline)
    shortlists = {validation: one.shortlist for validation, one in progress.items()}
    shortlists[folds.final] = {**before[folds.final], **_final_shortlist(entering, list(progress.values()))}
    wanted = _wanted(shortlists)
    # Growing a little further now spares a fold's own choice a fit from the start: 2% of long tables' time.
    for outer in folds.outer:
        for grid, count in shortlists[outer.inner].items():
            if grid.stops_early and (key := (outer.scored.fit, grid)) in wanted:
                wanted[key] = max(wanted[key], count)
    cache.expect(wanted)
    cache.compute(wanted, deadline)
    return shortlists


def _race_on_first_folds(
    cache: PredictionCache, entering: Shortlist, before: Shortlists, deadline: float | None
) -> dict[Validation, _Progress]:
    starting = {grid: min(grid.start, limit) for grid, limit in entering.items()}
    cache.expect(_wanted(dict.fromkeys(before, starting)), times=3)
    growing = {grid: limit for grid, limit in entering.items() if grid.stops_early}
    stops = cache.grow_until_stopped(
        [fold for validation in before for fold in validation.first_folds], growing, deadline
    )
    progress = {}
    for validation, shortlist in before.items():
        counts = {**shortlist, **starting}
        for grid in growing:
            counts[grid] = _far_enough([stops[fold, grid] for fold in validation.first_folds])
        progress[validation] = _Progress(counts)
    undecided = list(progress)
    while undecided:
        earlier = {validation: progress[validation] for validation in undecided}
        cache.compute(
            _wanted({key: one.shortlist for key, one in earlier.items()}, first_folds_only=True), deadline
        )
        undecided = []
        for validation, was in earlier.items():
            progress[validation] = now = _revised(cache, validation, was, entering)
            if any(count > was.counts[grid] for grid, count in now.counts.items()):
                undecided.append(validation)
    return progress


def _final_shortlist(entering: Shortlist, races: list[_Progress]) -> Shortlist:
    """A cheap grid stays even if it lost, so that the user sees by how much."""
    return {
        grid: _far_enough([one.counts[grid] for one in races])
        for grid in entering
        if not grid.may_be_dropped or 2 * sum(grid in one.dropped for one in races) <= len(races)
    }


def _far_enough(counts: list[int]) -> int:
    return int(np.quantile(counts, 1 - FARTHEST_SHARE, method="higher"))


def _wanted(shortlists: Shortlists, first_folds_only: bool = False) -> Wanted:
    wanted: Wanted = {}
    for validation, shortlist in shortlists.items():
        for fold in validation.first_folds if first_folds_only else validation.folds:
            for grid, count in shortlist.items():
                wanted[fold.fit, grid] = max(wanted.get((fold.fit, grid), 0), count)
    return wanted


@dataclass(frozen=True)
class _Standing:
    """A grid on the first folds."""

    losses: np.ndarray  # (points, rows)
    best: int
    outputs: np.ndarray  # The best point's.
    has_more_points: bool

    @property
    def loss(self) -> float:
        return float(self.losses[self.best].mean())

    @property
    def is_improving(self) -> bool:
        """Whether its last point is its best, by a gain that matters."""
        if not self.has_more_points or not 0 < self.best == len(self.losses) - 1:
            return False
        last_gain = float(self.losses[-2].mean()) - self.loss
        return last_gain > STILL_IMPROVING * abs(self.loss)


def _revised(
    cache: PredictionCache, validation: Validation, was: _Progress, entering: Shortlist
) -> _Progress:
    scorer, standings = Scorer.of_folds(cache.data, validation.first_folds), {}
    for grid, count in was.shortlist.items():
        if not grid.family.is_supplied:  # Each of the user's candidates gets every fold.
            outputs = cache.outputs(grid, count, Validation(validation.rows, validation.first_folds))
            losses = scorer.smooth_losses(outputs)
            has_more_points = count < entering.get(grid, 0) and not grid.stops_early
            if (best := lowest(losses.mean(axis=1))) is not None:
                standings[grid] = _Standing(losses, best, outputs[best], has_more_points)
    if not standings:  # Not even the constant guess has a loss, so the user's own is at fault.
        raise InputError("select.loss-not-finite", name=scorer.metric.name)
    leader = min(standings.values(), key=lambda standing: standing.loss)
    best_losses = np.array([scorer.by_group(one.losses[one.best]) for one in standings.values()])
    can_win = still_in_race(best_losses, share_seen=len(scorer.truth) / len(validation.rows))

    counts, dropped = dict(was.counts), set(was.dropped)
    for (grid, standing), is_contender in zip(standings.items(), can_win, strict=True):
        if grid not in entering or grid.family.is_constant:
            continue
        least_help = LEAST_HELP_IF_DEAR if grid.may_be_dropped else LEAST_HELP
        if not (is_contender or standing is leader or _helps(scorer, standing, leader, least_help)):
            dropped.add(grid)
        elif standing.is_improving:
            counts[grid] = min(counts[grid] + STRIDE, entering[grid])
    return _Progress(counts, frozenset(dropped))


def _helps(scorer: Scorer, standing: _Standing, leader: _Standing, least_help: float) -> bool:
    mixed = (1 - TRIAL_WEIGHT) * leader.outputs + TRIAL_WEIGHT * standing.outputs
    return bool(scorer.smooth_losses(mixed[None]).mean() < leader.loss - least_help * abs(leader.loss))
