"""Runs tasks under the caller's joblib configuration."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any

import joblib
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config
from sklearn.utils import parallel

from foldwise.engine.data import Data
from foldwise.engine.generators import Watch
from foldwise.engine.groups import LEVEL, use_shortcuts


class _Sent(threading.local):
    """What this thread keeps on the cluster now: an object's id to its stand-in."""

    def __init__(self) -> None:
        self.stand_ins: dict[int, Any] = {}


_SENT = _Sent()


class _Stopped(Exception):
    """Ends joblib's generator. Closing it would warn, and a filter for that would reach other threads."""


def _dask_client() -> Any:
    backend = get_active_backend()[0]
    # With one core in the whole cluster, joblib works in this process.
    return backend.client if hasattr(backend, "client") and backend.effective_n_jobs(-1) > 1 else None


@contextmanager
def sent_once(values: Any) -> Iterator[Any]:
    """Under Dask, keeps `values` on every worker for the block and gives their stand-in for tasks.

    A caller that runs the engine several times on one table can hold it there throughout.
    """
    sent = _SENT.stand_ins
    if id(values) in sent or (client := _dask_client()) is None:
        yield sent.get(id(values), values)
        return
    from foldwise.engine.dask_workers import kept_on_workers  # Dask is optional.

    with kept_on_workers(client, values) as stand_in:
        sent[id(values)] = stand_in
        try:
            yield stand_in
        finally:
            del sent[id(values)]


class Workers:
    """Calls `function(data, *arguments)` for each task. The data reaches a Dask worker once."""

    def __init__(self, data: Data, n_jobs: int | None, **options: Any) -> None:
        self.data, self._travelling = data, data
        self._n_jobs, self._options = n_jobs, options
        self._backend, configured = get_active_backend()
        wanted = n_jobs or configured or self._backend.default_n_jobs
        self.count = max(1, self._backend.effective_n_jobs(wanted))
        self.are_remote = _dask_client() is not None
        self.share_memory = not self.are_remote and (
            self.count == 1 or getattr(self._backend, "supports_sharedmem", False)
        )

    @contextmanager
    def ready(self) -> Iterator["Workers"]:
        send: Any = sent_once if self.are_remote else nullcontext
        with send(self.data.X) as X, send(self.data.y) as y:
            self._travelling = replace(self.data, X=X, y=y)
            yield self

    def given(self, fit_params: dict[str, Any], watch: Watch) -> "Workers":
        """The same workers and rows, with other fit parameters and no tokens yet."""
        other = copy(self)
        changes: dict[str, Any] = {"fit_params": fit_params, "corpora": {}, "watch": watch}
        other.data, other._travelling = replace(self.data, **changes), replace(self._travelling, **changes)
        return other

    def run(
        self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]
    ) -> Generator[Any, None, None]:
        """Results as they finish. Closing the iterator drops the tasks that have not started."""
        if self.count == 1 and self.share_memory and not self._options.get("verbose"):
            yield from (function(self.data, *arguments) for arguments in tasks)
            return
        tasks = iter(tasks)
        if (first := next(tasks, None)) is None:  # No process need start.
            return
        tasks = chain([first], tasks)
        # scikit-learn's wrapper also carries the warning filters, but resetting those in threads is unsafe.
        library = joblib if self.share_memory else parallel
        streams = self._backend.supports_return_generator
        context = (get_config(), LEVEL.get(), self.are_remote)
        results = library.Parallel(
            self._n_jobs, return_as="generator_unordered" if streams else "list", **self._options
        )(library.delayed(_call)(function, context, self._travelling, *arguments) for arguments in tasks)
        try:
            for result in results:  # noqa: UP028 (`yield from` would close it with a warning)
                yield result
        finally:
            if streams:
                with suppress(_Stopped):
                    results.throw(_Stopped())


def _call(function: Callable[..., Any], context: tuple[Any, str, bool], data: Data, *arguments: Any) -> Any:
    config, level, is_remote = context
    if is_remote:
        data = replace(data, X=data.X.fetch(), y=data.y.fetch())
    with config_context(**config), use_shortcuts(level):
        return function(data, *arguments)
