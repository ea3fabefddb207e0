"""The race, on made-up predictions: what it drops, how far it follows a grid, and what it spends."""

import numpy as np

from foldwise.models.families.forest import ExtraTrees
from foldwise.models.families.linear import Linear
from foldwise.models.families.neighbours import Neighbours
from foldwise.search.choosing.racing import race
from foldwise.search.context import Context
from foldwise.search.fitting.cache import PredictionCache
from foldwise.search.options import Scheme
from foldwise.search.resampling.schemes import resample
from tests.search.made_up import dataset, errors_of, grid

ROWS = 600
DATA = dataset(ROWS)
FOLDS = resample(DATA, Scheme("folds", 5), 0, all_exact=False).folds
A, B = errors_of(ROWS, 2)


class Dictated(PredictionCache):
    """Each grid's points make the given errors, whichever rows they were trained on."""

    def __init__(self, errors):
        super().__init__(DATA, list(errors), Context())
        self.dictated = {one: DATA.y + np.array(points) for one, points in errors.items()}

    def _fit(self, wanted, watched, deadline):
        for (fit, one), count in wanted.items():
            self._outputs[fit, one] = self.dictated[one][:count, fit.test, None]

    def fits_of(self, one):
        return sum(fitted is one for _, fitted in self._outputs)


def raced(errors):
    cache = Dictated(errors)
    return cache, race(cache, FOLDS, {one: len(one.points) for one in errors})


def test_a_grid_that_is_clearly_behind_is_dropped_after_one_fold():
    leader, loser = grid(Linear(), 1), grid(ExtraTrees(), 1, may_be_dropped=True)
    cache, shortlists = raced({leader: [A], loser: [2 * A]})
    assert all(shortlist == {leader: 1} for shortlist in shortlists.values())
    first_fits = {choosing.folds[0].fit for choosing in FOLDS.inner_validations()}
    assert cache.fits_of(loser) == len(first_fits) < cache.fits_of(leader)


def test_a_cheap_loser_is_still_ranked_in_the_final_choice():
    leader, loser = grid(Linear(), 1), grid(ExtraTrees(), 1)
    _, shortlists = raced({leader: [A], loser: [2 * A]})
    assert loser in shortlists[FOLDS.final]
    assert not any(loser in shortlists[choosing] for choosing in FOLDS.inner_validations())


def test_a_grid_that_cannot_win_stays_if_it_helps_in_a_blend():
    # Alone its loss is 2.25. At a weight of 0.2 the blend's is 0.64 + 0.09, against the leader's 1.
    leader, helper = grid(Linear(), 1), grid(ExtraTrees(), 1, may_be_dropped=True)
    _, shortlists = raced({leader: [A], helper: [1.5 * B]})
    assert all(helper in shortlist for shortlist in shortlists.values())


def test_a_grid_is_followed_while_its_loss_falls_and_no_further():
    sizes = [3, 2.5, 2, 1.6, 1.3, 1, 1.3, 1.6, 2, 2.5, 3, 4]
    path = grid(Linear(), len(sizes), first_points=2)
    cache, shortlists = raced({path: [size * A for size in sizes]})
    # It goes by threes, from 2 points to 5 and to 8, where the last is no longer the best.
    assert all(shortlist[path] == 8 for shortlist in shortlists.values())
    assert max(len(outputs) for outputs in cache._outputs.values()) == 8


def test_an_outer_folds_rows_do_not_steer_its_own_race():
    outer = FOLDS.outer[0]
    leader, rival = grid(Linear(), 1), grid(Neighbours(), 1, may_be_dropped=True)
    perfect_on_it = np.where(np.isin(np.arange(ROWS), outer.scored.rows), 0, 2 * A)
    _, shortlists = raced({leader: [A], rival: [perfect_on_it]})
    assert rival not in shortlists[outer.inner]
    # A choice that may see those rows does keep it.
    assert any(rival in shortlists[choosing] for choosing in FOLDS.inner_validations())
