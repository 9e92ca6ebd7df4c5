"""`careflow demo`."""

from pathlib import Path
from typing import Annotated

import typer

from careflow.app.commands.app import app
from careflow.app.commands.run import run_and_report
from careflow.app.terminal import AsJson, opened, show_json


def demo(
    open_app: Annotated[bool, typer.Option("--app/--no-app", help="Open the app at the end.")] = True,
    as_json: AsJson = False,
) -> None:
    """Make this folder a workspace of synthetic cohorts, run each study and open the app."""
    from careflow.demo import write

    done = []
    for study, data in write(Path()).items():
        with opened(study) as workspace:
            if workspace.study.dataset not in workspace.datasets() or workspace.loads()[-1]["state"] != "finished":
                workspace.load(data)
            ran, written = run_and_report(workspace)
        done.append({"study": study.name, "cases": ran.overview.cases, "methods": list(ran.methods)} | written)
        if not as_json:
            print("{study}: {cases:,} synthetic cases. Report: {report}".format(**done[-1]))
    if as_json:
        show_json({"studies": done})
    if open_app:
        app()
