"""Threads whose own arithmetic stays on one core each, so that their number cannot change a result."""

from collections.abc import Callable
from typing import Any

import joblib
from joblib.parallel import ThreadingBackend
from threadpoolctl import ThreadpoolController


class SingleThreadedTasks(ThreadingBackend):
    """OpenMP's limit belongs to the thread that set it, so each worker thread sets its own."""

    def __init__(self) -> None:
        super().__init__(nesting_level=0)
        self._openmp = ThreadpoolController().select(user_api="openmp")

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        def limited() -> Any:
            with self._openmp.limit(limits=1):
                return func()

        return super().submit(limited, callback)


def side_by_side(jobs: int, *tasks: Callable[[], Any]) -> list[Any]:
    """The tasks' results. They run on this machine, also when the rest runs on a cluster."""
    if min(jobs, len(tasks)) <= 1:
        return [task() for task in tasks]
    parallel = joblib.Parallel(min(jobs, len(tasks)), backend=SingleThreadedTasks())
    return parallel(joblib.delayed(task)() for task in tasks)
