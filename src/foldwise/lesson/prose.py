"""The lesson's running text: terms in bold, formulas typeset as MathML, and how each part ends."""

import html
import re

from latex2mathml.converter import convert

from foldwise.messages import Message, say
from foldwise.report.document import Block, Callout, Code, Heading, Widget

_MARKED = re.compile(r"\$(?P<tex>.+?)\$(?P<stop>[.,;:?，。、；：？]?)|\*\*(?P<term>.+?)\*\*|`(?P<code>.+?)`")


def marked_up(text: str) -> str:
    """HTML for a sentence of the catalogue, which marks `$TeX$`, `**terms**` and code in backticks."""

    def element(match: re.Match[str]) -> str:
        if match["tex"]:
            # Kept together, or the punctuation after a formula could start a line.
            return f'<span class="inline">{convert(html.unescape(match["tex"]))}{match["stop"]}</span>'
        return f"<strong>{match['term']}</strong>" if match["term"] else f"<code>{match['code']}</code>"

    return _MARKED.sub(element, html.escape(text, quote=False))


def prose(*messages: Message) -> Widget:
    """A paragraph for each line of the messages."""

    def paragraphs(lang: str) -> str:
        lines = (line for message in messages for line in message.text(lang).splitlines())
        return "".join(f'<p class="prose">{marked_up(line)}</p>' for line in lines)

    return Widget(paragraphs)


def formulas(*named: tuple[Message, str]) -> Widget:
    """Formulas in TeX, side by side, each under its name."""

    def cards(lang: str) -> str:
        shown = (
            f'<div class="formula"><span class="quiet">{html.escape(name.text(lang))}</span>'
            f"{convert(tex, display='block')}</div>"
            for name, tex in named
        )
        return f'<div class="formulas">{"".join(shown)}</div>'

    return Widget(cards)


def ending(point: Message, about: Message, code: str, language: str = "sh") -> list[Block]:
    """The part's point, and how to do the same on one's own data."""
    return [Callout(point, "good"), Heading(say("lesson.own-data")), prose(about), Code(code, language)]
