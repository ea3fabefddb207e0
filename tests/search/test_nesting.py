import numpy as np
import pandas as pd
import pytest

from foldwise.search.options import Options
from foldwise.search.resampling.nested_folds import rows_of
from foldwise.search.resampling.schemes import resample, settle_scheme
from foldwise.splits import Splitter
from foldwise.study.preparation.preparing import prepare
from foldwise.table import read
from tests.tables import classes, linear

SCHEMES = ["holdout", "holdout:0.3", "2", "3", "5", "13", "3x4", "loo"]


def laid_out(frame, **flags):
    table, options = read(frame), Options("y", **flags)
    data = prepare(table, options, {})[0]
    return resample(data, settle_scheme(data, options.scheme())[0], 0, all_exact=False).folds


def every_fold(nested):
    inner = {fold for validation in nested.validations() for fold in validation.folds}
    return inner | {outer.scored for outer in nested.outer}


def splits_of(nested):
    return [(fold.fit.train, fold.rows) for fold in every_fold(nested)]


@pytest.mark.parametrize("cv", SCHEMES)
def test_no_choice_sees_the_rows_that_score_it(cv):
    nested = laid_out(classes(60), cv=cv)
    for outer in [*nested.outer, *nested.for_ranking]:
        seen = {*outer.inner.rows, *rows_of(outer.inner.folds), *outer.scored.fit.train}
        seen.update(row for fold in outer.inner.folds for row in fold.fit.train)
        seen.update(row for fold in outer.by_inner_fits for row in fold.fit.train)
        assert not seen & set(outer.scored.rows)
        assert all(np.array_equal(fold.rows, outer.scored.rows) for fold in outer.by_inner_fits)
    assert all(not set(train) & set(test) for train, test in splits_of(nested))


@pytest.mark.parametrize("cv", SCHEMES)
def test_no_group_lies_on_both_sides(cv):
    groups = np.random.default_rng(0).integers(15, size=90)
    nested = laid_out(linear(90).assign(g=groups), cv=cv, group="g")
    assert all(not set(groups[train]) & set(groups[test]) for train, test in splits_of(nested))


@pytest.mark.parametrize("group", [None, "g"])
@pytest.mark.parametrize("cv", SCHEMES)
def test_training_rows_are_strictly_earlier_also_with_equal_stamps(cv, group):
    random = np.random.default_rng(0)
    days, groups = random.integers(40, size=300), random.integers(20, size=300)
    frame = linear(300).assign(t=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D"), g=groups)
    nested = laid_out(frame, cv=cv, time="t", group=group)
    for train, test in splits_of(nested):
        assert days[train].max() < days[test].min()
        assert group is None or not set(groups[train]) & set(groups[test])
    for outer in nested.outer:
        assert days[outer.inner.rows].max() < days[outer.scored.rows].min()


def test_five_shared_folds_cost_fifteen_fits_and_validate_each_row_once():
    nested = laid_out(linear(53))
    assert len({fold.fit for fold in every_fold(nested)}) == 5 * 4 / 2 + 5
    assert sum(len(fit.test) for fit in {fold.fit for fold in nested.outer[0].inner.folds}) == 53 + 3 * len(
        nested.outer[0].scored
    )
    assert sorted(rows_of(nested.final.folds)) == list(range(53))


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
