"""LightGBM, imported on first use: it needs an OpenMP runtime that some machines lack."""

from importlib import import_module
from types import ModuleType

from foldwise.messages import InputError, say


def find_lightgbm() -> ModuleType | None:
    try:
        return import_module("lightgbm")
    except (ImportError, OSError):
        return None


def require_lightgbm() -> ModuleType:
    lightgbm = find_lightgbm()
    if lightgbm is None:
        raise InputError("select.needs-lightgbm", fix=say("select.install-openmp"))
    return lightgbm
