"""Who gets which metadata: the splitter, the estimator's steps and the scorers."""

from typing import Any

from sklearn import get_config
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from foldwise.engine import compat

Params = dict[str, Any]


def is_routing() -> bool:
    return get_config()["enable_metadata_routing"]


def route(
    function: str, estimator: Any, cv: Any, scorer: Any, groups: Any, params: Params | None
) -> tuple[Params, Params, Params]:
    """What a function hands to the estimator's `fit`, to the scorer and to the splitter."""
    if not is_routing():
        return params or {}, {}, {"groups": groups}
    router = MetadataRouter(owner=function)
    router.add(splitter=cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
    router.add(estimator=estimator, method_mapping=MethodMapping().add(caller="fit", callee="fit"))
    if scorer is not None:
        router.add(scorer=scorer, method_mapping=MethodMapping().add(caller="fit", callee="score"))
    try:
        routed = process_routing(router, "fit", **(params or {}))
    except UnsetMetadataPassedError as error:
        message = str(error).replace(f"{function}.fit", function)
        raise UnsetMetadataPassedError(
            message=message, unrequested_params=error.unrequested_params, routed_params=error.routed_params
        ) from None
    return routed.estimator.fit, {} if scorer is None else routed.scorer.score, routed.splitter.split


def by_step(estimator: Any, candidates: list[Params], params: Params) -> Params | None:
    """Fit parameters named after the steps that get them; None if the routing is too intricate."""
    if not (params and is_routing() and type(estimator) is Pipeline):
        return params
    is_swapped = any("__" not in name for candidate in candidates for name in candidate)
    if is_swapped or any(isinstance(step, Pipeline) for _, step in estimator.steps):
        return None
    try:
        routed = process_routing(estimator, "fit", **params)
    except (TypeError, UnsetMetadataPassedError):  # Each fit will report it.
        return None
    named: Params = {}
    for name, step in estimator.steps:
        methods = routed.get(name, {})
        is_last = name == estimator.steps[-1][0]
        own = methods.get("fit" if is_last or not hasattr(step, "fit_transform") else "fit_transform", {})
        if own.keys() - {"sample_weight"} or methods.get("transform"):
            return None
        named |= {f"{name}__{key}": value for key, value in own.items()}
    return named


def by_scorer(estimator: Any, scorer: Any, params: Params) -> dict[str, tuple[str, ...]] | None:
    """The names of the metadata that each scorer gets, or None where routing is too intricate to follow."""
    several = compat.named_scorers(scorer)
    scorers = several or {"score": scorer}
    if not params:
        return dict.fromkeys(scorers, ())
    if params.keys() != {"sample_weight"}:
        return None
    if not is_routing():
        return {
            name: tuple(params) if compat.scorer_takes_weights(one) else () for name, one in scorers.items()
        }
    try:
        routed = process_routing(scorer, "score", **params) if several else None
        if isinstance(estimator, Pipeline) and any(map(compat.is_own_score, scorers.values())):
            reaching = process_routing(estimator, "score", **params)
            if reaching[estimator.steps[-1][0]].score.keys() != params.keys():
                return None
    except (TypeError, UnsetMetadataPassedError):  # Each scoring will report it.
        return None
    takes = {name: tuple(routed[name].score if routed else params) for name in scorers}
    return takes if all(set(names) <= params.keys() for names in takes.values()) else None
