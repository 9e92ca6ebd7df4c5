"""Patients, cases and chains of events, between frames and the graph."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from careflow.cypher.database import Database
from careflow.cypher.store import Dataset
from careflow.frames import EVENT_COLUMNS, in_chain_order, is_attribute, stack, typed, zone
from careflow.progress import Progress
from careflow.study.section import SECOND

EVENTS_PER_WRITE = 20_000
EVENTS_PER_READ = 100_000


def read_cases(database: Database, dataset: Dataset, ids: Sequence[str]) -> pd.DataFrame:
    """The stored ones among these cases: `case`, `patient`, `_serial`, `_events` (a count) and attributes."""
    rows = [
        row
        for start in range(0, len(ids), 20_000)
        for row in database.read("read_cases", dataset=dataset.name, ids=list(ids[start : start + 20_000]))[0]["cases"]
    ]
    return _with_attributes(rows, ["case", "patient", "_serial", "_events"], dataset)


def read_patients(database: Database, dataset: Dataset, ids: Sequence[str]) -> pd.DataFrame:
    """The stored ones among these patients: `patient` and attributes."""
    rows = database.read("read_patients", dataset=dataset.name, ids=list(ids))[0]["patients"] if len(ids) else []
    return _with_attributes(rows, ["patient"], dataset)


def _with_attributes(rows: list[dict[str, Any]], own: list[str], dataset: Dataset) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    attributes = {name: typed(frame[name], dataset.types[name]) for name in sorted(frame) if name in dataset.types}
    kinds = {name: "int64" if name.startswith("_") else object for name in own}
    return pd.concat([frame.reindex(columns=own).astype(kinds), pd.DataFrame(attributes, index=frame.index)], axis=1)


def read_events(database: Database, dataset: Dataset, cases: pd.DataFrame) -> pd.DataFrame:
    """The events of what `read_cases` gave, in chain order. `_case` is a row of `cases`."""
    seen = sorted({name for names in dataset.columns.values() for name in names})
    names = [
        "activity",
        *(name for name in seen if name != "end" and (name in dataset.types or not is_attribute(name))),
    ]
    ids = cases["case"].tolist()

    def read(rows: slice) -> pd.DataFrame:
        [found] = database.read("read_events", dataset=dataset.name, ids=ids[rows], names=names, ends="end" in seen)
        frame = pd.DataFrame({"_case": np.array(found["cases"], "int64") + rows.start})
        frame["time"], frame["_offset"] = np.array(found["times"], "int64"), np.array(found["offsets"], "int32")
        if "end" in seen:
            frame["end"], frame["_end_offset"] = pd.array(found["ends"], "Int64"), np.array(found["end_offsets"])
        given = dict(zip(names, found["columns"], strict=True))
        attributes = {name: typed(given.pop(name), dataset.types[name]) for name in names if is_attribute(name)}
        flags = {name: np.array(given.pop(name), bool) for name in ("_date", "_end_date") if name in given}
        own = {name: pd.Series(values, dtype=EVENT_COLUMNS[name]) for name, values in given.items()}
        return pd.concat([frame, pd.DataFrame(own | flags | attributes)], axis=1)

    if cases.empty:
        return complete(pd.DataFrame())
    with ThreadPoolExecutor(2) as pool:
        parts = list(pool.map(read, batches(cases["_events"].to_numpy(), EVENTS_PER_READ)))
    return in_chain_order(complete(stack(parts)))


def complete(events: pd.DataFrame) -> pd.DataFrame:
    """Add, as blanks, those of careflow's own columns that a frame of events lacks."""
    for name, kind in {"_case": "int64", **EVENT_COLUMNS}.items():
        if name not in events:
            blank = {"bool": False, "int32": 0, "int64": 0}.get(kind)
            events[name] = pd.Series([blank], dtype=kind).repeat(len(events)).array
    return events.astype(EVENT_COLUMNS, copy=False)


def batches(sizes: np.ndarray, limit: int) -> Iterator[slice]:
    """Runs of whole cases with about `limit` events each."""
    batch = np.cumsum(sizes + 1) // limit
    starts = np.flatnonzero(np.diff(batch, prepend=-1)).tolist()
    return map(slice, starts, [*starts[1:], len(sizes)], strict=False)


def write_patients(database: Database, dataset: Dataset, patients: pd.DataFrame) -> None:
    """Set patients' attributes, which touches their cases."""
    for start in range(0, len(patients), 10_000):
        part = patients[start : start + 10_000]
        database.write(
            "write_patients",
            dataset=dataset.name,
            version=dataset.version,
            ids=part["patient"].tolist(),
            attributes=_attributes(part),
        )


def write_chains(
    database: Database, dataset: Dataset, cases: pd.DataFrame, events: pd.DataFrame, progress: Progress
) -> None:
    """Write each case with its whole chain in one transaction, in place of what it had."""
    sizes = np.bincount(events["_case"], minlength=len(cases))
    starts = np.concatenate([[0], np.cumsum(sizes)])
    for rows in batches(sizes, EVENTS_PER_WRITE):
        progress("Writing cases", rows.start, len(cases))
        part, chains = cases[rows], events[starts[rows.start] : starts[rows.stop]]
        named = {"dataset": dataset.name, "ids": part["case"].tolist()}
        about = {"patients": part["patient"].tolist(), "serials": part["_serial"].tolist(), "version": dataset.version}
        bounds = {"starts": (starts[rows.start : rows.stop + 1] - starts[rows.start]).tolist()}
        database.write_together(
            ("clear_cases", named | about),
            ("write_cases", named | about | {"attributes": _attributes(part)}),
            ("write_chains", named | bounds | _event_columns(chains)),
        )
    progress("Writing cases", len(cases), len(cases))


def _event_columns(events: pd.DataFrame) -> dict[str, list[Any]]:
    """One list a column; a column with nothing in it goes as an empty list."""
    ends = events["end"].notna()
    return {
        "activity": _values(events["activity"]),
        "second": (events["time"] // SECOND).tolist(),
        "micro": (events["time"] % SECOND).tolist(),
        "zone": _values(zones(events["_offset"])),
        "end_second": _values(events["end"] // SECOND),
        "end_micro": _values(events["end"] % SECOND),
        "end_zone": _values(zones(events["_end_offset"]).where(ends)),
        "date": _values(events["_date"].where(events["_date"])),
        "end_date": _values(events["_end_date"].where(events["_end_date"])),
        "value": _values(events["value"]),
        "order": _values(events["order"]),
        "id": _values(events["_id"]),
        "source": _values(events["_source"]),
        "attributes": _attributes(events),
    }


def zones(offsets: pd.Series) -> pd.Series:
    return offsets.astype("category").cat.rename_categories(zone)


def _values(column: pd.Series) -> list[Any]:
    given = column.notna()
    return column.astype(object).where(given, None).tolist() if given.any() else []


def _attributes(frame: pd.DataFrame) -> list[dict[str, Any]]:
    names = [name for name in frame if is_attribute(name)]
    maps: list[dict[str, Any]] = [{} for _ in range(len(frame) if names else 0)]
    for name in names:
        given = frame[name].notna().to_numpy()
        for row, value in zip(np.flatnonzero(given).tolist(), frame[name][given].tolist(), strict=True):
            maps[row][name] = value
    return maps


def numbers_to_text(database: Database, dataset: Dataset, names: list[str]) -> None:
    """Turn stored attributes from numbers into text, a batch of cases at a time."""
    ids = touched_since(database, dataset, 0)["case"].tolist()
    for start in range(0, len(ids), 500):
        database.write("numbers_to_text", dataset=dataset.name, ids=ids[start : start + 500], names=names)


def touched_since(database: Database, dataset: Dataset, version: int) -> pd.DataFrame:
    """`case` and `_serial` of the cases that changed after a version of the dataset."""
    [found] = database.read("touched_cases", dataset=dataset.name, version=version)
    frame = pd.DataFrame(
        {"case": pd.Series(found["ids"], dtype=object), "_serial": np.array(found["serials"], "int64")}
    )
    return frame.sort_values("_serial", ignore_index=True)
