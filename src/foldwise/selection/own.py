"""The user's own candidates: a dict of name to `(estimator, grid)`."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import ParameterGrid

from foldwise.messages import InputError, say
from foldwise.metrics.target import Target
from foldwise.models.learners import Learner
from foldwise.models.simplicity import mixed_units, simplicity_key
from foldwise.selection.lines import Cost, Line

UNKNOWN_COST = Cost(5e-3, 1e-5)  # For each point.


def own_lines(models: Mapping[str, Any], target: Target) -> Iterator[Line]:
    """In the dict's order, which counts as simplest first."""
    for key, entry in models.items():
        name = str(key)
        estimator, grid = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
        points = _checked_points(name, estimator, grid)
        if is_regressor(estimator) if target.classes else is_classifier(estimator):
            raise InputError(f"select.own-not-for-{target.task}", name=name, target=target.name)
        keys = [None] if mixed_units(points) else [simplicity_key(estimator, point) for point in points]
        if None not in keys:
            points = [
                points[index] for index in sorted(range(len(points)), key=lambda index: keys[index] or ())
            ]
        varied = {setting for point in points for setting in point}
        setting = varied.pop() if len(varied) == 1 and None not in keys and all(points) else None
        learner = Learner("own", own=clone(estimator), takes_frame=_picks_its_own_columns(estimator))
        cost = Cost(UNKNOWN_COST.fixed * len(points), UNKNOWN_COST.per_row * len(points))
        yield Line(name, say("models.own", name=name), "own", learner, setting, tuple(points), cost)


def _checked_points(name: str, estimator: Any, grid: Any) -> list[dict[str, Any]]:
    if isinstance(estimator, type) or not all(
        hasattr(estimator, m) for m in ("fit", "predict", "get_params")
    ):
        raise InputError("select.own-not-an-estimator", name=name)
    try:
        points = list(ParameterGrid(grid or {}))
        for point in points:
            clone(estimator).set_params(**clone(point, safe=False))
    except (TypeError, ValueError) as error:
        raise InputError("select.own-bad-grid", name=name, reason=str(error)) from error
    return points


def _picks_its_own_columns(estimator: Any) -> bool:
    return any(isinstance(part, ColumnTransformer) for part in estimator.get_params().values())
