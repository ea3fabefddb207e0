"""Reads `--costs` as a matrix, by true class and then by predicted class."""

import re
from typing import Any

import numpy as np

from foldwise.messages import InputError
from foldwise.metrics.classes import Label, find_class
from foldwise.metrics.kinds.decisions import Amounts, read_amounts

# Whether the truth and the prediction are positive.
OUTCOMES = {"tp": (True, True), "fn": (True, False), "fp": (False, True), "tn": (False, False)}


def cost_matrix(given: Amounts, classes: tuple[Label, ...], positive: int | None) -> np.ndarray:
    """A mistake that is not named costs 1, and a right answer 0."""
    matrix = 1 - np.eye(len(classes))
    for name, amount in read_amounts(given, "losses.bad-costs").items():
        matrix[_cell(name, classes, positive)] = amount
    is_cheapest = matrix == matrix.min(axis=1, keepdims=True)
    if is_cheapest.all(axis=0).any():
        raise InputError("losses.one-answer-is-best", label=str(classes[is_cheapest.all(axis=0).argmax()]))
    if not is_cheapest.diagonal().all():
        raise InputError("losses.mistake-is-cheaper", label=str(classes[is_cheapest.diagonal().argmin()]))
    return matrix


def _cell(name: Any, classes: tuple[Label, ...], positive: int | None) -> tuple[int, int]:
    """The true and the predicted class that a cost is given for."""
    known = [str(label) for label in classes]
    if outcome := OUTCOMES.get(str(name).lower()):
        if positive is None:
            raise InputError("losses.costs-of-many", classes=len(classes), first=known[0], second=known[1])
        return (positive if outcome[0] else 1 - positive), (positive if outcome[1] else 1 - positive)
    for labels in _readings(name):
        truth, predicted = (find_class(label, classes) for label in labels)
        if truth is not None and predicted is not None:
            return truth, predicted
    raise InputError("losses.unknown-cost", name=str(name), known=known)


def _readings(name: Any) -> list[tuple[Any, Any]]:
    """The pairs of labels that it may name: a label may itself hold a colon."""
    if isinstance(name, tuple):
        return [name] if len(name) == 2 else []
    text = str(name)
    return [(text[: colon.start()], text[colon.end() :]) for colon in re.finditer("[:：]", text)]
