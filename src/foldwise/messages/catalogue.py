"""Finds a message's template. The code `table.no-file` is the key `no-file` in `<language>/table.toml`."""

import locale
import os
import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh")


def resolve_language(lang: str | None = None) -> str:
    """The language asked for, or else the locale's; English where foldwise does not speak it."""
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = (lang or next(filter(None, names), None) or locale.getlocale()[0] or "").lower()
    if name.startswith("chinese"):  # Windows spells its locales out.
        return "zh"
    return name[:2] if name[:2] in LANGUAGES else "en"


@cache
def templates(area: str, lang: str) -> dict[str, str]:
    return tomllib.loads((Path(__file__).parent / lang / f"{area}.toml").read_text(encoding="utf-8"))


def template(code: str, lang: str) -> str:
    area, _, key = code.partition(".")
    return templates(area, lang)[key]
