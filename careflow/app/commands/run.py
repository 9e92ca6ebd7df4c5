"""`careflow run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from careflow import Workspace
from careflow.app.terminal import AsJson, StudyFile, opened, printable, show_json, show_notes

if TYPE_CHECKING:
    from careflow.workspace.run import Run

Exact = Annotated[
    bool | None,
    typer.Option("--exact-counts/--protect", help="Hide and round nothing. Such a report is not fit to pass on."),
]


def run(exact_counts: Exact = None, study: StudyFile = None, as_json: AsJson = False) -> None:
    """Run all that the study names, then write the report, with small counts protected."""
    with opened(study) as workspace:
        done, written = run_and_report(workspace, exact_counts)
    if as_json:
        show_json(written | done.to_json())
    else:
        counts = "EXACT COUNTS: do not pass it on" if written["exact_counts"] else "small counts are protected"
        print(f"Ran {', '.join([*done.methods, *['outcomes'] * bool(done.outcomes)]) or 'no method'}", end=" ")
        print(f"on {done.overview.cases:,} cases.")
        print(printable(f"Report:  {written['report']} ({counts})"))
        print(printable(f"Tables:  {written['tables']}"))
        print(printable(f"Figures: {written['figures']}"))
    show_notes(done.notes)


def run_and_report(workspace: Workspace, exact_counts: bool | None = None) -> tuple[Run, dict[str, Any]]:
    """The results, and where their report is."""
    from careflow.app.report import HTML, WORKBOOK, report

    done = workspace.run()
    made = report(done, exact_counts=exact_counts, progress=workspace.progress)
    folder = made.write(Path())
    paths = {"report": HTML, "tables": WORKBOOK, "figures": "figures"}
    return done, {key: str(folder / name) for key, name in paths.items()} | {"exact_counts": made.exact}
