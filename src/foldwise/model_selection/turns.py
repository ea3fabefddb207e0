"""Draws from shared random generators in scikit-learn's order, so that its digits come out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import model_selection as original
from sklearn.base import clone

from foldwise.engine import Mark, Plan, Watch, Workers, generators_in, rewinding, seeded_global
from foldwise.messages import Message, say
from foldwise.model_selection.metadata import Params

# These make all their draws before they give the first split.
DRAW_AT_ONCE = (original.GroupKFold, original.KFold, original.StratifiedGroupKFold, original.StratifiedKFold)
LARGEST_SEED = np.iinfo(np.int32).max


class SplitsInTurn(Exception):
    """The splitter draws from a generator that the fits share, so each split must wait for the last fit."""


@contextmanager
def ahead_of_fits(estimator: Any, cv: Any) -> Iterator[None]:
    """For drawing all splits at once where scikit-learn draws each in its turn.

    If that could change a draw, it rewinds the generators and raises `SplitsInTurn`.
    """
    shared, own = Mark([*generators_in(estimator), *seeded_global()]), Mark(generators_in(cv))
    yield
    if shared.is_passed and type(cv) not in DRAW_AT_ONCE:
        shared.rewind()
        own.rewind()
        raise SplitsInTurn


def changing_clones(estimator: Any, candidates: list[Params]) -> Message | None:
    """The reason to share nothing, if each of scikit-learn's clones may get another seed, as XGBoost's do."""
    with rewinding(generators := generators_in(estimator)) as mark:
        if generators:
            clone(estimator)
        return say("engine.live-generator") if mark.is_passed or generators_in(candidates) else None


class Turns:
    """After `np.random.seed`, the fits without a seed of their own draw from one generator, one by one.

    The engine's work comes first and leaves that generator alone, and it hands back whatever draws. Then
    scikit-learn fits the rest in its own order, and the generator skips the seeds that the engine's share
    would have taken. Parallel fits have no such order, in scikit-learn either, and a race leaves fits out.
    """

    def __init__(self, workers: Workers, is_race: bool = False) -> None:
        self.generators = [] if is_race else seeded_global()
        self._in_order = bool(self.generators) and workers.count == 1 and workers.share_memory
        self._y = workers.data.y

    def refusal(self, plan: Plan) -> Message | None:
        if self._in_order and any(group.idle_seeds(self._y) is None for group in plan.groups):
            return say("engine.global-seed")
        return None

    def watch(self, plan: Plan) -> Watch:
        if not self._in_order:
            return Watch()
        drawing = [group.models[0].kind for group in plan.groups if group.idle_seeds(self._y)]
        return Watch(self.generators, drawing)

    def each(self, plan: Plan, left: np.ndarray, by_candidate: bool = False) -> Iterator[tuple[int, int]]:
        """The (candidate, split) pairs that are `left`. Make each one's fit before asking for the next."""
        seeds = np.zeros(left.shape[1], dtype=int)
        for group in plan.groups if self._in_order else ():
            seeds[group.candidates] = group.idle_seeds(self._y) or 0
        pairs = (np.argwhere(left.T) if by_candidate else np.argwhere(left)[:, ::-1]).tolist()
        if not seeds.any():
            yield from map(tuple, pairs)
            return
        order: Any = "F" if by_candidate else "C"
        so_far = np.where(left, 0, seeds).ravel(order).cumsum()
        *before_each, after_all = np.diff([0, *so_far[left.ravel(order)], so_far[-1]])
        for (candidate, split), count in zip(pairs, before_each, strict=True):
            np.random.randint(LARGEST_SEED, size=count)
            yield candidate, split
        np.random.randint(LARGEST_SEED, size=after_all)
