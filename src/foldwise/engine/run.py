"""The driver. It runs a plan across folds where a shortcut can, then fold by fold for what is left."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from foldwise.engine.across import run_across
from foldwise.engine.data import Split
from foldwise.engine.groups import Group
from foldwise.engine.plan import Plan
from foldwise.engine.prefix import Prefixes
from foldwise.engine.probe import probe
from foldwise.engine.tasks import Job, Outcome, Reader, parts_of, run_fold
from foldwise.engine.workers import Workers
from foldwise.messages import Message, say

# Enough tasks for workers that finish early to find more.
TASKS_A_WORKER = 2


class Run:
    """`plan` is what runs. It is revised whenever the data makes a shortcut decline.

    With `strict`, shortcuts decline wherever rounding alone could part them from scikit-learn. With `probes`,
    one plain fit first checks that an iterative solver gets near the optimum. With `only_shared`, a candidate
    that shares no work is left to the caller.
    """

    def __init__(
        self,
        plan: Plan,
        splits: Sequence[Split],
        reader: Reader,
        workers: Workers,
        *,
        strict: bool = False,
        probes: bool = False,
        only_shared: bool = False,
    ) -> None:
        self.plan = replace(plan, declined={}, served={})
        self._splits, self._reader, self._workers = splits, reader, workers
        self._strict, self._must_probe, self._only_shared = strict, probes, only_shared
        if only_shared:
            self._drop_idle_shortcuts([group for group in plan.groups if not group.across], {})

    def outcomes(
        self, wanted: np.ndarray | None = None, only_across: bool = False
    ) -> Generator[Outcome, None, None]:
        """The outcomes of the `wanted` (split, candidate) pairs, or of all, as they finish.

        With `only_across`, it stops before the work that goes fold by fold. It may be called again for other
        pairs. Closing the iterator stops the work.
        """
        left = np.ones(self.plan.shape, dtype=bool) if wanted is None else wanted.copy()
        stages = [self._probe, self._across_folds] + ([] if only_across else [self._fold_by_fold])
        for stage in stages:
            with closing(stage(left)) as outcomes:
                for outcome in outcomes:
                    outcome.strike_off(left)
                    self._note(outcome)
                    yield outcome

    def _note(self, outcome: Outcome) -> None:
        for candidate in outcome.candidates.tolist():
            if outcome.declined is not None:
                self.plan.declined.setdefault(candidate, outcome.declined)
            if outcome.by_shortcut:
                self.plan.served.setdefault(candidate, outcome.across)

    def _probe(self, left: np.ndarray) -> Generator[Outcome, None, None]:
        if not (self._must_probe and len(self._splits)):
            return
        self._must_probe = False
        for group in self.plan.groups:
            if group.shortcut is not None and group.shortcut.probed:
                groups, outcomes = probe(self._workers.data, self._splits, self._job(group, left[0]))
                self.plan = self.plan.revised({group: groups})
                yield from (outcome for outcome in outcomes if len(outcome.candidates))

    def _across_folds(self, left: np.ndarray) -> Generator[Outcome, None, None]:
        groups = [group for group in self.plan.groups if group.across and left[:, group.candidates].any()]
        tasks = [(self._splits, self._job(group, left)) for group in groups]
        # Starting processes would take longer than one such task.
        if len(tasks) > 1 or (tasks and self._workers.are_remote):
            results = self._workers.run(run_across, tasks)
        else:
            results = (run_across(self._workers.data, *task) for task in tasks)
        reasons: dict[int, Message] = {}
        with closing(results):
            for outcomes, why_not in results:
                reasons |= why_not
                yield from outcomes
        unserved = [
            group for group in groups if self.plan.served.keys().isdisjoint(group.candidates.tolist())
        ]
        by_fold = {group: replace(group, across=False) for group in unserved}
        self.plan = self.plan.revised({group: [other] for group, other in by_fold.items()})
        if self._only_shared:
            self._drop_idle_shortcuts(list(by_fold.values()), reasons)

    def _drop_idle_shortcuts(self, groups: list[Group], reasons: dict[int, Message]) -> None:
        """Fold by fold, a lone model has nothing to share a fit with."""
        plain = {}
        for group in groups:
            if group.shortcut is not None and len(group.models) == 1 and not group.shortcut.pays_alone:
                reason = reasons.get(int(group.candidates[0]), say("engine.nothing-shared"))
                plain[group] = group.plain(reason)
        self.plan = self.plan.revised(plain)

    def _fold_by_fold(self, left: np.ndarray) -> Generator[Outcome, None, None]:
        groups = self.plan.sharing_groups if self._only_shared else self.plan.groups
        is_mine = np.zeros(left.shape[1], dtype=bool)
        for group in groups:
            is_mine[group.candidates] = True
        wanted = left & is_mine
        indices = np.flatnonzero(wanted.any(axis=1)).tolist()
        if indices:
            tasks = self._shared_tasks if self._workers.share_memory else self._separate_tasks
            with closing(self._workers.run(run_fold, tasks(indices, wanted))) as finished:
                yield from chain.from_iterable(finished)

    def _job(self, group: Group, wanted: np.ndarray) -> Job:
        return Job(group, wanted[..., group.candidates], self._reader, self._strict, self.plan.may_reseed)

    def _jobs(self, wanted: np.ndarray) -> list[Job]:
        groups = [group for group in self.plan.groups if wanted[group.candidates].any()]
        return [self._job(group.narrowed(wanted), wanted) for group in groups]

    def _shared_tasks(self, indices: list[int], wanted: np.ndarray) -> Iterator[tuple[Any, ...]]:
        """A task for each split and group. Threads start on different splits, so none waits for a prefix."""
        for start in range(0, len(indices), self._workers.count):
            window = []
            for index in indices[start : start + self._workers.count]:
                split, jobs = self._splits[index], self._jobs(wanted[index])
                prefixes = Prefixes(
                    split[0], parts_of(split, self._reader), [job.group.prefix for job in jobs]
                )
                window.append([(index, split, [job], prefixes) for job in jobs])
            for turn in zip_longest(*window):
                yield from (task for task in turn if task is not None)

    def _separate_tasks(self, indices: list[int], wanted: np.ndarray) -> Iterator[tuple[Any, ...]]:
        """Processes cannot share a prefix, so a split is divided only as far as keeps them busy."""
        pieces = math.ceil(TASKS_A_WORKER * self._workers.count / len(indices))
        for index in indices:
            split, jobs = self._splits[index], self._jobs(wanted[index])
            size = math.ceil(len(jobs) / pieces)
            for start in range(0, len(jobs), size):
                yield index, split, jobs[start : start + size]
