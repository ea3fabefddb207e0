"""Compiles a function with Numba, once the work that it would have saved repays the wait."""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

# CPU seconds, as benchmarks/tree_step.py prints them: to import Numba and load a kernel, and to compile one.
LOADING, COMPILING = 0.7, 0.9


class Kernel:
    """Decorates a function that Numba can compile and that calls no other kernel.

    Its caller has a twin in NumPy with the same digits, and asks `repays` which of the two to run. The kernel
    starts once the twin would have cost as much as starting does, so at most that much time is ever lost.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._cache_files = f"{Path(function.__code__.co_filename).stem}.{function.__name__}-*.nbc"
        self._compiled: Any = None
        self._twin_seconds = 0.0
        self._price = LOADING
        self._lock = threading.Lock()

    def repays(self, twin_seconds: float) -> bool:
        """Whether to call the kernel for a job that would take its twin about this long."""
        with self._lock:
            self._twin_seconds += twin_seconds
            if self._twin_seconds >= self._price:
                self._import()  # Only Numba knows where its cache is, and so the full price.
            return self._twin_seconds >= self._price

    def __call__(self, *arguments: Any) -> Any:
        """Other threads run meanwhile. Arguments of other types or layouts are compiled anew."""
        with self._lock:
            self._import()
        try:
            return self._compiled(*arguments)
        except OSError:  # Its cache failed, as on a full disk, and so it has not run yet.
            self._compiled = self._jitted(cache=False)
            return self._compiled(*arguments)

    def _import(self) -> None:
        if self._compiled is not None:
            return
        try:  # The cache is beside the source or, where that is read-only, in the user's cache folder.
            self._compiled = self._jitted(cache=True)
        except RuntimeError:  # Neither can be written.
            self._compiled = self._jitted(cache=False)
        if self._compiled is self._function:  # NUMBA_DISABLE_JIT is set.
            self._price = math.inf
            return
        folder = self._compiled.stats.cache_path
        if not (folder and any(Path(folder).glob(self._cache_files))):
            self._price += COMPILING

    def _jitted(self, cache: bool) -> Any:
        import numba

        return numba.njit(self._function, nogil=True, cache=cache)
