import numpy as np
import pytest
from sklearn.linear_model import Lasso

from foldwise.models.learners import Learner, Predictor
from foldwise.store.plain import from_plain, to_plain
from tests.tables import linear, noise

LEARNERS = [
    Learner("ridge", {"alpha": 2.0}),
    Learner("lasso", {"alpha": 0.1}),
    Learner("logistic", {"alpha": 0.5}),
    Learner("descent", {"alpha": 0.1, "norm": 3.0}),
    Learner("knn", {"n_neighbors": 4, "weights": "distance"}),
    Learner("forest", {"n_estimators": 5, "min_samples_leaf": 2}),
    Learner("forest", {"n_estimators": 2, "min_samples_leaf": 100}),
    Learner("boosting", {"n_estimators": 8, "min_child_samples": 5}),
]
CASES = [
    pytest.param(learner, n_classes, id=f"{learner.method}-{n_classes}")
    for learner in LEARNERS
    for n_classes in (0, 2, 3)
    if learner.method not in (("ridge", "lasso") if n_classes else ("logistic",))
]


@pytest.mark.parametrize(("learner", "n_classes"), CASES)
def test_the_stored_numbers_predict_as_the_estimator_does(learner, n_classes):
    frame, new = linear(), noise(40, seed=3).to_numpy()
    X, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    if n_classes:
        y = np.digitize(y, [-1, 2][: n_classes - 1])
    estimator = learner.estimator(n_classes, 0).fit(X, y)
    expected = estimator.predict_proba(new) if n_classes else estimator.predict(new)[:, None]
    (stored,) = from_plain(tuple[Predictor], *to_plain((learner.fit(X, y, n_classes, 0),), tuple[Predictor]))
    np.testing.assert_allclose(stored.outputs(new), expected, atol=1e-9)


def test_the_lasso_penalty_is_relative_to_the_targets_deviation():
    frame = linear()
    X, y = frame.drop(columns="y").to_numpy(), 1000 * frame.y.to_numpy()
    learner = Learner("lasso", {"alpha": 0.1})
    viewed = learner.view_step(0, 0).fit_transform(X, y)
    expected = Lasso(0.1 * y.std()).fit(X, y).predict(X)
    np.testing.assert_allclose(learner.fit(viewed, y, 0, 0).outputs(viewed).ravel(), expected, atol=1)
