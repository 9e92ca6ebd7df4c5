"""An XES log as a long table, in which a trace's attribute is the column "case:KEY"."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.cells import Column, Table, first_filled, joined
from careflow.loader.columns import at, blank, only
from careflow.loader.reading import Reading
from careflow.loader.rows import Rows
from careflow.loader.xes_lifecycle import pair
from careflow.loader.xes_parser import Elements, parse_log
from careflow.loader.xes_writer import PREFIX
from careflow.progress import Progress
from careflow.study.source import ROW_POSITION, Event, Source

CASE, ACTIVITY, TIME, END = "case:concept:name", "concept:name", "time:timestamp", f"{PREFIX}:end"
_TRANSITION, _INSTANCE = "lifecycle:transition", "concept:instance"
_PM4PY_START = "start_timestamp"  # beside it, time:timestamp is the end

type Columns = dict[str, Column]


def read_xes(path: Path, source: Source, reading: Reading, progress: Progress, name: str | None = None) -> list[Rows]:
    """The log's events, and then its traces that have none."""
    log = parse_log(path, progress)
    if not len(log.events.lines) and not len(log.traces.lines):
        raise InputError(f"{path.name} has no traces.")
    traces, lines = _columns(log.traces, "case:"), log.events.lines
    traces.setdefault(CASE, blank(CASE, len(log.traces.lines)))
    columns = {key: at(column, log.trace) for key, column in traces.items()} | _columns(log.events, "")
    if len(lines) and not source.time and not source.events and TIME not in columns:
        raise InputError(f'{path.name} has no "{TIME}". If another key holds the time, name it with time = "...".')
    columns = {ACTIVITY: blank(ACTIVITY, len(lines)), TIME: blank(TIME, len(lines))} | columns
    named = traces[CASE].codes[traces[CASE].filled]
    reading.note("XES traces with the name of an earlier one, read as the same case", len(named) - len(set(named)))

    exported = PREFIX in log.prefixes
    table = Table(path.name, columns, lines)
    table = _with_dates(table) if exported else _paired(table, source, reading)
    source = source.model_copy(update=_roles(table, source, exported))
    found = [Rows(table, source, reading, name, path)]
    empty = np.bincount(log.trace + 1, minlength=len(log.traces.lines) + 1)[1:] == 0
    if empty.any():
        reading.note("XES traces with no events", empty.sum())
        found += _bare_cases(Table(path.name, traces, log.traces.lines).take(empty), found[0], path)
    return found


def _columns(elements: Elements, prefix: str) -> Columns:
    columns = {}
    for key, cells in elements.columns.items():
        column = Column.of(prefix + key, cells, elements.types[key])
        if column.type == "boolean":  # XML also spells them 1 and 0
            column = column.rewrite(pc.replace_substring(pc.replace_substring(column.texts, "1", "true"), "0", "false"))
        columns[column.name] = column
    return columns


def _roles(table: Table, source: Source, exported: bool) -> dict[str, Any]:
    """XES's keys, for the roles that the study leaves open. No role is guessed from an event's other keys."""

    def key(*names: str) -> str:
        return next((name for name in names if name in table.columns), "")

    patient = "" if exported else table.find("case:patient") or table.find("case:patient_id")
    roles: dict[str, Any] = {
        "case": (CASE,),
        "patient": (patient or key(f"case:{PREFIX}:patient"),),
        "event_id": (key(f"{PREFIX}:event_id"),),
        "order": key(f"{PREFIX}:order") if exported else ROW_POSITION,
    }
    if not source.events:
        interval = not exported and not source.time and _PM4PY_START in table.columns
        roles |= {
            "time": (_PM4PY_START, TIME) if interval else (TIME,),
            "end": (key(END), TIME) if interval else (key(END),),
            "value": key(f"{PREFIX}:value") or ("" if exported else None),
            "activity": None if source.name else ACTIVITY,
            "clock": "",
            "end_clock": "",
        }
    return {role: value for role, value in roles.items() if getattr(source, role) in (None, ())}


def _with_dates(table: Table) -> Table:
    """An export marks the times that are only dates, as XES has no such type."""
    columns = dict(table.columns)
    for key, mark in ((TIME, f"{PREFIX}:time_is_date"), (END, f"{PREFIX}:end_is_date")):
        if mark in columns and key in columns:
            days = only(columns[key], columns.pop(mark).filled)
            columns[key] = first_filled([days.rewrite(pc.utf8_slice_codeunits(days.texts, 0, 10)), columns[key]])
    return replace(table, columns=columns)


def _paired(table: Table, source: Source, reading: Reading) -> Table:
    """Fold each complete into its start, and name the events of other lifecycles after them."""
    columns = dict(table.columns)
    if _TRANSITION not in columns or source.activity == _TRANSITION:
        return table
    transition = columns.pop(_TRANSITION)
    transition = transition.rewrite(pc.utf8_lower(transition.texts))
    activity = table.find(source.activity or ACTIVITY) or ACTIVITY
    time = table.find(source.time[0] if source.time else TIME) or TIME
    case = table.find(source.case[0] if source.case else CASE) or CASE
    roles = {"case": case, "activity": activity, "instance": _INSTANCE}
    keys = {role: columns.get(key, blank(key, len(table.lines))).codes for role, key in roles.items()}
    pairing = pair(pd.DataFrame(keys), transition, columns[time])
    for oddity, count in pairing.oddities.items():
        reading.note(oddity, count)

    if pairing.other.any():
        suffix = only(transition, pairing.other)
        suffix = suffix.rewrite(pc.binary_join_element_wise("(", suffix.texts, ")", ""))
        columns[activity] = first_filled([joined([columns[activity], suffix], " "), columns[activity]])
    kept = np.ones(len(table.lines), bool)
    kept[pairing.complete[pairing.complete >= 0]] = False
    if not kept.all():
        columns = _folded(columns, time, pairing.complete)
    return replace(table, columns=columns).take(kept)


def _folded(columns: Columns, time: str, complete: np.ndarray) -> Columns:
    """A complete fills its start's blanks. Where the two differ, its value is kept as "complete:KEY"."""
    folded = dict(columns) | {END: replace(at(columns[time], complete), name=END)}
    for key, column in columns.items():
        if key != time:
            later = np.where(complete >= 0, column.codes[complete], -1)
            folded[key] = replace(column, codes=np.where(column.filled, column.codes, later))
            differs = (later >= 0) & (later != folded[key].codes)
            if differs.any():
                folded[f"complete:{key}"] = replace(column, name=f"complete:{key}", codes=np.where(differs, later, -1))
    return folded


def _bare_cases(traces: Table, events: Rows, path: Path) -> list[Rows]:
    """Read traces as the events were read, but with a kind of event that no row has."""
    if not set(events.layout.case) <= traces.columns.keys():  # the study's cases are not the traces
        return []
    columns = {key: blank(key, len(traces.lines)) for key in events.table.columns} | traces.columns
    source = events.source.model_copy(update={"events": (Event(activity=(ACTIVITY,), time=(TIME,)),), "attributes": ()})
    source = source.model_copy(update={"case_attributes": tuple(events.layout.case_attributes)})
    return [Rows(replace(traces, columns=columns), source, events.reading, events.name, path)]
