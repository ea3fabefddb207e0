"""What is to be predicted, and how it is judged: the task, the positive class and the metric."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd

from foldwise.messages import InputError, Message, nearest, say
from foldwise.metrics.classes import Label, find_class
from foldwise.metrics.costs import cost_matrix
from foldwise.metrics.default_task import MOST_WHOLE_NUMBER_CLASSES, default_task
from foldwise.metrics.goal import Goal
from foldwise.metrics.kinds.decisions import AtLeast, Cost, Floor
from foldwise.metrics.kinds.labels import is_imbalanced
from foldwise.metrics.kinds.losses import RowLoss
from foldwise.metrics.metric import Metric
from foldwise.metrics.registry import get_metric
from foldwise.metrics.task import Regression, Task, TaskName

TASKS = get_args(TaskName)
MOST_CLASSES = 1000
LEAST_ROWS_A_CLASS = 2  # On average, once there are many classes.


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    positive: int | None  # The positive class's code, with two classes.
    metric: Metric
    notes: tuple[Message, ...]  # Each default taken, with its reason and its flag.

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.task.classes

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def positive_label(self) -> Label | None:
        return None if self.positive is None else self.classes[self.positive]

    def encode(self, labels: np.ndarray) -> np.ndarray:
        return self.task.encode(labels, self.name)

    @property
    def spelled(self) -> list[str]:
        return [str(label) for label in self.classes]


def decide_target(
    labels: np.ndarray,
    name: str,
    *,
    task: str | None = None,
    metric: Goal | str | RowLoss | None = None,
    positive: Any = None,
    other_labels: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Target:
    """`labels` has no missing values. `other_labels` are classes too, though no row here may have them."""
    if task is not None and task not in TASKS:
        raise InputError("target.unknown-task", task=str(task), suggestion=nearest(str(task), TASKS))
    if not len(labels):
        raise InputError("target.empty", name=name)
    if labels.dtype.kind in "Mm":
        raise InputError("target.dates", name=name)
    distinct = pd.unique(labels if other_labels is None else np.concatenate([labels, other_labels]))
    if len(distinct) == 1:
        raise InputError("target.constant", name=name, value=str(distinct[0]))
    goal, notes = metric if isinstance(metric, Goal) else Goal(metric), []
    task = task or goal.implied_task(labels)
    if task is None:
        task, reason = default_task(labels, name)
        notes.append(reason)
    if task == "classification":
        return _with_classes(labels, name, distinct, goal, positive, weights, notes)
    if positive is not None:
        raise InputError("target.positive-without-classes", name=name)
    if goal.decision_flag:
        raise InputError("losses.decision-without-classes", flag=goal.decision_flag, name=name)
    numbers = Regression().encode(labels, name)
    if goal.metric is None:
        notes.append(say("target.metric-rmse"))
    chosen = get_metric("rmse" if goal.metric is None else goal.metric, 0)
    chosen.require_truth(numbers, name)
    return Target(name, Regression(), None, chosen, tuple(notes))


def _with_classes(
    labels: np.ndarray,
    name: str,
    distinct: np.ndarray,
    goal: Goal,
    positive: Any,
    weights: np.ndarray | None,
    notes: list[Message],
) -> Target:
    if len(distinct) > min(MOST_CLASSES, max(len(labels) / LEAST_ROWS_A_CLASS, MOST_WHOLE_NUMBER_CLASSES)):
        raise InputError("target.too-many-classes", name=name, values=len(distinct), rows=len(labels))
    classes = tuple(sorted(distinct.tolist()))
    amounts = pd.Series(1 if weights is None else weights, index=range(len(labels)))
    counts = amounts.groupby(labels).sum().reindex(classes, fill_value=0).to_numpy()
    rarest = len(counts) - 1 - int(counts[::-1].argmin())  # On a tie the last, as with 1, yes and True.
    rarity = {"label": str(classes[rarest]), "share": float(counts[rarest] / counts.sum())}
    code = None if positive is None else _positive_code(positive, classes, name)
    if code is None and len(classes) == 2:
        code = rarest
        notes.append(
            say("target.positive-tied" if counts[0] == counts[1] else "target.positive-rarer", **rarity)
        )
    metric = goal.metric
    if goal.costs is not None:
        metric = Cost(cost_matrix(goal.costs, classes, code))
        notes.append(_costs_note(metric.matrix, classes, code))
    elif goal.at_least is not None:
        if code is None:
            raise InputError("losses.at-least-of-many", name=name, classes=len(classes))
        metric = AtLeast(Floor.of(goal.at_least))
    elif metric is None and is_imbalanced(counts[counts > 0]):
        metric = "f1"
        notes.append(say("target.metric-f1" if len(classes) == 2 else "target.metric-macro-f1", **rarity))
    elif metric is None:
        metric = "accuracy"
        notes.append(say("target.metric-accuracy"))
    return Target(name, Task.of(classes), code, get_metric(metric, len(classes), classes), tuple(notes))


def _costs_note(costs: np.ndarray, classes: tuple[Label, ...], positive: int | None) -> Message:
    """Spelled out, so that the user sees a pair that was given the wrong way round."""
    # With two classes both mistakes are told. With more, only the costs that are not the default.
    unspoken = 1 - np.eye(len(classes)) if positive is None else 0
    cells = [
        say(
            "losses.one-cost",
            truth=str(classes[truth]),
            predicted=str(classes[predicted]),
            cost=float(costs[truth, predicted]),
        )
        for truth, predicted in np.argwhere(costs != unspoken)
    ]
    if not cells:
        return say("losses.costs-even")
    return say("losses.costs-of-two" if positive is not None else "losses.costs-named", costs=cells)


def _positive_code(positive: Any, classes: tuple[Label, ...], name: str) -> int:
    if len(classes) != 2:
        raise InputError("target.positive-of-many", name=name, classes=len(classes))
    code = find_class(positive, classes)
    if code is None:
        known = [str(label) for label in classes]
        raise InputError("target.unknown-positive", label=str(positive), name=name, known=known)
    return code
