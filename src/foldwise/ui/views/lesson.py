"""The lesson. Its experiments take a while, so they are run once for each language and the page is kept."""

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue

from foldwise.lesson.outline import lesson_html
from foldwise.messages import Message, Progress
from foldwise.store.disk import replace_file
from foldwise.ui import guards
from foldwise.version import __version__

pages = Blueprint("lesson", __name__)

_failures: dict[str, Message] = {}  # By language. Each is shown once, and the next visit tries again.


@pages.get("/lesson")
def show() -> ResponseReturnValue:
    lang = g.lang
    page = g.folder.path / "lessons" / f"{__version__}-{lang}.html"

    def write(progress: Progress) -> None:
        html = lesson_html(lang, progress)
        with replace_file(page) as file:
            file.write(html.encode())

    run = g.runs.active(page)
    if run is None and page.exists():
        return page.read_bytes(), guards.DOCUMENT_POLICY
    if lang in _failures:
        return render_template("problem.html", problem=_failures.pop(lang)), 500
    run = run or g.runs.start(page, write, lambda failure: _failures.update({lang: failure}), in_turn=False)
    return render_template("lesson.html", run=run)
