"""`permutation_test_score`. For least squares and ridge, the permuted targets are columns of one fit."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import compose, decomposition, impute, pipeline, preprocessing
from sklearn import model_selection as original
from sklearn.metrics import check_scoring
from sklearn.utils import check_random_state

from foldwise.engine import (
    EVERY_SPLIT,
    Data,
    Fitted,
    Plan,
    Readings,
    Run,
    Split,
    Workers,
    compat,
    generators_in,
    rewinding,
)
from foldwise.model_selection.cautions import check_design, check_weights
from foldwise.model_selection.metadata import is_routing
from foldwise.model_selection.scoring import Formula, Scorer, regression_formula
from foldwise.model_selection.sharing import plan_for
from foldwise.model_selection.turns import Turns
from foldwise.model_selection.validation import prepare

# Permuted targets are fitted in batches of about this many cells.
BATCH_CELLS = 2**21
# Steps that never look at the target.
BLIND_STEPS = (
    compose.ColumnTransformer,
    decomposition.PCA,
    impute.SimpleImputer,
    pipeline.Pipeline,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.Normalizer,
    preprocessing.OneHotEncoder,
    preprocessing.OrdinalEncoder,
    preprocessing.PolynomialFeatures,
    preprocessing.RobustScaler,
    preprocessing.SplineTransformer,
    preprocessing.StandardScaler,
)
# Splitters that never look at the target.
BLIND_SPLITTERS = (
    original.GroupKFold,
    original.GroupShuffleSplit,
    original.KFold,
    original.LeaveOneGroupOut,
    original.LeaveOneOut,
    original.PredefinedSplit,
    original.RepeatedKFold,
    original.ShuffleSplit,
    original.TimeSeriesSplit,
)


@compat.validated_like(original.permutation_test_score)
def permutation_test_score(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    cv: Any = None,
    n_permutations: int = 100,
    n_jobs: int | None = None,
    random_state: Any = 0,
    verbose: int = 0,
    scoring: Any = None,
    params: dict[str, Any] | None = None,
) -> tuple[float, np.ndarray, float]:
    """As `sklearn.model_selection.permutation_test_score`."""
    arguments = dict(locals())
    scorer = Scorer.of(check_scoring(estimator, scoring=scoring))
    if scorer and _repeats_its_splits(cv) and not (params and is_routing()) and _is_linear(estimator, params):
        data, splits = prepare("permutation_test_score", estimator, X, y, groups, cv, scorer.original, params)
        generator = check_random_state(random_state)
        draws = deepcopy(generator)
        scores = _scores(estimator, data, splits, scorer, _Shuffler(groups, draws, n_permutations), n_jobs)
        if scores is not None:
            generator.set_state(draws.get_state())
            return scores[0], scores[1:], (np.sum(scores[1:] >= scores[0]) + 1.0) / (n_permutations + 1)
    else:
        check_design(estimator, cv, (), y, scorer.original if scorer else None)
        check_weights(params or {}, {})
    return original.permutation_test_score(**arguments)


def _repeats_its_splits(cv: Any) -> bool:
    if cv is None or isinstance(cv, Integral | list):
        return True
    is_random = getattr(cv, "shuffle", hasattr(cv, "random_state"))
    return type(cv) in BLIND_SPLITTERS and (not is_random or isinstance(cv.random_state, Integral))


def _is_linear(estimator: Any, params: dict[str, Any] | None) -> bool:
    """Whether the predictions are a linear function of the target."""
    (group,) = Plan.of(estimator, [{}], 1, params or {}).groups
    # scikit-learn fits one clone on every fold, so a step's generator moves on from fold to fold.
    if not group.is_linear_in_target or generators_in([step.base for step in group.prefix]):
        return False
    parts = [part for step in group.prefix for part in (step.base, *step.base.get_params().values())]
    return all(type(part) in BLIND_STEPS for part in parts if hasattr(part, "fit"))


@dataclass(frozen=True)
class _Shuffler:
    groups: Any
    generator: np.random.RandomState
    count: int

    def batch(self, y: np.ndarray, size: int) -> np.ndarray:
        """Rows: y itself, then `size` permutations of it."""
        groups = None if self.groups is None else np.asarray(self.groups)
        return np.array([y, *(compat.shuffle_within_groups(y, groups, self.generator) for _ in range(size))])


@dataclass(frozen=True)
class _EachTarget:
    formula: Formula
    reads_training: bool = False

    def read(self, fitted: Fitted, parts: Sequence[tuple[Any, np.ndarray]], data: Data) -> Readings:
        X, rows = parts[0]
        return {"scores": self.formula(data.y[rows].T, fitted.respond(X, "predict")[0].T, None)[None]}

    def read_left_out(self, fitted: Fitted, data: Data) -> Readings:
        return {"scores": self.formula(data.y[..., None], fitted.respond(None, "predict")[..., None], None)}


def _scores(
    estimator: Any,
    data: Data,
    splits: Sequence[Split],
    scorer: Scorer,
    shuffler: _Shuffler,
    n_jobs: int | None,
) -> np.ndarray | None:
    """The mean score for the target and each permutation. None where scikit-learn must have its say."""
    y = np.asarray(data.y)
    formula = regression_formula(scorer, y)
    if formula is None or y.ndim != 1 or not np.isfinite(y).all():
        return None
    y = y.astype(np.float64, copy=False)
    size, scores = max(1, BATCH_CELLS // len(y)), list[np.ndarray]()
    for start in range(0, shuffler.count, size):
        targets = shuffler.batch(y, min(size, shuffler.count - start))
        batch = Data(data.X, np.ascontiguousarray(targets.T), data.fit_params)
        means = scorer.sign * _mean_scores(estimator, batch, splits, formula, n_jobs)
        is_unmoved = (targets == y).all(axis=1)
        if not np.isfinite(means).all() or is_unmoved.all():
            return None
        # A permutation that moves nothing must tie with the target exactly.
        means[is_unmoved] = scores[0][0] if scores else means[0]
        scores.append(means[1:] if scores else means)
    return np.concatenate(scores)


def _mean_scores(
    estimator: Any, data: Data, splits: Sequence[Split], formula: Formula, n_jobs: int | None
) -> np.ndarray:
    scores = np.full((len(splits), data.y.shape[1]), np.nan)
    with Workers(data, n_jobs).ready() as workers:
        turns = Turns(workers)
        plan, engine = plan_for(estimator, [{}], workers, splits, turns)
        run = Run(plan, splits, _EachTarget(formula), engine, strict=True)
        with rewinding(turns.generators):
            for outcome in run.outcomes() if plan.sharing_groups else ():
                where = slice(None) if outcome.split == EVERY_SPLIT else outcome.split
                scores[where] = np.nan if outcome.error else outcome.readings["scores"][0]
    return scores.mean(axis=0)
