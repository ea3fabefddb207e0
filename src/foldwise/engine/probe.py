"""Checks, by one fit, that an iterative solver as the user set it up gets near the optimum.

A shortcut finds the optimum. If the user's solver stops far from it, the shortcut's scores would describe a
model that the user never gets.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from foldwise.engine.data import Data, Split
from foldwise.engine.planning import Group
from foldwise.engine.prefix import Prefixes, Transformed
from foldwise.engine.shortcuts.base import Declined
from foldwise.engine.tasks import Plain, as_fold
from foldwise.messages import Message, say

MOST_PROBABILITY_MISSED = 0.03
MOST_DEVIATIONS_MISSED = 0.01


def probe(data: Data, group: Group, split: Split) -> Message | None:
    """Why the shortcut must decline. The last model has the weakest penalty: the hardest."""
    with Prefixes(split[0], (split[1],), [group.prefix]).use(group.prefix, data) as fold:
        try:
            if isinstance(fold, Exception):
                raise fold
            return _miss(group, fold)
        except Declined as refusal:
            return refusal.reason
        except Exception as error:  # The user's estimator failed; plain fits report that fold by fold.
            return say("engine.failed", error=f"{type(error).__name__}: {error}")


def _miss(group: Group, fold: Transformed) -> Message | None:
    assert group.shortcut is not None
    model = group.models[-1]
    optimum = group.shortcut.fit([model], as_fold(model, fold, strict=True))
    if optimum.declined:
        return optimum.declined[0]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        own = Plain(model, fold)
    if np.max(own.estimator.n_iter_) >= model.settings["max_iter"]:
        return say("engine.out-of-iterations", max_iter=model.settings["max_iter"])
    method = "predict" if optimum.classes is None else "predict_proba"
    miss = max(
        np.abs(optimum.respond(X, method).ravel() - own.respond(X, method).ravel()).max()
        for X in (fold.X, fold.parts[0])
    )
    if optimum.classes is not None:
        return say("engine.misses-probability", miss=float(miss)) if miss > MOST_PROBABILITY_MISSED else None
    deviation = float(np.std(np.asarray(fold.y, dtype=float), axis=0).min())
    if miss > MOST_DEVIATIONS_MISSED * deviation:
        return say("engine.misses-target", miss=float(miss), deviation=deviation)
    return None
