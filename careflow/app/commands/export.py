"""`careflow export events` and `careflow export groups`."""

from pathlib import Path
from typing import Annotated

import typer

from careflow.app.terminal import AsJson, StudyFile, opened, printable, show_json, show_notes

export = typer.Typer(help="Write case-level tables. They hold ids, and hide no small counts.", no_args_is_help=True)


@export.command()
def events(
    file: Annotated[Path, typer.Argument(help="Its name ends in .csv, .csv.gz, .parquet, .xes or .xes.gz.")],
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Write all the dataset's events, as they were loaded."""
    with opened(study) as workspace:
        written = workspace.export_events(file)
    if as_json:
        show_json(written)
    else:
        print(printable(f"Wrote {file}. Events: {written['events']:,}. Cases: {written['cases']:,}."))
    show_notes(written["notes"])


@export.command()
def groups(
    file: Annotated[Path, typer.Argument(help="Its name ends in .csv, .csv.gz or .parquet.")],
    grouping: Annotated[
        str, typer.Option(help="careflows, families, clusters, an attribute or a saved query.", metavar="NAME")
    ] = "careflows",
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Write each cohort case with its patient and its group."""
    with opened(study) as workspace:
        written = workspace.export_groups(file, grouping)
    if as_json:
        show_json(written)
    else:
        print(printable(f"Wrote {file}. Cases: {written['cases']:,}. Groups by {grouping}: {written['groups']:,}."))
