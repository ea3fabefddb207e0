"""The command, or the Python call, that repeats a study."""

import dataclasses
import os
import shlex
from collections.abc import Mapping
from typing import Any

from foldwise.selection.options import Options
from foldwise.selection.snippet import call


class _Name(str):
    """Stands for a Python object that has no literal."""

    def __repr__(self) -> str:
        return str(self)


def given_flags(options: Options, reading: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that differ from their defaults, as JSON values."""
    flags = {}
    for field in dataclasses.fields(options):
        value = getattr(options, field.name)
        if not (type(value) is type(field.default) and value == field.default):
            flags[field.name] = _as_written(field.name, value)
    return flags | {name: value for name, value in reading.items() if value}


def command_line(source: Any, flags: Mapping[str, Any]) -> str:
    table = _as_written("frame", source)
    if any(isinstance(value, _Name) for value in (table, *flags.values())):
        return call("foldwise.select", repr(table), **flags)
    words = ["foldwise", "select", table]
    for name, value in flags.items():
        words.append(f"--{name.replace('_', '-')}")
        if not (name == "no_header" and value):
            words.append(",".join(map(str, value)) if isinstance(value, list) else str(value))
    return shlex.join(words)


def reading_call(source: Any, reading: Mapping[str, Any]) -> str:
    return call("read_table", repr(_as_written("frame", source)), **{k: v for k, v in reading.items() if v})


def _as_written(name: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple):
        return [_as_written(name, item) for item in value]
    if getattr(value, "shape", None) == ():
        return value.item()
    return value if isinstance(value, str | int | float) else _Name(getattr(value, "__name__", name))
