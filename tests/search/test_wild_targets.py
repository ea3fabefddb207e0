import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.models.objective import Objective
from foldwise.models.wild_targets import Targets

QUICK = {"effort": "quick", "jobs": 1}


def prices(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(size=(rows, 3)), columns=["a", "b", "c"])
    table["kind"] = pd.Categorical(random.choice(list("klmnopqrstuvw"), rows))
    return table.assign(y=100 + 60 * table.a + 30 * table.b + random.normal(size=rows))


def slipped(table, rows, factor=1000):
    return table.assign(y=table.y.mask(table.index.isin(rows), factor * table.y))


def wild_in(table, objective=None):
    rows = np.arange(len(table))
    targets = Targets(
        table.y.to_numpy(), table.drop(columns="y"), rows, None, objective or Objective("squared")
    )
    return targets.wild(rows).tolist()


@pytest.mark.parametrize(
    ("flags", "factor"),
    [
        ({"models": "linear"}, 1000),
        ({"models": "linear", "weight": "c"}, -1e25),
        ({"models": "boosting"}, 1000),
        ({"models": "linear", "metric": "poisson"}, 1000),
        ({"models": "linear", "metric": "mape"}, 1e-4),
        ({"models": "linear", "metric": lambda y, predicted: (y - predicted) ** 2}, 1000),
    ],
)
def test_a_wild_target_costs_new_rows_next_to_nothing(flags, factor):
    clean, new = prices(300), prices(2000, seed=1)
    results = [foldwise.select(one, "y", **flags, **QUICK) for one in (clean, slipped(clean, [7], factor))]
    expected, found = (np.sqrt(np.mean((one.predict(new) - new.y) ** 2)) for one in results)
    assert found < 1.1 * expected


def test_the_row_is_scored_and_named_but_takes_no_part_in_the_choice_or_in_a_refit():
    clean = prices(300)
    table = slipped(clean, [7])
    result = foldwise.select(table, "y", models="linear", **QUICK)
    told = result.to_dict()
    assert told["estimate"]["value"] == pytest.approx(999 * clean.y[7] / 300**0.5, rel=0.01)
    assert "in row 8" in str(result)
    assert told["verdict"]["warnings"] == ["wild-values"]
    assert "do not learn from such a target" in str(result)
    scores = {one["name"]: one["validation"] for one in told["candidates"]}
    assert scores["ridge"] == pytest.approx(1, rel=0.15)
    assert scores["baseline"] == pytest.approx(clean.y.drop(7).std(ddof=0))
    X = table.drop(columns="y")
    without = result.model.fit(X.drop(7), table.y.drop(7)).predict(X)
    np.testing.assert_allclose(result.model.fit(X, table.y).predict(X), without)


def test_far_targets_are_slips_only_if_no_column_tells_them_apart():
    table, scattered = prices(1000), [3, 140, 275, 410, 555, 690, 825, 960]
    assert wild_in(slipped(table, scattered)) == scattered
    assert wild_in(slipped(table, table.index[table.kind == "p"][:8])) == []
    assert wild_in(slipped(table, table.b.nlargest(4).index)) == []
    assert wild_in(slipped(table, scattered), Objective("pinball", level=0.99)) == []


@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (lambda random: random.lognormal(0, 1.3, 500), 0.03),
        (lambda random: random.pareto(1.2, 500), 0.1),  # It is 5% by design.
        (lambda random: random.lognormal(6, 1.5, 500) * (random.random(500) < 0.05), 0.1),
        (lambda random: random.negative_binomial(0.2, 0.1, 500).astype(float), 0.01),
        (lambda random: random.poisson(0.05, 500).astype(float), 0.01),
    ],
)
def test_a_long_tail_seldom_loses_a_row(draw, most):
    table, random = prices(500), np.random.default_rng(0)
    assert np.mean([bool(wild_in(table.assign(y=draw(random)))) for _ in range(200)]) <= most


def test_the_ranges_and_the_promise_are_those_of_the_other_rows():
    table, new = slipped(prices(300), [7]), prices(500, seed=1)
    table.loc[0, "y"] = None  # So the table's rows and the study's are numbered differently.
    result = foldwise.select(table, "y", models="linear", **QUICK)
    others = result.oof[result.oof.truth < 1000]
    found = foldwise.monitor(result, new).to_dict()
    assert found["promised"]["value"] == pytest.approx(
        np.mean((others.truth - others.prediction) ** 2) ** 0.5
    )
    assert (found["holds"], found["notes"][-1]["code"]) == (True, "monitor.wild-left-out")
    assert foldwise.monitor(result, new.assign(y=new.y + 2)).holds is False
    ranges = result.predict_interval(new)
    assert (ranges.high - ranges.low).mean() == pytest.approx(2 * 1.645, rel=0.15)


def test_a_wild_target_does_not_hide_a_weak_spot(tmp_path):
    table = prices(600)
    table["y"] += 5 * (table.c > 0.8) * np.random.default_rng(1).normal(size=600)
    result = foldwise.select(slipped(table, [table.c.idxmin()]), "y", models="linear", **QUICK)
    (spot,) = result.to_dict()["weak_spots"]
    assert (spot["column"], spot["elsewhere"]) == ("c", pytest.approx(1, rel=0.3))
    report = (result.save(tmp_path / "m") / "report.md").read_text(encoding="utf-8")
    assert report.count("these figures leave out 1 row with a wild target") == 2  # The ranges do too.
