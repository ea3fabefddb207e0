"""A document as Markdown: the page's findings, without its charts."""

import re
from collections.abc import Iterable

from foldwise.messages import say
from foldwise.messages.text import printable
from foldwise.report import document as doc
from foldwise.report.render.wording import word_table, words

# An underscore inside a word is not markup, and names such as `unit_price` stay readable as plain text.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|\{(?=[{%])")
# Not every Markdown reader honours a backslash before these.
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_LIST_OR_RULE = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+](?: |$)|-+$))")


def to_markdown(document: doc.Document, lang: str) -> str:
    parts = [f"# {_text(document.title, lang)}", _text(document.subtitle, lang)]
    parts += _blocks(document.answer, lang)
    for section in document.sections:
        if body := _blocks(section.blocks, lang):
            parts += [f"## {_text(section.title, lang)}", *body]
    return "\n\n".join(filter(None, parts)) + "\n"


def _escape(text: str) -> str:
    return _MARKUP.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text.strip())


def _text(value: doc.Cell, lang: str) -> str:
    return _LIST_OR_RULE.sub(r"\1\\", _escape(words(value, lang)), count=1)


def _blocks(blocks: Iterable[doc.Block], lang: str) -> list[str]:
    return [_block(block, lang) for block in doc.without_charts(blocks)]


def _block(block: doc.Block, lang: str) -> str:
    match block:
        case doc.Headline(text):
            return f"**{_text(text, lang)}**"
        case doc.Heading(text):
            return f"### {_text(text, lang)}"
        case doc.Paragraph(text):
            return _text(text, lang)
        case doc.Bullets(items):
            return "\n".join(f"- {_text(item, lang)}" for item in items)
        case doc.Callout(text, tone):
            return f"> {_text(say('report.warning', text=text) if tone == 'warn' else text, lang)}"
        case doc.Tiles(tiles):
            return "\n".join(f"- {_text(_tile(tile), lang)}" for tile in tiles)
        case doc.Tabular():
            return _table(block, lang)
        case doc.Code(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return "\n".join([fence + language, *map(printable, text.rstrip().split("\n")), fence])
    raise TypeError(block)


def _tile(tile: doc.Tile) -> doc.Text:
    if tile.detail:
        return say("report.fact-detail", label=tile.label, value=tile.value, detail=tile.detail)
    return say("report.fact", label=tile.label, value=tile.value)


def _table(table: doc.Tabular, lang: str) -> str:
    worded = word_table(table, lang)
    lines = [
        [_escape(name) for name in worded.header or [""] * len(worded.numeric)],
        ["---:" if numeric else "---" for numeric in worded.numeric],
    ]
    for number, row in enumerate(worded.rows):
        cells = [_escape(cell) for cell in row]
        lines.append([f"**{cell}**" if cell and number in table.marked else cell for cell in cells])
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", worded.left_out]).rstrip()
