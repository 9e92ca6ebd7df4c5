"""From tables and their sources to event tables: cases, their attributes, and rows that contradict each other."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.attributes import attribute_values, settle_types, stored_names
from careflow.loader.cells import Column, Table, plain, torn
from careflow.loader.dates import settle_dates
from careflow.loader.events import event_frame, slots
from careflow.loader.extract import EventTable
from careflow.loader.reading import Reading
from careflow.loader.rows import Rows
from careflow.loader.shared_ids import numbered
from careflow.study.source import ROW_POSITION, Source


def event_table(table: Table, source: Source, reading: Reading, name: str | None = None) -> EventTable:
    """Read one table on its own. Its bad rows and oddities go to `reading`."""
    rows = Rows(table, source, reading, name)
    settle([rows])
    return build(rows)


def settle(tables: Sequence[Rows]) -> None:
    """Decide what all the tables of a load must agree on, so that their order does not matter."""
    for name in dict.fromkeys(rows.name for rows in tables):
        settle_dates([rows for rows in tables if rows.name == name])
    settle_types(tables)


def build(rows: Rows) -> EventTable:
    layout, source = rows.layout, rows.source
    rows.reject_totals()
    _check_columns(rows)
    case = rows.ids(layout.case, required=True)
    if source.number_shared_ids:
        case = numbered(rows, case)
    patient = rows.ids(layout.patient, required=False) if layout.patient else None
    ids = rows.ids(layout.event_id, required=False) if layout.event_id else None
    order = rows.numbers(layout.order) if layout.order else None
    names = stored_names(rows)
    values = {column: attribute_values(rows, column, name) for column, name in names.items()}
    found = [
        slot
        for event in layout.events
        for slot in slots(rows, event, {names[c]: values[c] for c in (*layout.event_attributes, *event.attributes)})
    ]

    rows.check_ranges()
    repeats = _repeats(rows, case, ids)
    of_case = {column: values[column] for column in layout.case_attributes}
    if source.rows == "events":
        for column, cells in of_case.items():
            _reject_conflicts(rows, case, pd.factorize(cells)[0], column, "value for this attribute")
        if patient:
            _reject_conflicts(rows, case, patient.codes, patient.name, "patient")
    kept = ~rows.bad & ~repeats

    cases = case.take(kept)
    number = np.full(len(kept), -1, np.int32)
    number[kept] = cases.codes
    texts = cases.texts.to_numpy(zero_copy_only=False)
    attributes = {names[column]: _per_case(cells, number, len(texts)) for column, cells in of_case.items()}
    if source.order == ROW_POSITION:
        order = pd.Series(number).groupby(number).cumcount().to_numpy(float)
    events = event_frame(rows, found, kept, number, order, ids)
    if source.rows == "patients":
        nobody = pd.DataFrame({"case": [], "patient": []}, dtype=object)
        return EventTable(rows.table.file, events, nobody, pd.DataFrame({"patient": texts, **attributes}), rows.name)
    owners = np.full(len(texts), None)
    if patient:
        known = _per_case(patient.categorical(), number, len(texts))
        owners = np.where(known.isna(), owners, np.asarray(known, object))
    given = {role: any(getattr(event, role) for event in layout.events) for role in ("end", "value")}
    given |= {"order": order is not None, "_id": ids is not None}
    return EventTable(
        rows.table.file,
        events,
        pd.DataFrame({"case": texts, "patient": owners, **attributes}),
        source=rows.event_source,
        whole=source.rows == "cases",
        positional=source.order == ROW_POSITION,
        absent=frozenset(role for role, has in given.items() if not has and events[role].isna().all()),
    )


def _check_columns(rows: Rows) -> None:
    for name in sorted(rows.table.unnamed - {"column 1", *rows.layout.columns, *rows.source.ignore}):
        rows.reading.note(f"cells not read in {name}, which has no name", rows.table.columns[name].filled.sum())
    for name in rows.layout.event_attributes if rows.source.attributes is None else ():
        if plain(name).startswith("lifecycle") and {"start", "complete"} <= set(
            pc.utf8_lower(rows.cells(name).texts).to_pylist()
        ):
            raise InputError(
                f'{rows.table.file}: "{name}" has rows for both start and complete, so events would count twice. '
                f'Load the log as XES, or keep the starts with missing."{name}" = ["complete"] and '
                f'skip_if_blank = "{name}". To read each row as an event, list the column under `attributes`.'
            )


def _per_case(cells: Any, number: np.ndarray, count: int) -> Any:
    """Each case's value, from whichever of its rows gives one."""
    giving = np.flatnonzero((number >= 0) & ~pd.isna(cells))
    row = np.full(count, -1)
    row[number[giving]] = giving
    return pd.api.extensions.take(cells, row, allow_fill=True)


def _reject_conflicts(rows: Rows, case: Column, codes: np.ndarray, column: str, what: str) -> None:
    """Nothing says which of a case's two values is right, so each row that gives one is bad."""
    giving = (codes >= 0) & ~rows.bad
    conflicting = giving & case.spread(torn(case, codes, giving), False)
    rows.reject(conflicting, column, f"is not the only {what} that the file gives for its case")


def _repeats(rows: Rows, case: Column, ids: Column | None) -> np.ndarray:
    """The rows that only repeat an earlier one, and are dropped. Two events without ids may well be alike."""
    repeats = np.zeros(len(rows.bad), bool)
    if rows.source.rows != "events":
        hint = ". If they are different cases, add a column to `case` or set `number_shared_ids`"
        fault = "is also the id of another, different row" + (hint if rows.source.rows == "cases" else "")
        repeats = _repeats_by_id(rows, case, case.codes, fault)
    elif ids:
        identity = case.codes.astype(np.int64) * len(ids.texts) + ids.codes
        identity[~(case.filled & ids.filled)] = -1
        repeats = _repeats_by_id(rows, ids, identity, "is also the id of another, different event of its case")
    if rows.source.drop_duplicates:
        repeats = _duplicated(_contents(rows))
    rows.reading.note("rows that repeat another exactly, read once", (repeats & ~rows.bad).sum())
    return repeats


def _repeats_by_id(rows: Rows, ids: Column, identity: np.ndarray, fault: str) -> np.ndarray:
    """Rows that share an identity must be the same, or else all of them are bad."""
    shared = pd.Index(identity).duplicated(keep=False) & (identity >= 0)
    repeats = np.zeros(len(shared), bool)
    repeats[shared] = _duplicated(codes[shared] for codes in _contents(rows))
    versions = pd.Index(identity[shared & ~repeats])
    rows.reject(shared & np.isin(identity, versions[versions.duplicated()]), ids, fault)
    return repeats


def _contents(rows: Rows) -> list[np.ndarray]:
    """The columns that are read, in which two rows may differ."""
    return [rows.cells(name).codes for name in rows.layout.columns]


def _duplicated(columns: Iterable[np.ndarray]) -> np.ndarray:
    return pd.DataFrame(dict(enumerate(columns)), copy=False).duplicated().to_numpy()
