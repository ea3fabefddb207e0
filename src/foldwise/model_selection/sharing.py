"""Decides how far the engine may stand in for scikit-learn's own fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.utils import get_tags

from foldwise.engine import Data, LeftOut, Plan, Split, Workers
from foldwise.engine.compat import count_rows
from foldwise.messages import InputError, Message, say
from foldwise.model_selection.metadata import Params, by_step
from foldwise.model_selection.turns import Turns, changing_clones


def make_splits(cv: Any, X: Any, y: Any, params: Params) -> Sequence[Split]:
    rows = count_rows(X)
    each_row = type(cv) is LeaveOneOut or (type(cv) is KFold and cv.n_splits == rows and not cv.shuffle)
    splits = cv.split(X, y, **params)
    if each_row:
        next(iter(splits))  # For its checks of the input.
        return LeftOut(rows)
    if not (listed := list(splits)):
        raise InputError("model_selection.no-fits")
    return listed


def plan_for(
    estimator: Any,
    candidates: list[Params],
    workers: Workers,
    splits: Sequence[Split],
    turns: Turns,
    refusal: Message | None = None,
) -> tuple[Plan, Workers]:
    """The plan, and the workers to run it on. With a `refusal`, nothing is shared."""
    data = workers.data
    refusal = refusal or changing_clones(estimator, candidates)
    params = by_step(estimator, candidates, data.fit_params)
    if params is None:
        refusal, params = say("engine.routed"), {}
    plan = Plan.of(estimator, candidates, len(splits), params, refusal)
    if plan.sharing_groups and (refusal := _odd_input(plan, data, splits) or turns.refusal(plan)):
        plan = Plan.of(estimator, candidates, len(splits), params, refusal)
    return plan, workers.given(params, turns.watch(plan))


def _odd_input(plan: Plan, data: Data, splits: Sequence[Split]) -> Message | None:
    """Why the engine would not split this input as scikit-learn does."""
    if get_config()["array_api_dispatch"]:
        return say("engine.array-api")
    firsts = {(*group.prefix, *group.models)[0] for group in plan.groups}
    changes = [value for step in firsts for value in step.changes.values() if isinstance(value, str)]
    bases = {id(step.base): step.base for step in firsts if hasattr(step.base, "__sklearn_tags__")}
    if "precomputed" in changes or any(get_tags(base).input_tags.pairwise for base in bases.values()):
        return say("engine.pairwise")
    return None if are_row_numbers(splits, count_rows(data.X)) else say("engine.odd-splits")


def are_row_numbers(splits: Sequence[Split], rows: int) -> bool:
    def is_usual(part: Any) -> bool:
        is_array = isinstance(part, np.ndarray) and part.ndim == 1 and part.dtype.kind == "i"
        return is_array and len(part) > 0 and part.min() >= 0 and part.max() < rows

    return isinstance(splits, LeftOut) or all(is_usual(part) for split in splits for part in split)
