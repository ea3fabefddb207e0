"""A formula that gives the target in nearly all rows."""

import numpy as np
import pytest

from foldwise.checks.columns.formulas import find_formula


@pytest.mark.parametrize(("rows", "slips"), [(40, 1), (400, 1), (400, 4), (3000, 20)])
@pytest.mark.parametrize("formula", [np.subtract, np.multiply])
@pytest.mark.parametrize("where", ["target", "column"])
def test_a_few_slips_do_not_hide_a_formula(rows, slips, formula, where):
    rng = np.random.default_rng(0)
    values = rng.uniform(10, 100, (rows, 6)).round(2)
    target = formula(values[:, 1], values[:, 4]).round(2)
    (target if where == "target" else values[:, 4])[rng.choice(rows, slips, replace=False)] *= 100
    assert find_formula(values, target) == [1, 4]


def test_a_rule_that_only_most_rows_follow_is_no_formula():
    values = np.random.default_rng(0).normal(size=(400, 3))
    target = np.where(np.arange(400) < 360, values[:, 0] + values[:, 1], values[:, 2] ** 2)
    assert find_formula(values, target) == []


def test_zeros_that_agree_are_no_evidence():
    values, target = np.zeros((400, 1)), np.zeros(400)
    values[:16, 0] = target[:16] = np.arange(1, 17)
    target[100:106] = 5
    assert find_formula(values, target) == []
