"""Several estimators on one fold whose rows the caller has prepared, by a shortcut where one applies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from foldwise.engine.data import Data
from foldwise.engine.groups import make_groups
from foldwise.engine.predictions import PredictionReader
from foldwise.engine.prefix import Prefixes, Transformed
from foldwise.engine.tasks import Job, run_fold
from foldwise.engine.threads import side_by_side


@dataclass(frozen=True)
class FoldRows:
    """Training rows, and the rows to predict. With classes, `y` holds their indices, and may lack some."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None
    X_test: Any
    n_classes: int
    salt: int = 0  # It differs between folds, for a fit that wants other random numbers on each.
    jobs: int = 1
    memo: dict[Any, Any] = field(default_factory=dict)  # What the shortcuts share, such as a Gram matrix.


def predict_fold(estimators: Sequence[Any], rows: FoldRows) -> list[np.ndarray | str]:
    """For each estimator, its (test rows, outputs), or else the text of the error that it raised."""
    fit_params = {} if rows.weights is None else {"sample_weight": rows.weights}
    groups = make_groups([(estimator, {}) for estimator in estimators], 1, fit_params)
    reader = PredictionReader("predict_proba", (rows.n_classes,)) if rows.n_classes else PredictionReader()
    jobs = [Job(group, np.ones(len(group.candidates), dtype=bool), reader, False, False) for group in groups]

    train, test = np.arange(len(rows.y)), np.arange(len(rows.X_test))
    fold = Transformed(rows.X, rows.y, fit_params, (rows.X_test,), rows.memo)
    prefixes = Prefixes(train, (test,), [group.prefix for group in groups]).starting_from(fold)
    data = Data(rows.X, rows.y, fit_params)
    tasks = [partial(run_fold, data, 0, (train, test), [job], prefixes) for job in jobs]

    found: dict[int, np.ndarray | str] = {}
    for outcome in chain.from_iterable(side_by_side(rows.jobs, *tasks)):
        for place, index in enumerate(outcome.candidates.tolist()):
            found[index] = outcome.error or outcome.readings["values"][place].reshape(len(test), -1)
    return [found[index] for index in range(len(estimators))]
