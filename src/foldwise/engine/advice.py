"""What to change in the user's own pipeline so that a shortcut can take it."""

from sklearn import preprocessing
from sklearn.compose import ColumnTransformer

from foldwise.engine.steps import Step
from foldwise.messages import Message, say

_SCALERS = (
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)
# The reasons to decline that columns in very different units can cause.
_EASED_BY_SCALING = {
    "engine.large-mean",
    "engine.large-values",
    "engine.misses-decisions",
    "engine.misses-probability",
    "engine.misses-target",
    "engine.no-optimum",
    "engine.out-of-iterations",
    "engine.truncates",
}


def advice_for(reason: Message | None, prefix: tuple[Step, ...]) -> Message | None:
    """Text is best left as it is: sparse, and in one unit."""
    if reason is None or any(step.tokenises for step in prefix):
        return None
    if reason.code == "engine.sparse":
        return _to_make_dense(prefix)
    if reason.code in _EASED_BY_SCALING and not any(map(_scales, prefix)):
        return say("engine.add-scaler")
    return None


def _to_make_dense(prefix: tuple[Step, ...]) -> Message | None:
    if not prefix:
        return say("engine.make-X-dense")
    for step in reversed(prefix):
        if step.kind is ColumnTransformer and step.settings["sparse_threshold"]:
            return say("engine.make-step-dense", setting="sparse_threshold=0", step=step.name)
        if step.settings.get("sparse_output"):
            return say("engine.make-step-dense", setting="sparse_output=False", step=step.name)
    return None


def _scales(step: Step) -> bool:
    return any(isinstance(part, _SCALERS) for part in (step.base, *step.base.get_params().values()))
