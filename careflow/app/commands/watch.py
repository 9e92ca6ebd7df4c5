"""`careflow watch`."""

from pathlib import Path
from typing import Annotated

import typer

from careflow.app.terminal import AsJson, StudyFile, opened, show, show_table

SHOWN = 10  # cases of the worklist


def watch(
    grouping: Annotated[
        str | None, typer.Option(help="The groups: careflows, clusters, an attribute or a query.", metavar="NAME")
    ] = None,
    site: Annotated[str | None, typer.Option(help="The attribute that holds a case's site.", metavar="NAME")] = None,
    period: Annotated[str | None, typer.Option(help="week, month, quarter or year.", metavar="NAME")] = None,
    worklist: Annotated[
        Path | None, typer.Option(help="Write the worklist to .csv or .parquet.", metavar="FILE")
    ] = None,
    open_cases: Annotated[
        Path | None, typer.Option(help="Write all open cases with their risks.", metavar="FILE")
    ] = None,
    verdicts: Annotated[
        Path | None, typer.Option(help="Write each case's status by each rule.", metavar="FILE")
    ] = None,
    moved: Annotated[Path | None, typer.Option(help="Write the cases that changed group.", metavar="FILE")] = None,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Check the guideline rules, list the open cases at risk, and show trends and what the last load changed."""
    with opened(study) as workspace:
        result = workspace.watch(grouping=grouping, site=site, period=period)
        for file, cases in ((worklist, result.worklist), (open_cases, result.open_cases), (moved, result.moved)):
            if file:
                workspace.export_cases(cases, file)
        if verdicts:
            workspace.export_cases(result.verdicts(), verdicts)
    show(result, as_json)
    if len(result.worklist) and not as_json:
        top = result.worklist.head(SHOWN)
        top = top.assign(risk=top["risk"].map("{:.0%}".format), new=top["new"].map({True: "new", False: ""}))
        title = f"Worklist: the first {len(top)} of {len(result.worklist):,} (--worklist FILE writes all)"
        show_table(title, top[["rank", "case", "new", "risk", "reasons"]].rename(columns=str.capitalize))
