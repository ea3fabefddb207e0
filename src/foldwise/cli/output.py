"""What commands print: results on standard output, notes and progress on standard error."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from foldwise.messages import Message, Progress, say
from foldwise.messages.text import printable


def tell(message: Message, lang: str) -> None:
    click.echo(printable(message.text(lang)), err=True)


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, ensure_ascii=False, allow_nan=False, indent=2))


@contextmanager
def progress_bar(lang: str) -> Iterator[Progress | None]:
    """A bar with the time left, where standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[left]}", markup=False),
    )
    started = time.monotonic()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1.0, left="")

        def report(doing: Message, share: float) -> None:
            left = ""
            if share >= 0.05:  # Before that, the pace is mostly start-up.
                minutes, seconds = divmod(round((time.monotonic() - started) * (1 - share) / share), 60)
                left = say("cli.time-left", time=f"{minutes}:{seconds:02}").text(lang)
            bar.update(task, description=printable(doing.text(lang)), completed=share, left=left)

        yield report
