"""`foldwise cluster`."""

from typing import Any

import click

from foldwise.cli.command import command, list_option, seed_option, table_options
from foldwise.cli.output import progress_bar
from foldwise.cli.places import refuse_own_input, study_folder


@command("cluster")
@click.argument("file")
@click.option("--text", metavar="COL", help="cluster.flag-text")
@click.option("--k", metavar="N|A-B", help="cluster.flag-k")
@click.option("--labels", metavar="COL", help="cluster.flag-labels")
@click.option("--labels-file", metavar="FILE", help="cluster.flag-labels-file")
@click.option("--task-target", metavar="COL", help="cluster.flag-task-target")
@list_option("--drop", "A,B", "cluster.flag-drop")
@seed_option
@click.option("--out", metavar="DIR", help="cluster.flag-out")
@table_options
def run(file: str, out: str | None, as_json: bool, lang: str, **flags: Any) -> None:
    from foldwise.api.cluster import cluster
    from foldwise.cli.show import show
    from foldwise.store.results import CLUSTERS, Source
    from foldwise.table import table_name

    source = Source.of(file, flags["sheet"])
    with study_folder(out, f"{table_name(file)}-clusters", "cluster", source, lang) as folder:
        refuse_own_input(file, folder / CLUSTERS)
        with progress_bar(lang) as progress:
            result = cluster(file, out=folder, lang=lang, progress=progress, **flags)
    show(result, as_json, lang, folder)
