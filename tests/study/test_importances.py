import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.study.explain.importances import _importance
from tests.search.made_up import dataset


def table(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["noise", "weak", "strong"])
    return frame.assign(y=2 * frame.strong + frame.weak + random.normal(size=rows))


def importances(frame, **flags):
    found = foldwise.select(frame, "y", models="linear", **flags).to_dict()["importances"]
    found = [one for one in found if one["column"] != "day"]
    assert [one["column"] for one in found] == ["strong", "weak", "noise"]
    assert [one["low"] > 0 for one in found] == [True, True, False]
    return found


# Shuffling an independent column of slope b adds 2b² to a mean squared error of 1. y's variance is 6.
@pytest.mark.parametrize(
    ("metric", "expected"), [("mse", [8, 2, 0]), ("rmse", [2, 3**0.5 - 1, 0]), ("r2", [8 / 6, 2 / 6, 0])]
)
def test_importances_are_in_the_units_of_the_metric(metric, expected):
    found = importances(table(3000), metric=metric)
    assert [one["value"] for one in found] == pytest.approx(expected, rel=0.1, abs=0.01)


@pytest.mark.parametrize("flags", [{"cv": "3x2"}, {"cv": "holdout"}, {"time": "day"}])
def test_every_way_to_split_gives_importances(flags):
    frame = table(400)
    importances(frame.assign(day=np.arange(400)) if "time" in flags else frame, **flags)


def test_leaving_one_out_still_weighs_the_columns_on_all_the_rows():
    importances(table(80), cv="loo")


def test_classes_are_weighed_by_their_probabilities():
    frame = table(400)
    importances(frame.assign(y=frame.y > 0), metric="recall")


def test_a_column_that_moves_the_loss_only_by_rounding_does_not_matter():
    data, rows = dataset(400), np.arange(400)
    intact = np.random.default_rng(0).exponential(size=400)
    assert _importance(data, "x0", rows, intact, np.nextafter(intact, np.inf)).estimate.low == 0
