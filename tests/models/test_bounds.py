import numpy as np
import pandas as pd
import pytest

from foldwise.models.encoders.bounds import fit_bounds
from foldwise.models.encoders.numbers import Numbers

SKEWED = {
    "lognormal": lambda rng, size: rng.lognormal(0, 2, size),
    "pareto": lambda rng, size: rng.pareto(1.5, size),
    "mostly zero": lambda rng, size: (rng.random(size) < 0.05) * rng.lognormal(size=size),
    "rare flag": lambda rng, size: 1.0 * (rng.random(size) < 0.005),
}


@pytest.mark.parametrize("rows", [20, 500])
@pytest.mark.parametrize("kind", SKEWED)
def test_a_long_tail_is_seldom_wild(kind, rows):
    values = SKEWED[kind](np.random.default_rng(0), (rows, 400))
    assert fit_bounds(values).are_wild(values).any(axis=0).mean() <= 0.01


@pytest.mark.parametrize("slips", [[999], [-999, 999], [1e308, 999, 999]])
@pytest.mark.parametrize("rows", [40, 3000])
def test_only_the_slips_are_wild_and_they_are_held_in_range(rows, slips):
    ages = np.random.default_rng(0).integers(20, 70, rows).astype(float)
    values = np.r_[slips, np.nan, ages][:, None]
    bounds = fit_bounds(values)
    assert np.flatnonzero(bounds.are_wild(values)).tolist() == list(range(len(slips)))
    held = bounds(values)[:, 0]
    assert ((ages.min() <= held[: len(slips)]) & (held[: len(slips)] <= ages.max())).all()
    np.testing.assert_array_equal(held[len(slips) :], values[len(slips) :, 0])


def test_a_trend_extrapolates_and_a_wild_new_cell_does_not():
    steps = np.arange(100.0)
    encoder, _ = Numbers.fit(pd.DataFrame({"t": steps}), ["t"])
    new = pd.DataFrame({"t": [150.0, 590.0, 1e9]})
    scaled = (new.t.to_numpy() - steps.mean()) / steps.std()
    np.testing.assert_allclose(encoder.steps(new)[:2, 0], scaled[:2])
    assert abs(encoder.steps(new)[2, 0]) < 0.1
