"""Finds the class that a user names."""

from typing import Any

Label = str | int | float | bool

WORDS_FOR_NO = (0, -1, "no", "n", "none", "negative", "neg", "否", "无", "阴性")


def find_class(wanted: Any, classes: tuple[Label, ...]) -> int | None:
    """The code of the one class that `wanted` spells: a command line has only text, and `1.0` is `1`."""
    for spelling in (str, _loosely):
        codes = [code for code, label in enumerate(classes) if spelling(label) == spelling(wanted)]
        if len(codes) == 1:
            return codes[0]
    return None


def means_no(label: Label) -> bool:
    return _loosely(label) in WORDS_FOR_NO


def _loosely(label: Any) -> str | float:
    text = str(label).strip().strip("'\"").casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text.strip("%$€£¥")))
    except ValueError:
        return text
