"""The linear fits that the report shows: one on all the rows, and the weights as the penalty changes."""

import math
from dataclasses import replace

import numpy as np

from foldwise.models.model import Model
from foldwise.program.decision import Decision
from foldwise.program.mixing import Affine
from foldwise.search.choosing.choice import Choice
from foldwise.search.choosing.grids import encoded_width
from foldwise.search.choosing.search import Search
from foldwise.search.fitting.cache import Candidate
from foldwise.search.outcome import LinearModel
from foldwise.search.records import CoefficientPath

MOST_ROWS, MOST_COLUMNS_SHOWN = 5000, 8
MOST_WEIGHTS = 300  # More would take as long again as the search.


def plain_linear_model(search: Search, delivered: Model) -> LinearModel | None:
    """None unless the delivered model is linear, in the plain columns or in their splines."""
    choice = search.final_choice
    for member in delivered.members:
        if member.recipe.family.listed_as not in ("linear", "descent"):
            return None
    for one in [choice.chosen, *sorted(choice.finalists, key=lambda one: one.shortfall)]:
        grid, point = one.lead
        if len(one.blend) == 1 and grid.family.has_coefficients(grid.recipe):
            if one is choice.chosen:
                return LinearModel(_unbounded(delivered), grid.label, is_delivered=True)
            model = Model.fit([(1.0, grid.at(point))], search.cache.data.for_training(), one.decision)
            return LinearModel(model, grid.label, is_delivered=False)
    return None


def _unbounded(model: Model) -> Model:
    """Its terms are read off its predictions, which a floor or a ceiling would flatten."""
    (member,) = model.members
    correction = replace(member.recipe.correction, low=-math.inf, high=math.inf)
    return replace(model, members=(replace(member, recipe=replace(member.recipe, correction=correction)),))


def coefficient_path(search: Search) -> CoefficientPath | None:
    """With classes, each column's largest contrast."""
    data, candidate = search.cache.data, _linear_candidate(search.final_choice)
    if candidate is None:
        return None
    grid, count = candidate.grid, search.final_shortlist[candidate.grid]
    # Whoever names a family that is not a default one wants to see it at work.
    if (
        grid.family.least_effort
        and (grid.recipe.view.keep or encoded_width(data)) * data.target.task.n_outputs > MOST_WEIGHTS
    ):
        return None
    rows = np.sort(np.random.default_rng(search.seed).permutation(len(data))[:MOST_ROWS])
    recipes = [(1.0, grid.at(point)) for point in range(count)]
    path = Model.fit(recipes, data.for_training(rows), Decision())
    names = np.array(
        [f"{name}: {part}" if part else name for name, part in path.encoders[0].origins()], dtype=object
    )
    fits = [step.weights for member in path.members for step in member.predictor.steps(Affine)]
    if not len(names) or path.members[0].recipe.family.is_constant:
        return None
    view = path.members[0].view
    is_exponential = grid.recipe.objective.is_exponential  # A coefficient then has no unit.
    unit = 1 if is_exponential else path.scale.factor
    weights = np.array(fits) * unit / view.divisor  # (penalties, columns, outputs)
    if data.target.positive == 0:
        weights = -weights
    largest_output = np.abs(weights[-1]).argmax(axis=1)
    weights = weights[:, np.arange(weights.shape[1]), largest_output]
    shown = np.argsort(-np.abs(weights[-1]), kind="stable")[:MOST_COLUMNS_SHOWN]
    names = names if view.columns is None else names[view.columns]
    penalties = tuple(float(point["alpha"]) for point in grid.points[:count])
    return CoefficientPath(grid.label, penalties, candidate.point, tuple(names[shown]), weights[:, shown])


def _linear_candidate(choice: Choice) -> Candidate | None:
    """The chosen model if it is linear in the plain columns, or else the best of a named family."""
    others = [one for one in choice.finalists if one.lead.grid.family.least_effort is None]
    for one in [choice.chosen, *sorted(others, key=lambda one: one.shortfall)]:
        grid = one.lead.grid
        if len(one.blend) == 1 and grid.family.has_coefficients(grid.recipe):
            return one.lead
    return None
