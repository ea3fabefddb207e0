"""Why a score is missing."""

import math

import numpy as np

from foldwise.messages import Message, say
from foldwise.metrics.kinds.labels import tally
from foldwise.metrics.kinds.ranking import RocAuc
from foldwise.metrics.predictions import Predictions


def undefined_notes(p: Predictions) -> tuple[Message, ...]:
    notes = _class_notes(p) if p.n_classes else []
    if not p.n_classes and len(p) and p.truth.min() == p.truth.max():
        notes.append(say("metrics.constant-truth"))
    if len(p) and math.isnan(p.units.spread(np.zeros(len(p))).freedom):
        notes.append(say("metrics.one-unit"))
    return tuple(notes)


def _class_notes(p: Predictions) -> list[Message]:
    _, actual, called = (counts[p.judged_classes] for counts in tally(p))
    notes = []
    if p.n_classes == 2 and not called.any():
        notes.append(say("metrics.no-positive-predictions"))
    if p.n_classes == 2 and not actual.any():
        notes.append(say("metrics.no-positive-rows"))
    if p.n_classes > 2 and (never := np.count_nonzero((actual > 0) & (called == 0))):
        notes.append(say("metrics.never-predicted", classes=int(never)))
    if p.proba is not None and actual.any() and math.isnan(RocAuc().score(p)):
        notes.append(say("metrics.no-pairs"))
    return notes
