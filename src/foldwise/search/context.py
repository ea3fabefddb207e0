"""How a study is run: on how many workers, who hears of its progress, and where finished fits wait.

None of this changes what is found.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from foldwise.messages import Message, Progress
from foldwise.search.threads import workers

FINISHING_SHARE = 0.2  # Of the search's work: the refit, the curves and the report.


class Checkpoints(Protocol):
    """Where finished fits wait for a stopped run to go on. It belongs to one table's data."""

    def get(self, name: str) -> dict[str, np.ndarray] | None: ...

    def put(self, name: str, arrays: Mapping[str, np.ndarray]) -> None: ...


@dataclass
class Context:
    """An exception from `progress` stops the run."""

    jobs: int = 1
    progress: Progress | None = None
    announce: Callable[[Message], None] = lambda message: None  # For what cannot wait until the end.
    clock: Callable[[], float] = time.monotonic
    checkpoints: Checkpoints | None = None
    started: float = field(init=False)
    # The total work is only learned along the way.
    _work_done: float = 0.0
    _work_left: float = 0.0
    _share: float = 0.0

    def __post_init__(self) -> None:
        self.started = self.clock()

    def report(self, doing: Message, share: float) -> None:
        self._share = max(self._share, share)
        if self.progress is not None:
            self.progress(doing, self._share)

    def expect(self, work: float) -> None:
        self._work_left = work

    def advance(self, doing: Message, work: float) -> None:
        self._work_done += work
        self._work_left = max(self._work_left - work, 0.0)
        total = (self._work_done + self._work_left) * (1 + FINISHING_SHARE)
        self.report(doing, self._work_done / total if total else 0.0)


@contextmanager
def running(jobs: int | None, scheduler: str | None, progress: Progress | None) -> Iterator[Context]:
    context = Context(progress=progress)
    with workers(jobs, scheduler) as context.jobs:
        yield context
