"""`foldwise.compare`."""

import os
from pathlib import Path
from typing import Any

from foldwise.api.given_study import StudyOrFolder, as_selection
from foldwise.api.results.selection import KIND, result_of
from foldwise.api.results.shown import Shown
from foldwise.in_use.comparing import Comparison, compare_studies
from foldwise.messages import InputError
from foldwise.metrics import Estimate
from foldwise.report.compare import describe_comparison
from foldwise.report.document import Document
from foldwise.store.results import check_folder_for
from foldwise.store.saved import saved_kind, saved_part
from foldwise.study.result import SelectionResult


class Compared(Shown):
    """How much better the second of two studies is."""

    def __init__(self, found: Comparison, lang: str | None) -> None:
        self._found, self._lang = found, lang

    @property
    def gain(self) -> Estimate:
        """In the studies' metric. Above 0, the second is better."""
        return self._found.gain

    @property
    def differs(self) -> bool:
        return self._found.differs

    def _to_dict(self, lang: str) -> dict[str, Any]:
        return self._found.to_dict(lang)

    def _describe(self) -> Document:
        return describe_comparison(self._found)


def compare(
    first: StudyOrFolder,
    second: StudyOrFolder,
    *,
    out: str | os.PathLike[str] | None = None,
    lang: str | None = None,
) -> Compared:
    """Compares two studies of the same rows, by their out-of-fold predictions of each row.

    Each is what `select` returned, or its folder. No model is opened or run.
    """
    check_folder_for("report", out)
    names = _name(first, "A"), _name(second, "B")
    result = Compared(compare_studies(_result(first, names[0]), _result(second, names[1]), names), lang)
    if out is not None:
        result.save(out)
    return result


def _name(study: StudyOrFolder, letter: str) -> str:
    return os.fspath(study) if isinstance(study, str | os.PathLike) else letter


def _result(study: StudyOrFolder, name: str) -> SelectionResult:
    if isinstance(study, str | os.PathLike) and saved_kind(study) == KIND:
        result = saved_part(Path(study).expanduser(), "result", SelectionResult)
    else:
        result = result_of(as_selection(study, "compare"))
    if result is None:
        raise InputError("compare.model-alone", name=name)
    return result
