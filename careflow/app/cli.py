"""The `careflow` command."""

import io
import sys

import typer

from careflow import CareflowError
from careflow.app.commands import (
    app,
    careflows,
    clusters,
    cohort,
    db,
    demo,
    export,
    fuzzy,
    load,
    outcomes,
    query,
    run,
    watch,
)

cli = typer.Typer(
    help="Clinical pathways in Neo4j. Commands work in the current folder, and read study.toml if there is one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    load.init,
    load.load,
    load.loads,
    cohort.cohort,
    careflows.careflows,
    careflows.grid,
    careflows.lines,
    clusters.clusters,
    fuzzy.fuzzy,
    outcomes.outcomes,
    watch.watch,
    run.run,
    query.query,
    app.app,
    load.forget,
):
    cli.command()(command)
cli.add_typer(export.export, name="export")
cli.add_typer(db.db, name="db")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        cli(prog_name="careflow")
    except CareflowError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:  # a full disk, or a folder that cannot be written
        sys.exit(f"Error: {error.strerror or error}" + f": {error.filename}" * bool(error.filename))
