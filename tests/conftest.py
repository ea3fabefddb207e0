import json
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from numpy.exceptions import VisibleDeprecationWarning

from foldwise.cli.main import run

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DEPRECATIONS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, VisibleDeprecationWarning)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Turns the errors that pyproject.toml asks for into failures, which `except Exception` lets through.

    A search would take an error for a failed candidate, and go on. pytest undoes all this after each test.
    """
    show = warnings.showwarning

    def fail_if_deprecated(message, category, filename, lineno, *more):
        if issubclass(category, DEPRECATIONS):
            pytest.fail(f"{filename}:{lineno}: {category.__name__}: {message}")
        show(message, category, filename, lineno, *more)

    warnings.showwarning = fail_if_deprecated
    warnings.filters[:] = [
        ("always" if action == "error" and category in DEPRECATIONS else action, text, category, *where)
        for action, text, category, *where in warnings.filters
    ]
    for category in DEPRECATIONS:  # Also in a test that ignores all warnings.
        warnings.filterwarnings("always", category=category, module=r"foldwise\b")


@pytest.fixture(autouse=True, scope="session")
def _own_home_and_locale(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOLDWISE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("LC_ALL", "C.UTF-8")
        yield


@pytest.fixture(autouse=True)
def _unseeded_global_generator():
    """Searches share less after `np.random.seed`, which an earlier test or hypothesis may have called."""
    np.random.set_bit_generator(np.random.MT19937())


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call
