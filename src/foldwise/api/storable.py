"""Finds out, before the search, whether the user's own estimators can be stored once it is over."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from foldwise.models.families.family import Family
from foldwise.models.families.supplied import Supplied
from foldwise.program.estimator import dumped

TRIAL_ROWS = 50


def refuse_unstorable(families: Iterable[Family], features: pd.DataFrame, y: np.ndarray) -> None:
    for family in families:
        if isinstance(family, Supplied):
            settings = {id(value): value for point in family.points for value in point.values()}
            dumped([family.prototype, *settings.values(), _trial_fit(family, features, y)])


def _trial_fit(family: Supplied, features: pd.DataFrame, y: np.ndarray) -> Any:
    """Some parts exist only after a fit. None if these few rows give no fit, which the search will judge."""
    rows = np.argsort(y)[np.linspace(0, len(y) - 1, TRIAL_ROWS).astype(int)]
    # An estimator takes either the table or encoded columns, for which any numbers will do.
    numbers = np.random.default_rng(0).random((TRIAL_ROWS, features.shape[1]))
    state = np.random.get_state()  # An unseeded estimator draws from it, and the search must not differ.
    try:
        for X in (features.iloc[rows], numbers):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                estimator = clone(family.prototype).set_params(**clone(family.points[0], safe=False))
                estimator.fit(X, y[rows])
                return estimator
        return None
    finally:
        np.random.set_state(state)
