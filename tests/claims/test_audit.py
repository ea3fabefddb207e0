"""The audit's own parts: a judge that is wrong would pass or fail foldwise unfairly."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from benchmarks.audit.claims import CLAIMS
from benchmarks.audit.claims.in_use import rows_where
from benchmarks.audit.design import FACTORS, Setting, covering_array, is_feasible
from benchmarks.audit.populations import LINE
from benchmarks.audit.report import Cell
from benchmarks.audit.sample import draw


def test_every_feasible_pair_of_levels_meets():
    array = covering_array(0)
    assert all(map(is_feasible, array))
    assert len(array) < 70
    plain = {factor: levels[0] for factor, levels in FACTORS.items()}
    for one, other in combinations(FACTORS, 2):
        feasible = {
            (first, second)
            for first, second, task in product(FACTORS[one], FACTORS[other], FACTORS["task"])
            if is_feasible(plain | {"task": task, one: first, other: second})
        }
        assert {(study[one], study[other]) for study in array} == feasible


def test_new_rows_are_of_other_groups_or_of_later_times():
    by_group, in_time = (draw(Setting(LINE, 150, split=split)) for split in ("groups", "time"))
    for part in ("batch", "sealed", "new"):
        assert not set(by_group.seen.group) & set(getattr(by_group, part).group)
        assert in_time.seen.time.max() < getattr(in_time, part).time.min()


def test_the_truths_weights_give_the_same_mean_as_the_rows_own():
    sample = draw(Setting(LINE, 1000, weights="mild"))
    by_own, by_truths = (np.average(sample.new.y, weights=w) for w in (sample.new.weight, sample.new_weights))
    assert by_truths == pytest.approx(by_own, abs=0.03)
    assert by_truths > sample.new.y.mean() + 0.4


@pytest.mark.parametrize(
    ("where", "rows"),
    [("up to -2", [0]), ("from 1,500 on", [2]), ("-2 to 3", [0, 1]), ("3", [1]), ("blank", [3])],
)
def test_a_weak_spots_words_are_read(where, rows):
    assert np.flatnonzero(rows_where(pd.Series([-2, 3, 1500, None]), where)).tolist() == rows


@pytest.mark.parametrize(
    ("claim", "figures", "mark"),
    [
        ("headline", [1] * 18 + [0] * 2, ""),
        ("headline", [1] * 13 + [0] * 7, "?"),  # Seven misses or more in 20 at 10%: 0.0024.
        ("headline", [1] * 12 + [0] * 8, "!"),  # Eight or more: 0.0004.
        ("monitor-false-alarm", [1] * 6 + [0] * 14, "!"),
        ("finishes", [1] * 999 + [0], "!"),
        ("calibration", [0.7, 1.0, 1.9], "?"),
        ("calibration", [1.5, 1.6, 1.7, 1.6, 1.5], "!"),
    ],
)
def test_a_miss_is_clear_only_beyond_sampling_error(claim, figures, mark):
    assert Cell(CLAIMS[claim], "", figures).mark == mark
