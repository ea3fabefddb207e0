"""`foldwise predict`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from foldwise.cli.command import command, table_options
from foldwise.cli.output import print_json, tell
from foldwise.messages import InputError, Message, say


@command("predict")
@click.argument("folder", metavar="DIR")
@click.argument("file")
@click.option("--out", metavar="FILE", help="predict.flag-out")
@click.option("--trust", is_flag=True, help="predict.flag-trust")
@table_options
def run(
    folder: str, file: str, out: str | None, trust: bool, as_json: bool, lang: str, **reading: Any
) -> None:
    from foldwise.api.load import load
    from foldwise.table import conform_chunks, write_csv

    if out is not None and out.lower().endswith((".xlsx", ".xls", ".parquet", ".json")):
        raise InputError("predict.csv-only", path=out)
    result = load(folder, trust=trust)
    listed: list[dict[str, Any]] | None = [] if as_json and out is None else None
    rows, notes = 0, tuple[Message, ...]()
    with _destination(out, is_shown=not as_json) as destination:
        for index, chunk in enumerate(conform_chunks(file, result.schema, **reading)):
            predictions = result.prediction_frame(chunk.frame)
            write_csv(predictions, destination, header=index == 0)
            rows, notes = rows + len(predictions), chunk.notes
            if listed is not None:
                listed += predictions.to_dict("records")
    for note in notes:
        tell(note, lang)
    if as_json:
        print_json(
            {"rows": rows, "out": out, "predictions": listed, "notes": [n.to_dict(lang) for n in notes]}
        )
    elif out is not None:
        tell(say("predict.written", rows=rows, path=out), lang)


@contextmanager
def _destination(out: str | None, is_shown: bool) -> Iterator[IO[bytes]]:
    """Gets all the predictions or none: a fault in the last row leaves no half file behind."""
    from foldwise.store.folder import replace_file

    if out is not None:
        with replace_file(out, starts=("prediction", "cluster")) as file:
            yield file
        return
    with tempfile.TemporaryFile() as held:
        yield held
        if is_shown:
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
            sys.stdout.buffer.flush()
