"""Files that come from a browser: look at them, try them and load them. They are on disk only while they are read."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from careflow.errors import InputError, StudyError
from careflow.loader import draft as drafting
from careflow.loader.cells import Table
from careflow.loader.layout import Layout, lay_out
from careflow.loader.read import is_omop, is_xes
from careflow.loader.shape import constant_in_case
from careflow.loader.summary import Load
from careflow.loader.tables import open_tables
from careflow.study.source import Source
from careflow.workspace import Workspace, files
from careflow.workspace.editing import Draft

Uploads = Mapping[str, bytes]
_PREFIX, _ROWS = ".upload-", 6


@dataclass(frozen=True)
class Preview:
    """The first file as a study reads it. All is empty for an XES log or OMOP tables, which name their own columns."""

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    total: int = 0
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the columns of each role, such as "case"
    constant: tuple[str, ...] = ()  # columns with no role that never vary within a case
    problem: str = ""  # why the study does not fit the columns


@contextmanager
def staged(folder: Path, uploads: Uploads) -> Iterator[list[Path]]:
    """Inside the workspace, so that the data stays on the disk that was chosen for it."""
    for left in folder.glob(f"{_PREFIX}*"):  # by an app that was killed
        with suppress(OSError):
            if left.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(left)
    names = [files.tamed(name) for name in uploads]
    if len({name.lower() for name in names}) < len(names):
        raise InputError("Two of the files have the same name. Rename one.")
    with TemporaryDirectory(prefix=_PREFIX, dir=folder) as temporary:
        stage = Path(temporary) / "upload"
        for name, data in zip(names, uploads.values(), strict=True):
            files.write(stage / name, data)
        yield [stage] if len(names) > 1 and is_omop(stage) else [stage / name for name in names]


def drafted(workspace: Workspace, uploads: Uploads) -> Draft:
    """A new study for these files, with a dataset of its own."""
    with staged(workspace.folder, uploads) as paths:
        draft = Draft(workspace.folder / "study.toml", None, drafting.draft(paths[0]))
    taken, wanted = workspace.datasets(), draft.study.dataset
    free = next(name for name in (wanted, *(f"{wanted}_{n}" for n in range(2, len(taken) + 2))) if name not in taken)
    draft = draft.set(("dataset",), free)
    if draft.study.source.rows == "events" and (constant := preview(draft, uploads).constant):
        draft = draft.set(("source", "case_attributes"), list(constant))
    return draft


def without_ignored(draft: Draft) -> Draft:
    """A column that is left out must not come in as an attribute of the case."""
    try:
        source = draft.study.source
    except StudyError:
        return draft
    kept = [name for name in source.case_attributes if name not in source.ignore]
    return draft if len(kept) == len(source.case_attributes) else draft.set(("source", "case_attributes"), kept or None)


def preview(draft: Draft, uploads: Uploads) -> Preview:
    source = draft.study.source
    with staged(draft.file.parent, uploads) as (path, *_):
        if path.is_dir() or is_xes(path):
            return Preview()
        table = open_tables(path, source.sheet, source.header_line)[0]
    cells = {name: column.take(slice(_ROWS)).arrow().to_pylist() for name, column in table.columns.items()}
    found = Preview(pd.DataFrame(cells, dtype=object), len(table.lines))
    return found if draft.study.sources else _with_roles(found, table, source)


def _with_roles(found: Preview, table: Table, source: Source) -> Preview:
    try:
        layout = lay_out(table, source)
    except InputError as error:
        return replace(found, problem=str(error))
    constant = [name for name in layout.event_attributes if constant_in_case(table, layout.case[0], name)]
    return replace(found, roles=_roles(layout), constant=tuple(constant))


def _roles(layout: Layout) -> dict[str, tuple[str, ...]]:
    of_events = {
        role: tuple(dict.fromkeys(name for event in layout.events for name in getattr(event, role)))
        for role in ("activity", "time", "end")
    }
    values = tuple(event.value for event in layout.events if event.value)
    return {"case": layout.case, **of_events, "patient": layout.patient, "value": values}


def check(workspace: Workspace, draft: Draft, uploads: Uploads, **options: Any) -> Load:
    """What a load would change, and the rows that it would reject. Nothing is written."""
    with staged(workspace.folder, uploads) as paths, _through(workspace, draft) as trying:
        rejects = workspace.folder / f"{paths[0].name}.rejects.csv"
        earlier = rejects.exists()
        summary = trying.load(*paths, dry_run=True, skip_bad_rows=True, **options)
        if not earlier:
            rejects.unlink(missing_ok=True)
    return replace(summary, notes=())


def load(workspace: Workspace, draft: Draft, uploads: Uploads, **options: Any) -> Load:
    """Save the study, and load through it."""
    if draft.text != (draft.saved or ""):
        draft.save()
    with staged(workspace.folder, uploads) as paths, _through(workspace, draft) as loading:
        summary = loading.load(*paths, **options)
        loading.cohort()
    return summary


def _through(workspace: Workspace, draft: Draft) -> Workspace:
    made = Workspace(workspace.folder, draft.settings, progress=workspace.progress)
    made.file = draft.file
    made.name = workspace.name if draft.file == workspace.file else draft.file.stem
    return made
