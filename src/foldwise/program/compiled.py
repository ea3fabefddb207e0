"""Compiles a function with Numba, once the work that it would have saved repays the wait."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

# CPU seconds, as benchmarks/tree_step.py prints them: to import Numba and load a kernel, and to compile one.
LOADING, COMPILING = 0.4, 1.2


class Kernel:
    """Decorates a function that Numba can compile and that calls no other kernel.

    Its caller has a twin in NumPy with the same digits, and asks `repays` which of the two to run. Waiting
    until the twin has cost what starting costs is never more than twice as slow as knowing the future.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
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
        return self._compiled(*arguments)

    def _import(self) -> None:
        if self._compiled is not None:
            return
        import numba

        try:  # The cache is beside the source or, where that is read-only, in the user's cache folder.
            self._compiled = numba.njit(self._function, nogil=True, cache=True)
            is_cached = any(Path(self._compiled.stats.cache_path).glob(f"*.{self._function.__name__}-*.nbc"))
        except RuntimeError:  # Neither can be written.
            self._compiled, is_cached = numba.njit(self._function, nogil=True), False
        self._price = LOADING if is_cached else LOADING + COMPILING
