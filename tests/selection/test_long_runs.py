"""Budgets run on a made-up clock, so that no test depends on the machine's speed."""

import types

import pytest

import foldwise
from foldwise.api import select as api
from foldwise.selection import budget, study, trials
from tests.tables import linear, note_codes


@pytest.fixture
def fits(monkeypatch):
    """Records each (training rows, estimator) that the engine is given."""
    seen, real = [], trials.predict_folds

    def recording(estimator, candidates, X, y, splits, **settings):
        for result in real(estimator, candidates, X, y, splits, **settings):
            seen.append((len(splits[result.split][0]), candidates[result.candidates[-1]]["model"]))
            yield result

    monkeypatch.setattr(trials, "predict_folds", recording)
    return seen


@pytest.fixture
def clock(monkeypatch, fits):
    """A training row takes a millisecond, and a forest's twenty."""

    def now():
        return sum(rows * (0.02 if "Trees" in type(model).__name__ else 0.001) for rows, model in fits)

    for module in (api, budget, study, trials):
        monkeypatch.setattr(module, "time", types.SimpleNamespace(monotonic=now))
    return now


def test_a_budget_leaves_out_what_does_not_fit_and_says_so(clock):
    found = foldwise.select(linear(100), "y", models=["linear", "knn", "forest"], budget=9, jobs=1).to_dict()
    assert clock() <= 9
    assert found["left_out"] == ["extra-trees"]
    assert "select.budget-left-out" in note_codes(found)
    assert "knn" in [candidate["name"] for candidate in found["candidates"]]


def test_a_budget_too_small_for_anything_still_gives_one_nested_model(clock):
    found = foldwise.select(linear(100), "y", models=["linear", "knn"], budget=0.01, jobs=1).to_dict()
    assert len(found["candidates"]) == 2
    assert found["beats_baseline"]
    assert "select.budget-too-small" in note_codes(found)


def interrupted(monkeypatch, fits, after, *arguments, **flags):
    keep = trials.Trials._keep

    def keep_then_stop(*kept):
        keep(*kept)
        if len(fits) >= after:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(trials.Trials, "_keep", keep_then_stop)
        with pytest.raises(KeyboardInterrupt):
            foldwise.select(*arguments, **flags)
    fits.clear()


@pytest.mark.parametrize(("shift", "reused"), [(0, 20), (1, 0)])
def test_a_stopped_run_goes_on_unless_its_data_changed(shift, reused, fits, monkeypatch, tmp_path):
    monkeypatch.setattr(trials, "WORTH_KEEPING", 0)
    frame, flags = linear(60), {"models": "linear", "jobs": 1}
    changed = frame.assign(y=frame.y + shift * (frame.index == 3))
    whole = foldwise.select(changed, "y", **flags).to_dict()
    needed = len(fits)
    fits.clear()
    interrupted(monkeypatch, fits, 20, frame, "y", out=tmp_path, **flags)
    assert foldwise.select(changed, "y", out=tmp_path, **flags).to_dict() == whole
    assert len(fits) == needed - reused
    assert not list(tmp_path.glob("*/work"))
