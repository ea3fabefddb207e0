import numpy as np
import pandas as pd
import pytest

from foldwise.selection.dataset import Roles, prepare
from foldwise.selection.layout import lay_out, settle_scheme
from foldwise.selection.options import Options
from foldwise.selection.splits import Splitter
from foldwise.table import read
from tests.tables import classes, linear

SCHEMES = ["holdout", "holdout:0.3", "2", "3", "5", "13", "3x4", "loo"]


def laid_out(frame, **flags):
    table, options = read(frame), Options("y", **flags)
    data = prepare(table, Roles.of(table, options), options)
    return data, lay_out(data, settle_scheme(data, options.scheme())[0], 0, all_exact=False).nest


def splits_of(nest):
    juries = [*nest.juries(), nest.final]
    parts = {part for jury in juries for part in jury.parts} | {outer.part for outer in nest.outers}
    return [(nest.fits[part.fit].train, nest.rows((part,))) for part in parts]


@pytest.mark.parametrize("cv", SCHEMES)
def test_no_jury_sees_the_rows_that_score_its_choice(cv):
    _, nest = laid_out(classes(60), cv=cv)
    for outer in nest.outers + nest.ranking_outers:
        seen = {*outer.jury.rows, *nest.rows(outer.jury.parts), *nest.fits[outer.part.fit].train}
        seen.update(row for part in outer.jury.parts for row in nest.fits[part.fit].train)
        assert not seen & set(nest.rows((outer.part,)))
    assert all(not set(train) & set(test) for train, test in splits_of(nest))


@pytest.mark.parametrize("cv", SCHEMES)
def test_no_group_lies_on_both_sides(cv):
    groups = np.random.default_rng(0).integers(15, size=90)
    _, nest = laid_out(linear(90).assign(g=groups), cv=cv, group="g")
    assert all(not set(groups[train]) & set(groups[test]) for train, test in splits_of(nest))


@pytest.mark.parametrize("group", [None, "g"])
@pytest.mark.parametrize("cv", SCHEMES)
def test_training_rows_are_strictly_earlier_also_with_equal_stamps(cv, group):
    random = np.random.default_rng(0)
    days, groups = random.integers(40, size=300), random.integers(20, size=300)
    frame = linear(300).assign(t=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D"), g=groups)
    _, nest = laid_out(frame, cv=cv, time="t", group=group)
    for train, test in splits_of(nest):
        assert days[train].max() < days[test].min()
        assert group is None or not set(groups[train]) & set(groups[test])
    for outer in nest.outers:
        assert days[outer.jury.rows].max() < days[nest.rows((outer.part,))].min()


def test_five_shared_folds_cost_fifteen_fits_and_validate_each_row_once():
    _, nest = laid_out(linear(53))
    assert len(nest.fits) == 5 * 4 / 2 + 5
    assert sorted(nest.rows(nest.final.parts)) == list(range(53))


def test_a_class_of_three_rows_is_spread_over_the_folds():
    y = np.repeat([0, 1, 2], [3, 40, 57])
    counts = np.array(
        [np.bincount(y[s.test], minlength=3) for s in Splitter(y, 3, 0).folds(np.arange(100), 10)]
    )
    assert np.ptp(counts, axis=0).tolist() == [1, 0, 1]


def test_a_numeric_target_is_stratified_by_its_tenths():
    y = np.exp(np.linspace(0, 9, 200))
    for split in Splitter(y, 0, 0).folds(np.arange(200), 5):
        assert np.bincount(split.test // 20).tolist() == [4] * 10


def test_a_holdout_takes_its_share_of_each_class():
    y = np.repeat([0, 1], [80, 20])
    assert np.bincount(y[Splitter(y, 2, 0).holdout(np.arange(100), 0.3).test]).tolist() == [24, 6]


def test_unequal_groups_make_folds_of_like_size():
    groups = np.repeat(np.arange(12), [30, 20, 10, 10, 5, 5, 5, 1, 1, 1, 1, 1])
    assert [len(s.test) for s in Splitter(None, 0, 0, groups).folds(np.arange(90), 3)] == [30, 30, 30]
