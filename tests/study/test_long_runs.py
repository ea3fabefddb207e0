"""Budgets run on a made-up clock, so that no test depends on the machine's speed."""

import threading
import types
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import foldwise
from foldwise.api import studying as study
from foldwise.search import budget, cache, context, fitting
from tests.tables import linear, note_codes


@pytest.fixture
def fits(monkeypatch):
    """Records each (training rows, estimator) that the engine is given."""
    seen, real = [], fitting.predict_folds

    def recording(estimator, candidates, X, y, splits, **settings):
        for result in real(estimator, candidates, X, y, splits, **settings):
            seen.append((len(splits[result.split][0]), candidates[result.candidates[-1]]["model"]))
            yield result

    monkeypatch.setattr(fitting, "predict_folds", recording)
    return seen


@pytest.fixture
def clock(monkeypatch, fits):
    """A training row takes a millisecond, and a forest's twenty."""

    def now():
        return sum(rows * (0.02 if "Trees" in type(model).__name__ else 0.001) for rows, model in fits)

    for module in (context, budget, study, fitting):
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


def interrupted(fits, after, *arguments, **flags):
    def stop(doing, share):
        if len(fits) >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        foldwise.select(*arguments, progress=stop, **flags)
    fits.clear()


@pytest.mark.parametrize(("shift", "reused"), [(0, 20), (1, 0)])
def test_a_stopped_run_goes_on_unless_its_data_changed(shift, reused, fits, monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "WORTH_KEEPING", 0)
    frame, flags = linear(60), {"models": "linear", "jobs": 1}
    changed = frame.assign(y=frame.y + shift * (frame.index == 3))
    whole = foldwise.select(changed, "y", **flags).to_dict()
    needed = len(fits)
    fits.clear()
    interrupted(fits, 20, frame, "y", out=tmp_path, **flags)
    assert foldwise.select(changed, "y", out=tmp_path, **flags).to_dict() == whole
    assert len(fits) == needed - reused
    assert not list(tmp_path.glob("*/work"))


def test_progress_rises_to_one_and_says_what_is_being_done():
    heard = []
    foldwise.select(linear(60), "y", models="knn", progress=lambda doing, share: heard.append((doing, share)))
    shares = [share for _, share in heard]
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert "Trying: Nearest neighbours" in [doing.text("en") for doing, _ in heard]


def test_overlapping_runs_leave_the_warning_filters_and_blas_as_they_were():
    first_is_in, second_is_in, first_is_out = threading.Event(), threading.Event(), threading.Event()

    def run(announce, wait_for):
        def progress(doing, share):
            announce.set()
            assert wait_for.wait(60)

        foldwise.select(linear(40), "y", models="knn", progress=progress)

    def state():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return list(warnings.filters), warnings.showwarning, blas

    foldwise.select(linear(40), "y", models="knn")  # Imports may add filters.
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before = state()
        first = pool.submit(run, first_is_in, second_is_in)
        assert first_is_in.wait(60)
        second = pool.submit(run, second_is_in, first_is_out)
        first.result()
        first_is_out.set()
        second.result()
        assert state() == before
