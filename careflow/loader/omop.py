"""An OMOP CDM folder. It is a snapshot: each table replaces its earlier events in the folder's cases.

Row ids are not used, as they are often repeated, and numbered afresh in each release.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from careflow.errors import InputError
from careflow.loader.build import event_table
from careflow.loader.cells import Column, Table, key
from careflow.loader.columns import constant, repeated, with_columns
from careflow.loader.extract import EventTable
from careflow.loader.omop_concepts import activities, in_sets, labels
from careflow.loader.omop_tables import (
    DEATH,
    DOMAINS,
    MEASUREMENTS,
    PERSON,
    VISIT,
    Domain,
    concept_ids,
    find_table,
    open_table,
    positions,
    time_columns,
    without_rows,
)
from careflow.loader.omop_vocabulary import concept_names, members
from careflow.loader.reading import Reading
from careflow.progress import Progress
from careflow.study.section import SECOND
from careflow.study.source import Source

# Attributes that a concept names: the attribute, and its concept's and its source value's columns.
_OF_PERSON = {name: (f"{name}_concept_id", f"{name}_source_value") for name in ("gender", "race", "ethnicity")}
_OF_MEASUREMENT = {
    "unit": ("unit_concept_id", "unit_source_value"),
    "result": ("value_as_concept_id",),
    "operator": ("operator_concept_id",),
}
_PERIOD = ("observation_period_start_date", "observation_period_end_date")
_NO_ROLES: dict[str, Any] = {"clock": "", "end_clock": "", "value": "", "end": ("",), "event_id": ("",), "order": ""}


def read_omop(folder: Path, source: Source, reading: Reading, progress: Progress) -> list[EventTable]:
    settings, by_visit = source.omop, source.omop.case == "visit"
    source = Source(date_order=source.date_order, first_year=source.first_year, decimal=source.decimal)
    sets = members(settings.concept_sets, find_table(folder, "concept_ancestor"))
    optional = ["year_of_birth", *(name for names in _OF_PERSON.values() for name in names)]
    persons = open_table(_needed(folder, "person"), [PERSON], optional, reading)
    chosen = list(settings.tables or [name for name, domain in DOMAINS.items() if find_table(folder, domain.table)])
    for name in [] if settings.tables else DOMAINS.keys() - chosen:
        reading.note(f"OMOP tables that are not in the folder: {DOMAINS[name].table}", 1)
    tables = {}
    for done, name in enumerate(dict.fromkeys(["visits"] * by_visit + chosen)):
        progress("Reading OMOP tables", done, len(chosen) + 1)
        tables[name] = _open_events(folder, DOMAINS[name], persons, reading)
    names = _names(folder, [persons, *tables.values()], reading)

    found = [_persons(folder, persons, names, source, by_visit, reading)]
    cases, visits = found[0].cases[["case", "patient"]], None
    if by_visit:
        visits = tables["visits"] = _visits(tables["visits"], reading)
        cases = _owners(visits).set_axis(["patient", "case"], axis=1)
    for set_name, concepts in sets.items():
        used = any(
            concepts.intersection(concept_ids(tables[name].columns[DOMAINS[name].concept_id])) for name in chosen
        )
        reading.note(f'concept sets that match no row: "{set_name}"', not used)
    for name in dict.fromkeys(chosen):
        domain, table = DOMAINS[name], tables.pop(name)
        if visits:
            table = _in_visits(table, domain, visits, reading)
        table = with_columns(table, {"activity": activities(table, domain, names, reading)})
        table = in_sets(table, domain, sets, settings.only_concept_sets, reading)
        events = _events(
            table, name, names, source.model_copy(update={"case": (VISIT if by_visit else PERSON,)}), reading
        )
        found.append(_speaking_for(events, cases))
    progress("Reading OMOP tables", 1, 1)
    return found


def _needed(folder: Path, name: str) -> Path:
    if path := find_table(folder, name):
        return path
    raise InputError(f"{folder} has no {name.upper()} table, such as {name}.csv.")


def _open_events(folder: Path, domain: Domain, persons: Table, reading: Reading) -> Table:
    required = [PERSON, f"{domain.start}_date", *([] if domain is DEATH else [domain.concept_id])]
    optional = [domain.concept_id, domain.source_value, VISIT, f"{domain.start}_datetime"]
    if domain.end:
        optional += [f"{domain.end}_date", f"{domain.end}_datetime"]
    if domain is MEASUREMENTS:
        optional += ["value_as_number", *(name for names in _OF_MEASUREMENT.values() for name in names)]
    table = open_table(_needed(folder, domain.table), required, optional, reading)
    nobody = positions(table.columns[PERSON], persons.columns[PERSON]) < 0
    return without_rows(table, nobody, PERSON, f"is not a person in {persons.file}", reading)


def _names(folder: Path, tables: list[Table], reading: Reading) -> dict[int, str]:
    columns = [column for table in tables for name, column in table.columns.items() if name.endswith("_concept_id")]
    path = find_table(folder, "concept")
    reading.note("OMOP tables that are not in the folder: concept", not path)
    return concept_names(path, set().union(*map(concept_ids, columns)) - {0}) if path else {}


def _persons(
    folder: Path, table: Table, names: dict[int, str], source: Source, by_visit: bool, reading: Reading
) -> EventTable:
    """Persons as cases or, where the cases are visits, as patients."""
    columns = {name: labels(table, parts, names) for name, parts in _OF_PERSON.items()}
    columns |= _observed(folder, table, source, reading)
    roles = {
        "patient": (PERSON,),
        "attributes": (*columns, "year_of_birth"),
        "rows": "patients" if by_visit else "cases",
    }
    source = source.model_copy(update=roles | ({} if by_visit else {"case": (PERSON,), "patient": ("",)}))
    return event_table(with_columns(table, columns), source, reading, "persons")


def _observed(folder: Path, persons: Table, source: Source, reading: Reading) -> dict[str, Column]:
    """Each person's first and last day under observation."""
    if not (path := find_table(folder, "observation_period")):
        reading.note("OMOP tables that are not in the folder: observation_period", 1)
        return {}
    table = open_table(path, [PERSON, *_PERIOD], [], reading)
    known = positions(table.columns[PERSON], persons.columns[PERSON]) >= 0
    reading.note(f"observation periods of persons who are not in {persons.file}, left out", (~known).sum())
    roles = {"case": (PERSON,), "patient": ("",), "name": "Observed", "time": _PERIOD[:1], "end": _PERIOD[1:]}
    periods = event_table(table.take(known), source.model_copy(update=_NO_ROLES | roles), reading)
    events = periods.events
    days = pd.DataFrame(
        {
            "observation_start": events["time"] + events["_offset"].astype("int64") * SECOND,
            "observation_end": events["end"] + events["_end_offset"].astype("int64") * SECOND,
        }
    ).groupby(periods.cases["case"].to_numpy()[events["_case"]])
    reading.note("persons with several observation periods, taken as one", (days.size() > 1).sum())
    spans = days.agg({"observation_start": "min", "observation_end": "max"})
    spans = spans.reindex(persons.columns[PERSON].arrow().to_numpy(zero_copy_only=False))
    dates = {name: pa.array(spans[name].astype("Int64")).cast(pa.timestamp("us")).cast(pa.date32()) for name in spans}
    return {name: Column.of(name, cells.cast(pa.string()), "text") for name, cells in dates.items()}


def _visits(visits: Table, reading: Reading) -> Table:
    """The visits that can be cases: each needs an id that no other person's visit has."""
    ids = visits.columns[VISIT]
    owners = pd.Series(visits.columns[PERSON].codes).groupby(ids.codes).transform("nunique").to_numpy()
    return without_rows(visits, ~ids.filled | (owners > 1), VISIT, "is not the id of one person's visit", reading)


def _owners(visits: Table) -> pd.DataFrame:
    return pa.table({name: visits.columns[name].arrow() for name in (PERSON, VISIT)}).to_pandas().drop_duplicates()


def _in_visits(table: Table, domain: Domain, visits: Table, reading: Reading) -> Table:
    """The rows that belong to a visit of their own person. A death belongs to each of the person's visits."""
    if domain is DEATH:
        pairs = (
            pa.table({PERSON: table.columns[PERSON].arrow()})
            .to_pandas()
            .reset_index()
            .merge(_owners(visits), "left", PERSON)
        )
        table = with_columns(
            repeated(table, pairs["index"].to_numpy()),
            {VISIT: Column.of(VISIT, pa.array(pairs[VISIT], pa.string(), from_pandas=True))},
        )
    own, known = (key([t.columns[PERSON], t.columns[VISIT]]) for t in (table, visits))
    found = positions(own, known) >= 0
    reading.note(f"rows of {table.file} that belong to no visit, left out", (~found).sum())
    return table.take(found)


def _events(table: Table, name: str, names: dict[int, str], source: Source, reading: Reading) -> EventTable:
    domain = DOMAINS[name]
    columns = {
        "domain": constant(domain.label, len(table.lines)),
        "concept_id": replace(table.columns[domain.concept_id], type="text"),
    }
    roles = _NO_ROLES | {"activity": "activity", "patient": (PERSON,)}
    if domain is MEASUREMENTS:
        columns |= {attribute: labels(table, parts, names) for attribute, parts in _OF_MEASUREMENT.items()}
        roles["value"] = "value_as_number"
    table, roles["time"] = time_columns(table, domain.start)
    if domain.end:
        table, roles["end"] = time_columns(table, domain.end)
    source = source.model_copy(update=roles | {"attributes": tuple(columns)})
    return event_table(with_columns(table, columns), source, reading, name)


def _speaking_for(table: EventTable, cases: pd.DataFrame) -> EventTable:
    """The table as the whole truth about all the cases, even those for which it now has no rows."""
    unseen = cases[~cases["case"].isin(table.cases["case"])]
    return replace(table, cases=pd.concat([table.cases, unseen], ignore_index=True), whole=True)
