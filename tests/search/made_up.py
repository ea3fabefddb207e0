"""Grids whose predictions a test dictates, so that the search can be tried without fitting anything."""

import numpy as np

from foldwise.messages import say
from foldwise.models.families.grid import FitTime, Grid, Problem, along
from foldwise.models.objective import Objective
from foldwise.search.options import Options
from foldwise.study.preparation.preparing import prepare
from foldwise.table import read
from tests.tables import linear

SQUARED_ERROR = Objective("squared")


def dataset(rows):
    table, options = read(linear(rows)), Options("y")
    return prepare(table, options, {})[0]


def grid(family, points, **settings):
    recipe = Problem(0, 0, SQUARED_ERROR).recipe(family, family.kind)
    label = say("models.baseline")
    return Grid(family.kind, label, recipe, along("step", range(points)), FitTime(0, 0), **settings)


def errors_of(rows, models):
    """(models, rows): normal, exactly uncorrelated, and each with a mean square of exactly 1."""
    return np.linalg.qr(np.random.default_rng(1).normal(size=(rows, models)))[0].T * rows**0.5
