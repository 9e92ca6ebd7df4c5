"""Write a dataset's events, or a cohort's groups, to a file."""

from pathlib import Path
from typing import Any

import pandas as pd

from careflow.analytics.timelines import Timelines
from careflow.cypher import chains, store
from careflow.errors import CareflowError
from careflow.loader.export import EVENT_FORMATS, TABLE_FORMATS, format_of, write_events, write_table
from careflow.workspace import Workspace


def events(workspace: Workspace, path: Path) -> dict[str, Any]:
    kind = format_of(path, EVENT_FORMATS)
    spare_inputs(workspace, path)
    with workspace.locked():
        timelines = workspace.timelines()
        rows = _with_ids(workspace, timelines)
    write_events(timelines.cases, rows, path, workspace.progress)
    absent = 0 if kind == "xes" else len(timelines.cases) - timelines.events["_case"].nunique()
    notes = [f"Cases with no events have no row ({absent:,}). An XES export keeps them."] if absent else []
    if timelines.relative:
        notes.append("The dataset's times are relative, and are written as counted from 1970-01-01.")
    return {"file": str(path), "cases": len(timelines.cases) - absent, "events": len(timelines.events), "notes": notes}


def groups(workspace: Workspace, path: Path, grouping: str) -> dict[str, Any]:
    format_of(path, TABLE_FORMATS)
    spare_inputs(workspace, path)
    with workspace.locked():
        table = workspace.cohort().cases[["case", "patient"]].assign(group=workspace.grouping(grouping))
    write_table(table, path)
    return {"file": str(path), "grouping": grouping, "cases": len(table), "groups": table["group"].nunique()}


def _with_ids(workspace: Workspace, timelines: Timelines) -> pd.DataFrame:
    """The packed copy leaves out events' own ids, so a dataset that has some is read from its chains."""
    database = workspace.database
    dataset = store.datasets(database)[workspace.study.dataset]
    if not any("_id" in names for names in dataset.columns.values()):
        return timelines.events
    ids = timelines.cases["case"].tolist()
    cases = chains.read_cases(database, dataset, ids).set_index("case").loc[ids].reset_index()
    return chains.read_events(database, dataset, cases)


def spare_inputs(workspace: Workspace, path: Path) -> None:
    """An export replaces an earlier one, but never a file that the workspace has read."""
    if not path.exists():
        return
    study = workspace.study
    loads = (load for dataset in workspace.datasets() for load in store.loads(workspace.database, dataset))
    names = [name for load in loads for name in load["files"]]
    names += [lookup.file for source in (study.source, *study.sources.values()) for lookup in source.lookups.values()]
    if path.name.lower() in {Path(name).name.lower() for name in (*names, study.pathway.classification or "")}:
        raise CareflowError(f'"{path.name}" is one of the workspace\'s input files. Export under another name.')
