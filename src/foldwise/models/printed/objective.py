"""What the printed code adds for row weights, a log scale, a correction, a calibration and a decision."""

import math

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from foldwise.models.model import Model
from foldwise.models.objective import SMALLEST_PROBABILITY
from foldwise.models.recipe import Recipe
from foldwise.models.script import Script, bracketed, call

# By the objective's `log_offset`: the function of the target that is fitted, and its inverse.
LINKS = {None: ("lambda y: y", "y"), 0.0: ("np.log", "np.exp(y)"), 1.0: ("np.log1p", "np.expm1(y)")}

WEIGHTED_HELPER = """class Weighted(Pipeline):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y, **{self.steps[-1][0] + "__sample_weight": sample_weight})
"""

RELATIVE_HELPER = """class Relative(Weighted):
    def fit(self, X, y, sample_weight=1):
        weights = sample_weight / np.abs(y)
        return super().fit(X, y, weights / weights.mean())
"""

CALIBRATED_HELPER = """class Calibrated(ClassifierMixin, BaseEstimator):
    def __init__(self, model):
        self.model = model

    def fit(self, X, y, **weights):
        self.classes_ = self.model.fit(X, y, **weights).classes_
        return self

    def predict_proba(self, X):
        odds = (self.model.predict_proba(X) + {smallest:g}) ** {slope:.6g} * np.exp({offsets})
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
"""


def calibration_helpers(model: Model, script: Script) -> list[str]:
    if not model.calibration.offsets:
        return []
    script.name(BaseEstimator)
    script.name(ClassifierMixin)
    slope, offsets = model.calibration.slope, [round(one, 6) for one in model.calibration.offsets]
    return [CALIBRATED_HELPER.format(smallest=SMALLEST_PROBABILITY, slope=slope, offsets=offsets)]


def weight_helpers(model: Model, script: Script, *, is_weighted: bool) -> list[str]:
    is_relative = any(member.recipe.objective.loss == "relative" for member in model.members)
    if not (is_weighted or is_relative):
        return []
    script.name(Pipeline)
    return [WEIGHTED_HELPER, RELATIVE_HELPER] if is_relative else [WEIGHTED_HELPER]


def estimator_code(recipe: Recipe, script: Script, *, is_weighted: bool) -> str:
    code = recipe.family.code(recipe, script)
    return (
        call("Weighted", f"{code}.steps")
        if is_weighted and isinstance(recipe.estimator(), Pipeline)
        else code
    )


def for_objective(pipeline: str, recipe: Recipe, script: Script, *, is_weighted: bool) -> str:
    """The code of one member, from that of its pipeline."""
    if recipe.objective.loss == "relative":
        pipeline = call("Relative", f"{pipeline}.steps")
    elif is_weighted:
        pipeline = call("Weighted", f"{pipeline}.steps")
    if (finished := _finishing(recipe)) == "y":
        return pipeline
    link = LINKS[recipe.objective.log_offset][0]
    functions = f"func={link}", f"inverse_func=lambda y: {finished}"
    return script.call(TransformedTargetRegressor, pipeline, *functions, check_inverse=False)


def _finishing(recipe: Recipe) -> str:
    """`Recipe.finishing`, as an expression in y."""
    code = LINKS[recipe.objective.log_offset][1]
    correction = recipe.correction
    if correction.factor != 1:
        code += f" * {correction.factor:.6g}"
    if correction.shift:
        code += f" {'+' if correction.shift > 0 else '-'} {abs(correction.shift):.6g}"
    bounds = [
        f"{bound:.6g}" if math.isfinite(bound) else "None" for bound in (correction.low, correction.high)
    ]
    return code if bounds == ["None", "None"] else f"np.clip({code}, {', '.join(bounds)})"


def fitting_lines(model: Model, script: Script, *, is_weighted: bool) -> list[str]:
    decision, lines = model.decision, []
    fit = "model.fit(X, y, sample_weight=weights / weights.mean())" if is_weighted else "model.fit(X, y)"
    if decision.positive is not None and decision.threshold not in (None, 0.5):
        cut = {"threshold": decision.threshold, "pos_label": model.classes[decision.positive]}
        if not is_weighted:
            return [f"model = {script.call(FixedThresholdClassifier, 'model', **cut)}", fit]
        frozen = script.call(FrozenEstimator, "model")  # The cut would not pass the weights on.
        lines.append(f"model = {script.call(FixedThresholdClassifier, frozen, **cut)}.fit(X, y)")
    if decision.positive is None and decision.costs is not None:
        lines.append(f"costs = {bracketed('[', [str(list(row)) for row in decision.costs], ']')}")
        lines.append("predicted = model.classes_[(model.predict_proba(X) @ costs).argmin(axis=1)]")
    return [fit, *lines]
