"""Linear models fitted by gradient descent, under penalties of several norms."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sklearn.linear_model import ElasticNet, PoissonRegressor, QuantileRegressor, SGDClassifier

from foldwise.messages import say
from foldwise.models.families.generalised import TYPICAL_COEFFICIENT
from foldwise.models.families.grid import FitTime, Grid, Problem, along
from foldwise.models.families.linear import MOST_COLUMNS, Linear, on_standardised_target
from foldwise.models.families.penalties import powers_of_ten
from foldwise.models.objective import Objective
from foldwise.models.recipe import Recipe
from foldwise.models.script import Script

NORMS = (1.0, 1.5, 2.0, 3.0, math.inf)
MOST_STEPS = 2000
TOLERANCE = 1e-6
TOLERANCE_AT_A_CORNER = 1e-3  # Steps on a pinball loss settle slowly, long after the predictions have.
LEAST_L1_SHARE = 0.001  # At 0, scikit-learn cannot tell that its elastic net has converged.


class LinearByDescent(Linear):
    kind = "descent"
    least_effort = None
    promise = 3
    losses = ("squared", "log", "absolute", "pinball", "poisson")

    def grids(self, problem: Problem) -> Iterator[Grid]:
        # Only the squared and the log loss have a shortcut for a whole grid.
        step = 0.5 if problem.objective.loss in ("squared", "log") else 1.0
        points = along("alpha", powers_of_ten(1, -3 if problem.rows < 5000 else -4, step))
        for norm in NORMS:
            power = 1.0 if norm == math.inf else norm
            recipe = problem.recipe(self, "descent", norm=norm)
            view = problem.view(MOST_COLUMNS, target_power=_target_power(recipe.objective, power))
            recipe = replace(recipe, view=view, settings=recipe.settings | _loss_settings(recipe.objective))
            label = say("models.descent", norm="∞" if norm == math.inf else f"{norm:g}")
            fit_time = FitTime(0.05, 1e-6 * problem.width(view) * problem.outputs)
            yield Grid(f"descent-l{norm:g}", label, recipe, points, fit_time, say("models.setting-alpha"))

    def estimator(self, recipe: Recipe) -> Any:
        from foldwise.descent import estimators  # A stored model predicts without it.

        estimator = recipe.task.pick(estimators.DescentRegressor, estimators.DescentClassifier)
        tolerance = TOLERANCE_AT_A_CORNER if recipe.objective.aims_at_quantile else TOLERANCE
        return estimator(**recipe.settings, max_iter=MOST_STEPS, tol=tolerance)

    def code(self, recipe: Recipe, script: Script) -> str:
        """scikit-learn has the norms 1 and 2. A mixture of them stands in for 1.5, and 2 for the higher."""
        alpha, l1_share = recipe.settings["alpha"], max(2.0 - recipe.settings["norm"], 0.0)
        if recipe.objective.loss == "poisson":  # These two have one norm each.
            return script.call(PoissonRegressor, f"alpha={alpha:g} * y.std()", solver="newton-cholesky")
        if recipe.objective.aims_at_quantile:
            return script.call(
                QuantileRegressor,
                alpha=alpha * max(l1_share, TYPICAL_COEFFICIENT),
                quantile=recipe.objective.level,
            )
        if recipe.n_classes:  # Its penalty is alpha (share ‖w‖₁ + (1 − share) ‖w‖² / 2).
            l1, l2 = alpha * l1_share, 2 * alpha * (1 - l1_share)
            settings = {"loss": "log_loss", "penalty": "elasticnet", "tol": None, "random_state": recipe.seed}
            return script.call(SGDClassifier, alpha=l1 + l2, l1_ratio=round(l1 / (l1 + l2), 4), **settings)
        l1, l2 = alpha * l1_share / 2, alpha * (1 - l1_share)  # It also halves the squared error.
        net = script.call(ElasticNet, alpha=l1 + l2, l1_ratio=max(round(l1 / (l1 + l2), 4), LEAST_L1_SHARE))
        return on_standardised_target(net, script)


def _loss_settings(objective: Objective) -> dict[str, Any]:
    if objective.aims_at_quantile:
        return {"loss": "quantile", "quantile": objective.level}
    return {"loss": "poisson"} if objective.loss == "poisson" else {}


def _target_power(objective: Objective, power: float) -> float:
    """For `ViewSettings`. With the target's unit, the loss and the coefficients each grow by some power."""
    if objective.n_classes:
        return 0.0
    of_loss, of_coefficients = (2 if objective.loss == "squared" else 1), objective.loss != "poisson"
    return (of_loss - power * of_coefficients) / power
