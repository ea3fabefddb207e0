"""Screens a plain frame, as `select` does a table."""

import numpy as np
import pandas as pd

from foldwise.checks import screen
from foldwise.metrics.target import decide_target
from foldwise.table import read


def noise(rows, columns=4, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=[*(f"v{at}" for at in range(columns)), "y"])


def screening(frame, task=None, **settings):
    table = read(frame)
    target = decide_target(table.labels("y"), "y", task=task)
    return screen(table.frame.drop(columns="y"), target.encode(table.labels("y")), target, **settings)


def check(frame, code, **settings):
    (found,) = [one for one in screening(frame, **settings).checks if one.code == code]
    assert found.message.text("zh") != found.message.text("en")
    return found


def warnings(frame, **settings):
    return {one.code: one.columns for one in screening(frame, **settings).checks if one.status == "warn"}
