"""`careflow init`, `load`, `loads` and `forget`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from careflow.app.terminal import AsJson, StudyFile, opened, printable, show, show_json, show_notes, show_table

Column = Annotated[str | None, typer.Option(help="This column, if its name is not a usual one.", metavar="COLUMN")]


def init(
    file: Annotated[Path, typer.Argument(help="A table, an XES log or an OMOP folder.")],
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Look at a file and write a commented study for it."""
    with opened(study) as workspace:
        written = workspace.init(file)
    if as_json:
        show_json({"study": str(written)})
    else:
        print(
            f"Wrote {written.name}. Read it through, then run: careflow load {file}" + f" --study {study}" * bool(study)
        )


def load(
    files: Annotated[list[Path], typer.Argument(help="Tables, XES logs, or a folder.")],
    case: Column = None,
    activity: Column = None,
    time: Column = None,
    end: Column = None,
    patient: Column = None,
    date_order: Annotated[
        str | None, typer.Option(help="day-first or month-first, where the file leaves it open.")
    ] = None,
    extract_date: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="The last day the data speaks for. By default, that of its latest event."
        ),
    ] = None,
    replace_cases: Annotated[
        bool, typer.Option("--replace-cases", help="The files' events replace those stored for the cases they name.")
    ] = False,
    add: Annotated[
        bool, typer.Option("--add", help="Add rows even if they look like corrections of stored events.")
    ] = False,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Load the good rows, and list the bad ones.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")] = False,
    abandon_unfinished: Annotated[
        bool, typer.Option("--abandon-unfinished", help="Go on from a load that was cut short and cannot be repeated.")
    ] = False,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Load files, or update the dataset from a later extract."""
    with opened(study) as workspace:
        summary = workspace.load(
            *files,
            extract_date=extract_date.date() if extract_date else None,
            replace_cases=replace_cases,
            add=add,
            skip_bad_rows=skip_bad_rows,
            dry_run=dry_run,
            abandon_unfinished=abandon_unfinished,
            case=case,
            activity=activity,
            time=time,
            end=end,
            patient=patient,
            date_order=date_order,
        )
    show(summary, as_json)


def loads(study: StudyFile = None, as_json: AsJson = False) -> None:
    """List the dataset's past loads."""
    import pandas as pd

    with opened(study) as workspace:
        records = workspace.loads()
    if as_json:
        show_json(records)
    else:
        columns = ["number", "state", "loaded_at", "extract_date", "new_cases", "changed_cases", "new_events", "files"]
        show_table("", pd.DataFrame(records, columns=columns))


def forget(
    patient: Annotated[list[str] | None, typer.Option(help="A patient's id. It can be repeated.", metavar="ID")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="Without --patient, this whole dataset goes.", metavar="NAME")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Remove patients or a dataset, with all that was derived from them."""
    if (patient or dataset) and not yes and sys.stdin.isatty():
        what = f"patient {', '.join(patient)}" if patient else f'all of dataset "{dataset}"'
        typer.confirm(f"Remove {printable(what)} for good?", abort=True, err=True)
    with opened(study) as workspace:
        gone = workspace.forget(patients=patient or (), dataset=dataset)
    if as_json:
        show_json(gone)
    else:
        print(f"Cases removed: {gone['cases']:,}. Source files, rejects files, exports and backups still hold them.")
    show_notes(gone["notes"])
