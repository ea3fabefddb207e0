"""What every public result can do: become JSON, save itself with its report, and show itself."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from foldwise.messages import resolve_language
from foldwise.report.document import Document, Figure
from foldwise.report.markdown import to_markdown
from foldwise.report.theme import plotly_figure
from foldwise.store.folder import replace_files


class Shown(ABC):
    """A subclass gives `_to_dict`, `_describe` and perhaps `_files`, and keeps the `lang=` it was made with."""

    _lang: str | None = None

    @abstractmethod
    def _to_dict(self, lang: str) -> dict[str, Any]: ...

    @abstractmethod
    def _describe(self) -> Document: ...

    def _files(self, lang: str) -> dict[str, Any]:
        """What `save` writes beside the reports, in the form that `replace_files` takes."""
        return {}

    @cached_property
    def _document(self) -> Document:
        return self._describe()

    def _language(self, lang: str | None = None) -> str:
        return resolve_language(lang or self._lang)

    def to_dict(self, lang: str | None = None) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return self._to_dict(self._language(lang))

    def save(self, folder: str | os.PathLike[str], lang: str | None = None) -> Path:
        """Writes `result.json`, `report.html`, `report.md` and the result's own files. Returns the folder."""
        from foldwise.report.html import to_html

        lang = self._language(lang)
        texts = {
            "result.json": json.dumps(self._to_dict(lang), ensure_ascii=False, allow_nan=False, indent=2),
            "report.html": to_html(self._document, lang),
            "report.md": to_markdown(self._document, lang),
        }
        # A file's name may hold bytes that are not text, and the title repeats it.
        files = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
        path = Path(folder).expanduser()
        replace_files(path, {**files, **self._files(lang)})
        return path

    @property
    def figures(self) -> Mapping[str, Any]:
        """The report's charts by name, each a `plotly.graph_objects.Figure`."""
        return _Figures(self._document, self._language())

    def __repr__(self) -> str:
        from foldwise.report.terminal import to_text

        return to_text(self._document, self._language())

    def _repr_html_(self) -> str:
        from foldwise.report.html import to_fragment

        return to_fragment(self._document, self._language())


def document_of(result: Shown) -> Document:
    return result._document


class _Figures(Mapping[str, Any]):
    """Builds a figure only when it is asked for: Plotly's classes are slow to load."""

    def __init__(self, document: Document, lang: str) -> None:
        self._by_name = {block.name: block for block in document.page_blocks() if isinstance(block, Figure)}
        self._lang = lang

    def __getitem__(self, name: str) -> Any:
        figure = self._by_name[name]
        return plotly_figure(figure.chart, figure.title, self._lang)

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return f"Figures({list(self)})"
