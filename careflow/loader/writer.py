"""Bring an extract into the graph, so that a kill at any point leaves whole chains and an honest record."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from careflow.cypher import chains, importer, store
from careflow.cypher.database import Database
from careflow.cypher.store import Dataset
from careflow.errors import InputError
from careflow.frames import is_attribute, is_tied, row_hashes
from careflow.loader.extract import Extract
from careflow.loader.merge import Change, Stored, merge, named
from careflow.loader.rejects import bad_rows
from careflow.loader.summary import Load
from careflow.progress import Progress
from careflow.study.section import DAY, SECOND

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Options:
    """See `Workspace.load`."""

    mode: str | None = None
    extract_date: date | None = None
    dry_run: bool = False
    abandon_unfinished: bool = False


def load(
    database: Database,
    name: str,
    read: Callable[[dict[str, Any]], Extract],
    options: Options,
    progress: Progress,
    first_written: Callable[[Database, Dataset, pd.DataFrame, pd.DataFrame], None],
) -> Load:
    """read: reads the files, given what the dataset has settled.
    first_written: is given a new dataset with its cases and events, once they are stored.
    """
    importer.tidy(database)
    seen = store.datasets(database).get(name)
    extract = read(seen.settled if seen else {})
    if seen is None:
        before = Dataset(name)
        after, change, summary = _plan(database, before, extract, options, progress)
        if options.dry_run:
            return summary
        if importer.suits(database, after, len(change.events)) and importer.import_all(
            database, after, summary.record, change.cases, change.events, change.patients
        ):
            first_written(database, after, change.cases, change.events)
            return summary
        store.prepare(database)

    with database.locked(name):
        current = store.datasets(database).get(name)
        if current is None:
            store.refuse_foreign_name(database, name)
        if current or seen:
            before = current or Dataset(name)
            if before.settled != (seen.settled if seen else {}):  # another load came in between
                extract = read(before.settled)
            _refuse_other_load(before, extract, options)
            after, change, summary = _plan(database, before, extract, options, progress)
        if not options.dry_run:
            _write(database, before, replace(after, unfinished=_digest(extract)), change, summary.record, progress)
            if not before.version:
                first_written(database, after, change.cases, change.events)
    return summary


def _plan(
    database: Database, before: Dataset, extract: Extract, options: Options, progress: Progress
) -> tuple[Dataset, Change, Load]:
    """The dataset as it will be, what must be written for that, and the account of it."""
    if options.extract_date and extract.settled.get("relative"):
        raise InputError("This dataset's times are relative, so it has no extract date.")
    progress("Comparing with what is stored", 0, 0)
    reading = replace(before, settled=extract.settled)
    cases = chains.read_cases(database, reading, named(extract.tables, "case") if before.version else [])
    patients = chains.read_patients(database, reading, named(extract.tables, "patient") if before.version else [])
    stored = Stored(cases, chains.read_events(database, reading, cases), patients, before.columns)
    change = merge(stored, extract.tables, reading.types, options.mode)
    progress("Comparing with what is stored", 1, 1)

    new = change.cases["_serial"].isna().to_numpy()
    change.cases["_serial"] = np.where(new, before.serials + np.cumsum(new) - 1, change.cases["_serial"]).astype(
        "int64"
    )
    now = int(time.time()) * SECOND
    stated = ((options.extract_date - _EPOCH).days + 1) * DAY - 1 if options.extract_date else None
    resumes = bool(before.unfinished) and before.unfinished == _digest(extract)
    columns = [name for table in extract.tables for name in (*table.events, *table.cases, *table.patients)]
    after = before.changed(
        serials=before.serials + int(new.sum()),
        loads=before.loads + (not resumes),
        settled=extract.settled,
        columns=change.columns,
        attributes=sorted({*before.attributes, *filter(is_attribute, columns)}),
        describes_patients=before.describes_patients or not change.patients.empty,
        unfinished="",
        extracted=max((end for end in (before.extracted, stated) if end is not None), default=None),
        undated=None if options.extract_date else now,
    )
    record = _record(extract, change, stated, now) | {"number": after.loads, "resumed": resumes}
    return after, change, Load(before.name, record, extract.rejects, options.dry_run)


def _record(extract: Extract, change: Change, stated: int | None, now: int) -> dict[str, Any]:
    events = [table.events for table in extract.tables]
    times = np.concatenate([frame["time"].to_numpy() for frame in events])
    as_of = stated if stated is not None else latest_event(events, now)
    relative = extract.settled.get("relative")
    oddities = extract.oddities | change.oddities
    if not relative and (late := int((times > as_of).sum())):
        oddities |= {"events dated after the extract": late}
    tied = int(is_tied(change.events).sum())
    dated = {} if relative or not len(times) else {"extract_date": (_EPOCH + timedelta(as_of // DAY)).isoformat()}
    return {
        "state": "finished",
        "loaded_at": datetime.fromtimestamp(now // SECOND, UTC).isoformat(),
        **dated,
        "files": list(dict.fromkeys(table.file for table in extract.tables)),
        "cases": sum(change.counts[f"{kind}_cases"] for kind in ("new", "changed", "unchanged")),
        "events": sum(change.counts[f"{kind}_events"] for kind in ("new", "changed", "unchanged")),
        **change.counts,
        "tied_events": tied,
        "tied_share": tied / max(len(change.events), 1),
        "rejected": bad_rows(extract.rejects),
        "oddities": oddities,
    }


def latest_event(frames: list[pd.DataFrame], loaded: int) -> int:
    """The extract's date where none was stated: the end of its latest event's day, or that event's instant.

    Events dated after they were loaded are slips or plans, and do not count, unless most are so dated.
    """
    ends = np.concatenate([frame["time"].to_numpy() + frame["_date"].to_numpy() * (DAY - 1) for frame in frames])
    past = ends[ends <= loaded + 2 * DAY]
    return int((past if 2 * len(past) > len(ends) else ends).max()) if len(ends) else 0


def _write(
    database: Database, before: Dataset, during: Dataset, change: Change, record: dict[str, Any], progress: Progress
) -> None:
    begun = record | {"state": "unfinished"}
    if retyped := [name for name, kind in before.types.items() if during.types[name] != kind]:
        store.save_load(database, replace(during, settled=before.settled), begun)
        chains.numbers_to_text(database, before, retyped)
        database.write("drop_packs", dataset=before.name)
    store.save_load(database, during, begun)
    chains.write_patients(database, during, change.patients)
    chains.write_chains(database, during, change.cases, change.events, progress)
    store.save_load(database, replace(during, unfinished=""), record)


def _refuse_other_load(dataset: Dataset, extract: Extract, options: Options) -> None:
    """Corrections apply in the order of loading, so a load that was cut short comes first."""
    if dataset.unfinished == store.FORGETTING or (
        dataset.unfinished and not options.abandon_unfinished and dataset.unfinished != _digest(extract)
    ):
        raise dataset.unfinished_error()


def _digest(extract: Extract) -> str:
    """The same for the same rows, whatever their order and the files' names."""
    sums = []
    for table in extract.tables:
        cases = row_hashes(table.cases, table.cases.columns)
        events = row_hashes(table.events, table.events.columns.drop(["_case", "order"]))
        hashes = [
            cases,
            events + cases[table.events["_case"].to_numpy()],
            row_hashes(table.patients, table.patients.columns),
        ]
        sums += [int(pd.util.hash_array(column).sum()) for column in hashes]
    return f"{sum(sums) % 2**64:016x}"
