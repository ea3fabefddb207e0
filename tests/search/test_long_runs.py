"""Budgets run on a made-up clock, so that no test depends on the machine's speed."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import foldwise
from foldwise.api.select import run_selection
from foldwise.models.families.linear import Linear
from foldwise.models.families.registry import FAMILIES
from foldwise.search.context import Context
from foldwise.search.options import Options
from tests.tables import linear, note_codes

TAKEN = []


def timed_family(name, seconds_a_row):
    class Timed(Linear):
        kind = name

        def grids(self, problem):
            plain = next(super().grids(replace(problem, effort="quick")))
            yield replace(plain, name=name)

        def predict_along(self, recipes, rows):
            TAKEN.append(seconds_a_row * len(rows.y))
            return super().predict_along(recipes, rows)

    return Timed()


TIMED = [timed_family("cheap", 0.001), timed_family("fair", 0.002), timed_family("dear", 0.02)]


@pytest.fixture
def fits():
    """Adds three families, and lists the seconds that each of their folds takes on the made-up clock."""
    TAKEN.clear()
    FAMILIES.extend(TIMED)
    yield TAKEN
    del FAMILIES[-len(TIMED) :]


def run(fits, frame, out=None, progress=None, **flags):
    context = Context(progress=progress, clock=lambda: sum(fits))
    return run_selection(frame, Options("y", **flags), {}, context, out, "en").to_dict()


def test_a_budget_leaves_out_what_does_not_fit_and_says_so(fits):
    found = run(fits, linear(100), models="cheap,fair,dear", budget=9)
    assert sum(fits) <= 9
    assert found["left_out"] == ["dear"]
    assert "select.budget-left-out" in note_codes(found)
    assert "fair" in [candidate["name"] for candidate in found["candidates"]]


def test_a_budget_too_small_for_anything_still_gives_one_nested_model(fits):
    found = run(fits, linear(100), models="cheap,fair", budget=0.01)
    assert len(found["candidates"]) == 2
    assert found["beats_baseline"]
    assert "select.budget-too-small" in note_codes(found)


@pytest.mark.parametrize(("shift", "reused"), [(0, 6), (1, 0)])
def test_a_stopped_run_goes_on_unless_its_data_changed(shift, reused, fits, tmp_path):
    def stop(doing, share):
        if len(fits) >= 6:
            raise KeyboardInterrupt

    frame = linear(60)
    changed = frame.assign(y=frame.y + shift * (frame.index == 3))
    whole = run(fits, changed, models="dear")
    needed = len(fits)
    fits.clear()
    with pytest.raises(KeyboardInterrupt):
        run(fits, frame, tmp_path, stop, models="dear")
    fits.clear()
    assert run(fits, changed, tmp_path, models="dear") == whole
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

    def overlap(announce, wait_for):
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
        first = pool.submit(overlap, first_is_in, second_is_in)
        assert first_is_in.wait(60)
        second = pool.submit(overlap, second_is_in, first_is_out)
        first.result()
        first_is_out.set()
        second.result()
        assert state() == before
