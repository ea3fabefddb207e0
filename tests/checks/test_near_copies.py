import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from scipy.spatial.distance import cdist

import foldwise
from foldwise.checks import check_test
from foldwise.checks.rows.interpolated import find_interpolated
from foldwise.checks.rows.neighbours import nearest
from tests.checks.screened import check, noise, screening
from tests.tables import check as reported

ORIGINALS = 120


def jittered(columns=6, size=0.02, times=3):
    """Row i is a near copy of row i modulo 120, and the target is a coin."""
    frame = pd.concat([noise(ORIGINALS, columns)] * times, ignore_index=True)
    return (frame + size * noise(len(frame), columns, seed=1)).assign(y=frame.y > 0)


@pytest.mark.parametrize(("columns", "size"), [(2, 1e-4), (6, 0.02), (60, 0.3)])
def test_the_sets_are_those_that_were_made(columns, size):
    sets = screening(jittered(columns, size)).groups
    np.testing.assert_array_equal(sets, np.arange(3 * ORIGINALS) % ORIGINALS)


def test_sets_of_thirty_are_found():
    assert len(np.unique(screening(jittered(times=30)).groups)) == ORIGINALS


def test_a_point_is_not_its_own_neighbour_even_among_twins():
    points = np.repeat(np.random.default_rng(0).normal(size=(10, 20)), 3, axis=0)
    distances, positions = nearest(points, np.arange(30), 5)
    np.testing.assert_allclose(distances, np.sort(cdist(points, points))[:, 1:6])
    np.testing.assert_allclose(distances, np.take_along_axis(cdist(points, points), positions, axis=1))
    assert (positions != np.arange(30)[:, None]).all()


def test_near_copies_of_noise_share_a_fold_and_score_at_chance():
    result = foldwise.select(jittered(), "y", models="knn", test=0.2)
    found, originals = result.to_dict(), (result.oof.row - 1) % ORIGINALS
    assert (result.oof.groupby(originals).fold.nunique() == 1).all()
    assert set(originals.value_counts()) == {3}  # None has a copy among the test rows.
    assert found["estimate"]["low"] < 0.5 < found["estimate"]["high"]
    assert reported(found, "near-copies")["gravity"] == "notice"
    assert reported(found, "test-overlap")["status"] == "pass"


def test_near_copies_in_a_test_table_are_counted():
    frame = jittered(times=2)
    train, test = frame[:ORIGINALS], frame[ORIGINALS : ORIGINALS + 50]
    sides = train.drop(columns="y"), test.drop(columns="y"), 1 * train.y.to_numpy(), 1 * test.y.to_numpy()
    overlap, _ = check_test(*sides, n_classes=2)
    assert "50 are near copies" in str(overlap.message)


def test_copies_that_do_not_share_their_target_are_left_apart():
    frame = jittered().assign(y=noise(3 * ORIGINALS, seed=2).y)
    assert check(frame, "near-copies").message.code == "checks.harmless-near-copies"
    assert screening(frame).groups is None


def test_copies_within_a_given_group_raise_no_alarm():
    assert check(jittered(), "near-copies", groups=np.arange(3 * ORIGINALS) % 40).status == "pass"


def test_a_set_too_large_for_a_fold_is_a_grave_warning():
    frame = pd.concat([noise(8, 6)] * 15, ignore_index=True)
    frame = frame + 0.001 * noise(len(frame), 6, seed=1)
    assert (check(frame, "near-copies").gravity, screening(frame).groups) == ("flatters", None)


@pytest.mark.parametrize("columns", [2, 3])
def test_a_smooth_target_of_few_columns_has_no_near_copies(columns):
    frame = noise(600, columns).assign(y=lambda f: np.sin(3 * f.v0) * f.v1)
    assert check(frame, "near-copies").status == "pass"


def oversampled(features):
    """The first 240 rows are real."""
    made, classes = SMOTE(random_state=0).fit_resample(features, np.repeat([0, 1], [200, 40]))
    return made.assign(y=classes)


def test_oversampled_rows_are_left_out_of_training_and_of_the_test():
    frame = oversampled(noise(240, 6).drop(columns="y") * [1, 1, 10, 100, 1, 1000])
    result = foldwise.select(frame, "y", models="knn", test=0.25)
    assert (result.oof.row.max() <= 240, result.to_dict()["rows"]) == (True, 180)
    assert "Left out 160 rows" in reported(result.to_dict(), "near-copies")["message"]


def test_oversampled_whole_numbers_are_a_grave_warning():
    frame = oversampled((15 * noise(240, 8).drop(columns="y")).astype(int))
    found = find_interpolated(frame.drop(columns="y").astype(float), frame.y.to_numpy(), 0)
    assert (found.check.gravity, len(found.rows)) == ("flatters", 0)


def test_rows_that_line_up_in_every_class_are_real():
    ends = noise(40, 5).drop(columns="y").set_axis(np.arange(40) * 8)
    frame = ends.reindex(range(313)).interpolate()
    assert find_interpolated(frame, np.arange(313) // 160, 0) is None
