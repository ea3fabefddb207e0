"""No answer depends on how many rows are taken at once."""

import io

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.program import batches
from tests.tables import classes, linear


@pytest.mark.parametrize(("make", "metric"), [(linear, "rmse"), (classes, "log_loss"), (classes, "accuracy")])
def test_small_batches_give_what_one_batch_gives(make, metric, tmp_path, cli, monkeypatch):
    folder, path = tmp_path / "model", tmp_path / "new.csv"
    result = foldwise.select(make(), "y", models="linear", metric=metric, effort="quick", jobs=1, out=folder)
    new = make(60, seed=1).set_axis(range(100, 160))
    new.loc[105, "y"], new.loc[100, "x2"] = None, 1e9
    new.to_csv(path, index=False)

    def answers():
        ran = cli("predict", folder, path, "--interval", 0.8, "--explain", 2, "--copy", "x0")
        with pytest.warns(foldwise.DataWarning):
            ranges = result.predict_interval(new)
        return pd.read_csv(io.StringIO(ran.out)), ranges, ran.err, foldwise.monitor(result, path).to_dict()

    written, ranges, said, watched = answers()
    monkeypatch.setattr(batches, "MOST_ROWS_AT_ONCE", 7)
    now = answers()
    pd.testing.assert_frame_equal(now[0], written)
    pd.testing.assert_frame_equal(now[1], ranges)
    assert ranges.index.equals(new.index)
    assert "x2" in said
    assert now[2] == said
    assert now[3]["covered"] == watched["covered"]
    np.testing.assert_allclose(list(now[3]["estimate"].values()), list(watched["estimate"].values()))
