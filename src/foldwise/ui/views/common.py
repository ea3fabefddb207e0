"""What several pages need: the entries that an address names, files in and out, and plain messages."""

import codecs
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from flask import abort, g, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from foldwise.messages import LANGUAGES, InputError, Message
from foldwise.ui.folder import Entry, own_path

COLUMNS_AT_EACH_END = 100


def find_table(table: str) -> Entry:
    return g.folder.tables.find(table) or abort(404)


def find_study(table: str, study: str) -> Entry:
    return find_table(table).shelf("studies").find(study) or abort(404)


def at_the_ends(names: Sequence[str]) -> list[str]:
    """Those of a table's columns that a page lists. A target or an identifier is seldom in the middle."""
    return list(dict.fromkeys([*names[:COLUMNS_AT_EACH_END], *names[-COLUMNS_AT_EACH_END:]]))


def uploaded() -> tuple[str, IO[bytes]]:
    file = request.files.get("file")
    if file is None or not file.filename:
        raise InputError("ui.no-file")
    return file.filename, file.stream


def download(file: Path, name: str) -> ResponseReturnValue:
    if not file.exists():
        abort(404)
    content = file.read_bytes()
    mark = b"" if content.isascii() else codecs.BOM_UTF8  # Without it, Excel garbles all other letters.
    return send_file(io.BytesIO(mark + content), "text/csv", as_attachment=True, download_name=name)


def go_to(endpoint: str, **keys: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **keys), 303)


def as_the_user_knows_it(message: Message) -> Message:
    """With a file's own name in place of the path of our copy, and in words that can be stored."""
    our_path = re.compile(re.escape(str(own_path())) + r"[\w/\\]+?given[/\\]")
    return Message(message.code, words={lang: our_path.sub("", message.text(lang)) for lang in LANGUAGES})
