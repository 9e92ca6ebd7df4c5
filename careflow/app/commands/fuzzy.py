"""`careflow fuzzy`."""

from pathlib import Path
from typing import Annotated

import typer

from careflow.app.terminal import AsJson, StudyFile, opened, printable, show, show_json, show_notes, show_table


def fuzzy(
    similarity: Annotated[float | None, typer.Option(help="Lambda: how alike days must be to share a window.")] = None,
    cut: Annotated[float | None, typer.Option(help="t: where every category's tree of windows is cut.")] = None,
    min_occurrences: Annotated[int | None, typer.Option(help="Rarer aggregates are noise.")] = None,
    max_days: Annotated[int | None, typer.Option(help="The longest observation period.")] = None,
    noise: Annotated[float | None, typer.Option(help="The miner's filter, from 0 (none) to 1.")] = None,
    by: Annotated[str | None, typer.Option(help="Set these subgroups side by side.", metavar="GROUPING")] = None,
    sensitivity: Annotated[bool, typer.Option("--sensitivity", help="Add the tables over t and lambda.")] = False,
    export: Annotated[
        Path | None, typer.Option(help="Write the nets as PNML and the logs as XES.", metavar="FOLDER")
    ] = None,
    draft: Annotated[
        Path | None, typer.Option(help="Only write a classification to edit: a new .xlsx or .csv.", metavar="FILE")
    ] = None,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Find the bundles of daily care, mine their Petri nets, and follow long-term care by day."""
    from careflow.workspace import fuzzy_files

    if draft:
        return _draft(draft, study, as_json)
    with opened(study) as workspace:
        result = workspace.fuzzy(
            similarity=similarity,
            cut=cut,
            min_occurrences=min_occurrences,
            max_days=max_days,
            noise=noise,
            by=by,
            over_similarities=sensitivity,
        )
    written = fuzzy_files.export(result, export) if export else []
    show(result, as_json)
    if sensitivity and not as_json:
        for title, table in result.sensitivity().items():
            show_table(title, table)
    return show_notes([f"Wrote {len(written)} files to {export}. The XES logs hold case ids."] if export else [])


def _draft(file: Path, study: Path | None, as_json: bool) -> None:
    with opened(study) as workspace:
        rows = len(workspace.draft_classification(file))
    if as_json:
        show_json({"file": str(file), "rows": rows})
    else:
        print(printable(f"Wrote {rows:,} rows to {file}. Edit them, and name the file under [pathway] in the study:"))
        print(printable(f'  classification = "{file.as_posix()}"'))
