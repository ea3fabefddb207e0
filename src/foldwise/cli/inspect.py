"""`foldwise inspect`."""

from typing import Any

import click

from foldwise.cli.command import command, table_options
from foldwise.cli.output import print_json


@command("inspect")
@click.argument("file")
@table_options
def run(file: str, as_json: bool, lang: str, **flags: Any) -> None:
    from foldwise.table import read
    from foldwise.table.summary import summarise

    summary = summarise(read(file, **flags))
    if as_json:
        print_json(summary.to_dict(lang))
        return
    from foldwise.cli.show import print_document
    from foldwise.report.inspect import inspect_document

    print_document(inspect_document(summary), lang)
