"""A document's answer and brief as terminal text. Rich is given Text objects only, so it reads no markup."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from rich import box
from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderableType
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from foldwise.messages.text import printable
from foldwise.report import document as doc
from foldwise.report.render.wording import word_table, words

WIDEST_LINE = 110
# Piped text is not wrapped, so that a sentence can be searched for.
UNWRAPPED = 100_000
SHORT_CELL = 18

_TONES = {"plain": ("•", "cyan"), "good": ("✓", "green"), "warn": ("!", "yellow")}
# Chinese has no spaces: a line may end after any character, but punctuation stays with its neighbour.
_UNBREAKABLE = re.compile(
    r"[（“《]*(?:[\u3400-\u9fff]|[^\s\u3400-\u9fff（“《，。；：、！？）]+)[，。；：、！？）”》]*\s*|.", re.S
)
_RULE_UNDER_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def to_text(document: doc.Document, lang: str) -> str:
    """Plain text, as it is piped."""
    console = Console(file=io.StringIO(), width=UNWRAPPED, color_system=None, force_jupyter=False)
    return _captured(document, lang, console)


def to_terminal(document: doc.Document, lang: str) -> str:
    """Text with the colours and the width of standard output's terminal."""
    console = Console(force_jupyter=False)
    console.width = min(console.width, WIDEST_LINE)
    return _captured(document, lang, console)


def _captured(document: doc.Document, lang: str, console: Console) -> str:
    blocks = list(doc.without_charts([*document.answer, *document.brief]))
    with console.capture() as capture:
        console.print(_Prose(words(document.title, lang), "bold"))
        if document.subtitle:
            console.print(_Prose(words(document.subtitle, lang), "dim"))
        for before, block in pairwise([None, *blocks]):
            if not _belong_together(before, block):
                console.line()
            console.print(_block(block, lang))
    return "\n".join(line.rstrip() for line in capture.get().split("\n")).rstrip()


def _belong_together(before: doc.Block | None, block: doc.Block | None) -> bool:
    is_footnote = isinstance(before, doc.Tabular | doc.Tiles) and getattr(block, "quiet", False)
    both_callouts = isinstance(before, doc.Callout) and isinstance(block, doc.Callout)
    return isinstance(before, doc.Heading) or both_callouts or is_footnote


@dataclass(frozen=True)
class _Prose:
    """Text that wraps well in English and in Chinese."""

    text: str
    style: str = ""

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(min(SHORT_CELL, cell_len(self.text)), cell_len(self.text))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        lines = [""]
        for word in _UNBREAKABLE.findall(self.text):
            if cell_len(lines[-1] + word.rstrip()) <= options.max_width:
                lines[-1] += word
            else:
                lines[-1:] = [*filter(None, lines[-1:]), *chop_cells(word, max(2, options.max_width))]
        yield Text("\n".join(line.rstrip() for line in lines), self.style)


def _block(block: doc.Block | None, lang: str) -> RenderableType:
    match block:
        case doc.Headline(text) | doc.Heading(text):
            return _Prose(words(text, lang), "bold")
        case doc.Paragraph(text, quiet):
            return _Prose(words(text, lang), "dim" if quiet else "")
        case doc.Bullets(items):
            return _hanging(Text("-", "dim"), [words(item, lang) for item in items])
        case doc.Callout(text, tone):
            sign, colour = _TONES[tone]
            return _hanging(Text(sign, f"bold {colour}"), [words(text, lang)])
        case doc.Tiles():
            return _tiles(block, lang)
        case doc.Tabular():
            return _table(block, lang)
        case doc.Code(text):
            return Text("\n".join(f"  {printable(line)}" for line in text.rstrip().split("\n")), "cyan")
    raise TypeError(block)


def _hanging(sign: Text, items: list[str]) -> Table:
    grid = Table.grid(padding=(0, 1, 0, 0))
    grid.add_column(no_wrap=True)
    for item in items:
        grid.add_row(sign, _Prose(item))
    return grid


def _tiles(block: doc.Tiles, lang: str) -> Table:
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True, collapse_padding=False)
    for tile in block.tiles:
        label, value, detail = (words(part, lang) for part in (tile.label, tile.value, tile.detail))
        grid.add_row(_Prose(label), _Prose(value, "bold"), _Prose(detail, "dim"))
    return grid


def _table(block: doc.Tabular, lang: str) -> Table:
    worded = word_table(block, lang, most_rows=None)
    table = Table(box=_RULE_UNDER_HEADER, show_header=bool(block.header), show_edge=False, border_style="dim")
    table.padding, table.header_style = (0, 1, 0, 0), "dim"
    table.pad_edge = False
    for name, numeric in zip(worded.header or [""] * len(worded.numeric), worded.numeric, strict=True):
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for number, (cells, row) in enumerate(zip(block.rows, worded.rows, strict=True)):
        styles = [_TONES[cell.tone][1] if isinstance(cell, doc.Badge) else "" for cell in cells]
        table.add_row(*map(_Prose, row, styles), style="bold" if number in block.marked else "")
    return table
