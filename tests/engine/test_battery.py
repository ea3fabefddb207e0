"""Every registered shortcut against plain refitting."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from foldwise.engine.data import Data, LeftOut
from foldwise.engine.planning import make_groups
from foldwise.engine.predictions import prediction_reader
from foldwise.engine.run import Run
from foldwise.engine.shortcuts import SHORTCUTS
from foldwise.engine.tasks import EVERY_SPLIT
from foldwise.engine.workers import Workers
from tests.engine.cases import CASES, HAZARDS, table

pytestmark = pytest.mark.filterwarnings("ignore")

EVERY_CASE = [
    pytest.param(shortcut, case, id=f"{type(case.estimator).__name__}-{number}")
    for shortcut in SHORTCUTS
    for number, case in enumerate(CASES.get(shortcut.name, ()))
]


def by_engine(pipeline, candidates, X, y, params, splits, method):
    """Predictions (candidates, rows, ...), and the share of them that a shortcut made."""
    reader = prediction_reader(method, y)
    groups = make_groups(pipeline, candidates, len(splits), params)
    run = Run(groups, splits, reader, Workers(Data(X, y, params), None), strict=True)
    values = np.full((len(candidates), len(X), *reader.tail), np.nan)
    by_shortcut = np.zeros(values.shape[:2], dtype=bool)
    for outcome in run.outcomes(np.ones((len(splits), len(candidates)), dtype=bool)):
        assert outcome.error is None
        rows = np.arange(len(X)) if outcome.split == EVERY_SPLIT else splits[outcome.split][1]
        values[np.ix_(outcome.candidates, rows)] = outcome.readings["values"]
        by_shortcut[np.ix_(outcome.candidates, rows)] = outcome.by_shortcut
    return values, by_shortcut.mean()


def by_refitting(pipeline, candidate, X, y, params, split, method):
    train, test = split
    fitted = clone(pipeline).set_params(**candidate)
    fitted.fit(X[train], y[train], **{name: values[train] for name, values in params.items()})
    if method == "predict":
        return fitted.predict(X[test])
    values = np.zeros((len(test), y.max() + 1))
    values[:, fitted.classes_] = fitted.predict_proba(X[test])
    return values


def compare(shortcut, case, hazard, seed, scaler, splits, checked):
    classes = 2 + seed % 2 if is_classifier(case.estimator) else 0
    X, y, weights = table(hazard, seed, classes)
    params = {"model__sample_weight": weights} if weights is not None and shortcut.takes_weights else {}
    pipeline = Pipeline([("scale", scaler), ("model", case.estimator)])
    candidates = [{f"model__{name}": value for name, value in one.items()} for one in case.candidates]
    reference = {f"model__{name}": value for name, value in (case.reference or {}).items()}
    # Labels are compared where the probabilities are the same to the last digits.
    labels = classes and not shortcut.iterative and seed % 3 == 0
    method = "predict_proba" if classes and not labels else "predict"
    values, share = by_engine(pipeline, candidates, X, y, params, splits, method)
    if reference:  # Centring moves no optimum, and scikit-learn's solvers need it to get there.
        pipeline.steps.insert(1, ("centre", StandardScaler(with_std=False)))
    for index, candidate in enumerate(candidates):
        for split in checked:
            expected = by_refitting(pipeline, candidate | reference, X, y, params, split, method)
            np.testing.assert_allclose(values[index, split[1]], expected, case.tolerance, case.tolerance)
    if hazard in ("ordinary", "zero-weights"):
        assert share == 1


def test_every_shortcut_has_cases():
    assert {shortcut.name for shortcut in SHORTCUTS} == CASES.keys()


@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize(("shortcut", "case"), EVERY_CASE)
def test_folds_match_plain_refitting(shortcut, case, hazard):
    # No step and a standard scaler let folds share work; any other step is fitted fold by fold.
    scalers = [None] if case.slow else [None, StandardScaler(), MaxAbsScaler()]

    @settings(max_examples=1 if case.slow else 2)
    @given(st.integers(0, 10_000))
    def check(seed):
        seed += HAZARDS.index(hazard)
        splits = list(KFold(3, shuffle=True, random_state=seed).split(range(36)))
        with_odd_row = [split for split in splits if 0 in split[1]]
        for scaler in scalers:
            compare(shortcut, case, hazard, seed, scaler, splits, with_odd_row)

    check()


@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize(
    ("shortcut", "case"), [one for one in EVERY_CASE if hasattr(one.values[0], "leave_one_out")]
)
def test_leave_one_out_matches_plain_refitting(shortcut, case, hazard):
    splits = LeftOut(36)
    for seed, scaler in enumerate([None, StandardScaler()], HAZARDS.index(hazard)):
        compare(shortcut, case, hazard, seed, scaler, splits, [splits[0], splits[17]])
