"""What the report says of weak spots and of each column's effect."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

import foldwise
from foldwise.api.results.selection import result_of
from foldwise.in_use.weak_spots import worst_parts
from tests.tables import LOGISTIC, RIDGE, linear, mixed, noise


def terms_of(result):
    return {(term.column, str(term.change)): term.effects[0] for term in result_of(result).use.linear.terms}


def test_a_noisy_level_is_named_once_with_its_error():
    frame = linear(600).assign(shop=np.resize(list("abcdef"), 600))
    frame["town"] = frame.shop.map(dict(zip("abcdef", "nnssww", strict=True)))
    frame["y"] += 3 * (frame.shop == "c") * noise(600, 1, 5).x0
    result = foldwise.select(frame, "y", models=RIDGE, jobs=1)
    (spot,) = result.to_dict()["weak_spots"]
    assert (spot["column"], spot["where"], spot["rows"]) == ("shop", "c", 100)
    held_out = result.oof[frame.shop.to_numpy()[result.oof.row - 1] == "c"]
    assert spot["estimate"]["value"] == pytest.approx(
        np.sqrt(((held_out.truth - held_out.prediction) ** 2).mean())
    )


def test_a_weak_spot_goes_by_the_metric_in_use():
    """Accuracy is best in the shop where the positive rows are rare and cannot be told."""
    frame = noise(1500, 1).assign(shop=np.resize(list("abc"), 1500))
    chance = np.where(frame.shop == "c", 0.08, expit(3 * frame.x0))
    frame["y"] = (np.random.default_rng(5).random(1500) < chance).astype(int)
    result = foldwise.select(frame[["x0", "shop", "y"]], "y", models=LOGISTIC, metric="f1", jobs=1)
    (spot,) = [one for one in result.to_dict()["weak_spots"] if one["column"] == "shop"]
    is_inside = frame.shop.to_numpy()[result.oof.row - 1] == "c"
    scores = [
        f1_score(rows.truth, rows.prediction) for rows in (result.oof[is_inside], result.oof[~is_inside])
    ]
    assert (spot["where"], spot["metric"]) == ("c", "f1")
    assert [spot["estimate"]["value"], spot["elsewhere"]] == pytest.approx(scores)


def test_no_part_is_called_worse_beside_a_better_figure():
    frame = linear(600).assign(shop=np.resize(list("abcdef"), 600))
    frame["y"] += 3 * (frame.shop == "c") * noise(600, 1, 5).x0
    frame["y"] += 100 * frame.x0  # So that the errors below are large, and yet no target is wild.
    frame.loc[[0, 1, 3], "y"] += [70, -70, 70]  # In the other shops.
    assert foldwise.select(frame, "y", models=RIDGE, jobs=1).to_dict()["weak_spots"] == []


def test_a_stretch_of_the_past_is_no_weak_spot():
    frame = linear(600).assign(t=np.arange(600))
    frame["y"] += 5 * (frame.t > 250) * (frame.t < 420) * noise(600, 1, 5).x0
    assert foldwise.select(frame, "y", time="t", models=RIDGE, jobs=1).to_dict()["weak_spots"] == []


def test_a_ceiling_does_not_flatten_the_coefficients():
    frame = noise(500, 2)
    frame["y"] = np.minimum(3 * frame.x0 - 2 * frame.x1 + 2 * noise(500, 1, 3).x0, 5)
    result = foldwise.select(frame, "y", models="linear", effort="quick")
    slopes = np.linalg.lstsq(np.c_[frame.x0, frame.x1, np.ones(500)], frame.y)[0]
    assert terms_of(result) == pytest.approx({("x0", "+1"): slopes[0], ("x1", "+1"): slopes[1]}, rel=0.05)


@pytest.mark.parametrize("losses", ["squared", "wild", "rare-errors", "grouped", "weighted"])
def test_where_nothing_differs_few_runs_name_a_weak_spot(losses):
    random, rows, alarms = np.random.default_rng(0), 600, 0
    groups = np.arange(rows) // (10 if losses == "grouped" else 1)
    for _ in range(100):
        levels = random.integers(12, size=(8, rows))[:, groups]
        parts = [np.flatnonzero(column == level) for column in levels for level in np.unique(column)]
        drawn = random.standard_t(3 if losses == "wild" else 100, rows)[groups] ** 2
        drawn = (drawn > 4.0).astype(float) if losses == "rare-errors" else drawn
        weights = random.lognormal(size=rows) if losses == "weighted" else np.ones(rows)
        alarms += bool(worst_parts(parts, drawn, weights, [groups] if losses == "grouped" else []))
    assert alarms <= 5


def test_coefficients_and_curves_are_in_the_columns_own_units():
    frame = noise(500, 2).assign(kind=np.resize(["a", "a", "b"], 500))
    frame["y"] = 3 * frame.x0 - 2 * frame.x1 + 5 * (frame.kind == "b") + noise(500, 1, 3).x0 / 10
    result = foldwise.select(frame.assign(x0=1000 * frame.x0 + 7), "y", models="linear", effort="quick")
    expected = {("x0", "+1"): 0.003, ("x1", "+1"): -2, ("kind", "'b' instead of 'a'"): 5}
    assert terms_of(result) == pytest.approx(expected, rel=0.01)
    curve = result.figures["effect:x1"].data[0]
    assert np.polyfit(curve.x, curve.y, 1)[0] == pytest.approx(-2, rel=0.02)


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_odds_ratios_are_for_the_positive_class(positive):
    frame = noise(3000, 2)
    is_ill = np.random.default_rng(5).random(3000) < expit(frame.x0 - frame.x1 / 2)
    frame = frame.assign(x1=100 * frame.x1, y=np.where(is_ill, "ill", "well"))
    result = foldwise.select(frame, "y", models="linear", effort="quick", positive=positive, cv="holdout")
    sign = 1 if positive == "ill" else -1
    assert terms_of(result) == pytest.approx(
        {("x0", "+1"): np.exp(sign), ("x1", "+100"): np.exp(-sign / 2)}, rel=0.15
    )


def test_a_count_gets_ratios():
    frame = noise(1000, 1)
    frame["y"] = np.random.default_rng(5).poisson(np.exp(1 + frame.x0 / 2))
    result = foldwise.select(frame, "y", models="linear", effort="quick", metric="poisson", cv="holdout")
    assert terms_of(result) == pytest.approx({("x0", "+1"): np.exp(0.5)}, rel=0.05)


@pytest.mark.parametrize("positive", [None, "good", "bad"])
def test_the_words_that_count_point_the_right_way(positive, tmp_path):
    frame = mixed(200)
    if positive:
        frame["y"] = pd.Series(np.where(frame.y > frame.y.quantile(0.6), "good", "bad"))
    result = foldwise.select(
        frame, "y", models="linear", effort="quick", positive=positive, cv=3, out=tmp_path
    )
    (words,) = result_of(result).use.words
    happy, sad = (words.lowering, words.raising) if positive == "bad" else (words.raising, words.lowering)
    assert (set(happy[:2]), set(sad[:2])) == ({"really", "lovely"}, {"quite", "awful"})
    assert (tmp_path / "report.md").read_text(encoding="utf-8").count("not what causes") == 1
