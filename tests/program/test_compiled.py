import sys
from importlib import import_module

import numba
import pytest

from foldwise.program.compiled import COMPILING, LOADING, Kernel


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Makes the same kernel afresh, as each new process does. The user's cache folder is `cache`."""
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path / "package")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield lambda: Kernel(import_module("doubling").double)
    del sys.modules["doubling"]


def test_small_jobs_add_up_until_they_repay_compiling(new_kernel):
    kernel = new_kernel()
    assert [kernel.repays(0.3 * (LOADING + COMPILING)) for _ in range(5)] == [False] * 3 + [True] * 2


def test_what_is_cached_need_only_repay_loading(new_kernel):
    assert not new_kernel().repays(LOADING)
    assert new_kernel()(4) == 8
    assert new_kernel().repays(LOADING)
    assert not new_kernel().repays(LOADING / 2)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the user's cache folder cannot be moved")
@pytest.mark.parametrize("has_own_folder", [True, False])
def test_a_package_folder_that_cannot_be_written(new_kernel, tmp_path, has_own_folder):
    (tmp_path / "package" / "__pycache__").touch()  # A file in the folder's place stops even root.
    if not has_own_folder:
        (tmp_path / "cache").touch()
    assert new_kernel()(4) == 8
    assert new_kernel().repays(LOADING) == has_own_folder


def test_a_cache_that_fails_later_is_done_without(new_kernel, tmp_path):
    kernel = new_kernel()
    kernel.repays(LOADING)
    folder = tmp_path / "package" / "__pycache__"
    folder.rename(tmp_path / "elsewhere")
    folder.touch()
    assert kernel(4) == 8


def test_nothing_repays_where_numba_is_switched_off(new_kernel, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    assert not new_kernel().repays(1e6)
