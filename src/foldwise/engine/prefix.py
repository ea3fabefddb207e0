"""Fits the steps before a model once a fold, and forgets them after their last user."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Self

import numpy as np

from foldwise.engine.compat import params_for_rows
from foldwise.engine.data import Data, private, rows_of
from foldwise.engine.groups import nodes
from foldwise.engine.steps import Step, is_sampler
from foldwise.engine.tokens import sharing_tokens


@dataclass(frozen=True)
class Transformed:
    """A fold as the next step sees it. `parts` are the sets of rows to predict."""

    X: Any
    y: Any
    fit_params: dict[str, Any]
    parts: tuple[Any, ...]
    memo: dict[Any, Any] = field(default_factory=dict)


class Prefixes:
    """One fold's fitted prefixes. Threads may share it: the first to need a step fits it, the others wait."""

    def __init__(self, train: np.ndarray, parts: tuple[np.ndarray, ...], users: Iterable[tuple[Step, ...]]):
        self._train, self._parts = train, parts
        users = list(users)
        # A node is kept for the groups that end at it and for the nodes that are made from it.
        children = {node for prefix in users for node in nodes(prefix)}
        self._waiting = Counter(users) + Counter(node[:-1] for node in children)
        self._is_shared = {node: count > 1 for node, count in self._waiting.items()}
        self._locks = {node: Lock() for node in self._waiting}
        self._made: dict[tuple[Step, ...], Transformed | Exception] = {}

    def starting_from(self, fold: Transformed) -> Self:
        """For rows that the caller has already taken from the table."""
        self._made[()] = fold
        return self

    @contextmanager
    def use(self, prefix: tuple[Step, ...], data: Data) -> Iterator[Transformed | Exception]:
        """The fold after these steps, or the error that one of them raised."""
        with self._locks[prefix]:
            if prefix not in self._made:
                self._made[prefix] = self._make(prefix, data)
        try:
            yield self._made[prefix]
        finally:
            with self._locks[prefix]:
                self._waiting[prefix] -= 1
                if not self._waiting[prefix]:
                    del self._made[prefix]

    def _make(self, prefix: tuple[Step, ...], data: Data) -> Transformed | Exception:
        if not prefix:
            params = params_for_rows(data.X, data.fit_params, self._train) if data.fit_params else {}
            parts = tuple(rows_of(data.X, rows) for rows in self._parts)
            return Transformed(rows_of(data.X, self._train), rows_of(data.y, self._train), params, parts)
        with self.use(prefix[:-1], data) as before:
            if isinstance(before, Exception):
                return before
            try:
                with data.watch.over(prefix[-1].kind):
                    return _transform(prefix[-1], before, self._is_shared[prefix[:-1]], data)
            except Exception as error:  # The user's step failed; its candidates report that.
                return error


def _transform(step: Step, fold: Transformed, is_shared: bool, data: Data) -> Transformed:
    X, *parts = (private(values) if is_shared else values for values in (fold.X, *fold.parts))
    transformer, params = step.build(), step.own(fold.fit_params)
    if is_sampler(transformer):  # It acts on the training rows only.
        X, y = transformer.fit_resample(X, private(fold.y), **params)
        return Transformed(X, y, fold.fit_params, tuple(parts))
    if step.tokenises:
        transformer = sharing_tokens(transformer, data.corpora)
    if hasattr(transformer, "fit_transform"):
        X = transformer.fit_transform(X, fold.y, **params)
    else:
        X = transformer.fit(X, fold.y, **params).transform(X)
    return Transformed(X, fold.y, fold.fit_params, tuple(transformer.transform(part) for part in parts))
