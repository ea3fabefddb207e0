"""A blend's recipes on their way to the disk and back. Only the user's own estimators are not plain data."""

from dataclasses import replace

from sklearn.base import clone

# A stored family is found among the imported ones.
from foldwise.models.families import baseline, registry  # noqa: F401
from foldwise.models.families.supplied import Supplied
from foldwise.models.recipe import Blend
from foldwise.program.delivered import DeliveredModel
from foldwise.program.estimator import OwnEstimator


def packed(blend: Blend) -> Blend:
    """Without the user's estimators. The program holds them, with their chosen settings."""
    return tuple(
        (weight, replace(recipe, family=Supplied(), settings={}) if recipe.family.is_supplied else recipe)
        for weight, recipe in blend
    )


def unpacked(blend: Blend, model: DeliveredModel) -> Blend:
    recipes = []
    for (weight, recipe), (_, member) in zip(blend, model.program.alternatives(), strict=True):
        own = member.steps(OwnEstimator)
        family = Supplied(prototype=clone(own[0].estimator)) if own else recipe.family
        recipes.append((weight, replace(recipe, family=family)))
    return tuple(recipes)
