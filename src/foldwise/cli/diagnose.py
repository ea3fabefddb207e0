"""`foldwise diagnose`."""

from typing import Any

import click

from foldwise.cli.command import command, table_options


@command("diagnose")
@click.argument("file")
@click.option("--train", metavar="COL", help="diagnose.train")
@click.option("--valid", metavar="COL", help="diagnose.valid")
@click.option("--out", metavar="DIR", help="diagnose.out")
@table_options
def run(file: str, as_json: bool, lang: str, **flags: Any) -> None:
    from foldwise.api.diagnose import diagnose
    from foldwise.cli.show import show

    show(diagnose(file, lang=lang, **flags), as_json, lang, flags["out"])
