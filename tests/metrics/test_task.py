import subprocess
import sys

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.metrics.task import Task

CASES = [
    ((), np.array([1.5, -2.0, 4.0, 4.0])),
    (("no", "yes"), np.array(["yes", "no", "no", "no"], dtype=object)),
    ((2, 5, 9), np.array([9, 2, 9, 5])),
]


@pytest.mark.parametrize(("classes", "labels"), CASES)
def test_labels_come_back_in_their_own_type(classes, labels):
    task = Task.of(classes)
    back = task.decode(task.encode(labels, "y"))
    assert back.dtype == labels.dtype
    assert back.tolist() == labels.tolist()


@pytest.mark.parametrize(("classes", "labels"), CASES)
def test_the_mean_outputs_are_those_of_scikit_learns_dummy(classes, labels):
    task, X, weights = Task.of(classes), np.zeros((4, 1)), np.array([1.0, 2.0, 3.0, 4.0])
    values = task.encode(labels, "y")
    dummy = task.pick(DummyRegressor, DummyClassifier)().fit(X, values, weights)
    expected = getattr(dummy, task.output_method)(X).reshape(4, -1)
    assert expected.shape == (4, task.n_outputs)
    np.testing.assert_allclose(task.mean_outputs(values, weights), expected[0])


def test_target_columns_put_the_commonest_class_first_and_keep_the_rarer_of_two():
    assert Task.of("abc").target_columns(np.array([2, 0, 2])).tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert Task.of("ab").target_columns(np.array([1, 0, 1])).tolist() == [[0], [1], [0]]


def test_a_task_needs_no_scikit_learn():
    code = "import sys, foldwise.metrics.task; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
