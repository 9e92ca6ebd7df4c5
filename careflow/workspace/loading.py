"""Change the facts: load and forget, and then bring every stored study up to date."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from careflow.cypher import store
from careflow.cypher.forget import forget_dataset, forget_patients
from careflow.errors import InputError, StudyError, WorkersError
from careflow.loader import writer
from careflow.loader.draft import draft
from careflow.loader.extract import Extract
from careflow.loader.read import read
from careflow.loader.rejects import describe_rejects, write_rejects
from careflow.loader.summary import Load
from careflow.workspace import Workspace
from careflow.workspace.packing import pack_first_load


def init(workspace: Workspace, file: Path) -> Path:
    if workspace.file.exists():
        raise StudyError(f"{workspace.file.name} already exists. Name another file with --study.")
    workspace.file.write_text(draft(file), encoding="utf-8")
    return workspace.file


def options(replace_cases: bool, add: bool, extract_date: date | None, dry_run: bool, abandon: bool) -> writer.Options:
    if replace_cases and add:
        raise InputError("--replace-cases and --add contradict each other: give one.")
    return writer.Options("replace" if replace_cases else "add" if add else None, extract_date, dry_run, abandon)


def load(
    workspace: Workspace,
    inputs: Sequence[str | Path | pd.DataFrame],
    overrides: dict[str, Any],
    options: writer.Options,
    skip_bad_rows: bool,
) -> Load:
    if not inputs:
        raise InputError("Name at least one file to load.")
    study = workspace.study
    source = study.source.override(**overrides)
    items = [item if isinstance(item, pd.DataFrame) else workspace.folder / item for item in inputs]
    rejects = workspace.folder / f"{'frame' if isinstance(items[0], pd.DataFrame) else items[0].name}.rejects.csv"

    def extract(settled: dict[str, Any]) -> Extract:
        found = read(items, source, study.sources, settled, workspace.file.parent, workspace.progress)
        if len(found.rejects):
            write_rejects(found.rejects, rejects)
            if not skip_bad_rows:
                raise InputError(
                    f"{describe_rejects(found.rejects)}\nNothing was written. All are listed in {rejects.name}. "
                    "Correct them, or load the other rows with --skip-bad-rows."
                )
        if not any(len(table.cases) or len(table.patients) for table in found.tables):
            raise InputError("There is no row to load.")
        return found

    summary = writer.load(workspace.database, study.dataset, extract, options, workspace.progress, pack_first_load)
    notes = [f"The rows that were left out are listed in {rejects.name}."] if len(summary.rejects) else []
    if not options.dry_run and summary.record["number"] > 1:
        notes += refresh_studies(workspace, study.dataset)
    return replace(summary, notes=tuple(notes))


def forget(workspace: Workspace, patients: Sequence[str], name: str | None) -> dict[str, Any]:
    if not patients and not name:
        raise InputError("Name a patient or a dataset to forget.")
    name = name or workspace.study.dataset
    database = workspace.database
    if name not in store.datasets(database):
        raise InputError(
            f'There is no dataset "{name}". The database has: {", ".join(workspace.datasets()) or "none"}.'
        )
    with database.locked(name):
        dataset = store.datasets(database)[name]
        if not patients:
            return {"dataset": name, "cases": forget_dataset(database, dataset, workspace.progress), "notes": []}
        if dataset.unfinished == store.FORGETTING:
            raise dataset.unfinished_error()
        cases = forget_patients(database, dataset, patients)
        notes = [] if dataset.unfinished else refresh_studies(workspace, name)
    return {"dataset": name, "patients": len(set(patients)), "cases": cases, "notes": notes}


def refresh_studies(workspace: Workspace, dataset: str) -> list[str]:
    """Other clients read the graph too, so no study waits to be asked. Returns a note on each that failed."""
    notes = []
    for name, stored in store.studies(workspace.database, dataset).items():
        other = workspace
        if (name, dataset) != (workspace.name, workspace.study.dataset):
            other = Workspace(workspace.folder, stored["settings"]["study"], name=name, progress=workspace.progress)
            other.file = workspace.folder / stored["settings"]["folder"] / other.file.name
            other.database = workspace.database
        try:
            with other.locked():
                pass
        except (StudyError, InputError, WorkersError) as error:
            notes.append(f'The results of study "{name}" could not be brought up to date. {error}')
    return notes
