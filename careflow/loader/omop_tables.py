"""The tables of an OMOP CDM folder, cut down to the columns that careflow reads."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.cells import Column, Table, matches
from careflow.loader.columns import blank, only, with_columns
from careflow.loader.files import COMPRESSED
from careflow.loader.numbers import NO_VALUE
from careflow.loader.reading import Reading
from careflow.loader.tables import SUFFIXES, open_tables

PERSON, VISIT = "person_id", "visit_occurrence_id"
_R_NUMBER = r"\d(?:\.\d{1,3})?e\+(?:0[5-9]|1[0-4])"  # R writes 100000 as 1e+05


@dataclass(frozen=True)
class Domain:
    """A table of events. The prefixes are those of X_concept_id and X_source_value, and of X_date and X_datetime."""

    table: str
    label: str
    concept: str
    start: str
    end: str | None = None

    @property
    def concept_id(self) -> str:
        return f"{self.concept}_concept_id"

    @property
    def source_value(self) -> str:
        return f"{self.concept}_source_value"


DOMAINS = {
    "visits": Domain("visit_occurrence", "Visit", "visit", "visit_start", "visit_end"),
    "conditions": Domain("condition_occurrence", "Condition", "condition", "condition_start", "condition_end"),
    "drugs": Domain("drug_exposure", "Drug", "drug", "drug_exposure_start", "drug_exposure_end"),
    "procedures": Domain("procedure_occurrence", "Procedure", "procedure", "procedure", "procedure_end"),
    "measurements": Domain("measurement", "Measurement", "measurement", "measurement"),
    "death": Domain("death", "Death", "cause", "death"),
}
DEATH, MEASUREMENTS = DOMAINS["death"], DOMAINS["measurements"]


def find_table(folder: Path, name: str) -> Path | None:
    endings = {kind + packing for kind in (*SUFFIXES, ".txt") for packing in ("", *COMPRESSED)} | {".zip"}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in {name + ending for ending in endings})
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one of them.")
    return found[0] if found else None


def open_table(path: Path, required: Iterable[str], optional: Iterable[str], reading: Reading) -> Table:
    """These columns under their lower-case names, with ids as plain digits. An optional one may be all blank."""
    table = open_tables(path)[0]
    if absent := [name for name in required if not table.find(name)]:
        raise InputError(f'{table.file} has no column "{absent[0]}". Its columns are {table.listing()}.')
    columns = {}
    for name in (*required, *optional):
        own = table.find(name)
        column = replace(table.columns[own], name=name) if own else blank(name, len(table.lines))
        if name != PERSON:  # a database's NULL, however it was dumped
            column = column.without(matches(column.texts, NO_VALUE))
        columns[name] = column.rewrite(_digits(column.texts)) if name.endswith("_id") else column
    table = replace(table, columns=columns)
    for name in columns:
        if name.endswith("_concept_id"):
            column = table.columns[name]
            wrong = column.spread(~matches(column.texts, r"-?\d{1,15}"), False)
            table = without_rows(table, wrong, name, "is not a concept id", reading)
    return table


def _digits(texts: pa.Array) -> pa.Array:
    """Ids that went through a column of floats, such as 10204.0, as they were before."""
    texts = pc.replace_substring_regex(texts, r"^(-?\d{1,15})\.0+$", r"\1")
    short = pa.array(matches(texts, _R_NUMBER), pa.bool_())
    spelt = pc.round(pc.if_else(short, texts, None).cast(pa.float64())).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(spelt, texts)


def without_rows(table: Table, faulty: np.ndarray, name: str, reason: str, reading: Reading) -> Table:
    values = table.columns[name].take(faulty).arrow().to_numpy(zero_copy_only=False)
    reading.reject(table.file, table.lines[faulty], name, values, reason)
    return table.take(~faulty)


def positions(column: Column, among: Column) -> np.ndarray:
    """For each row, the first row of `among` with the same text, or -1."""
    found = pc.index_in(column.texts, among.arrow()).fill_null(-1)
    return column.spread(found.to_numpy(), -1)


def concept_ids(column: Column) -> list[int]:
    """One id a text."""
    return [int(text) for text in column.texts.to_pylist()]


def time_columns(table: Table, prefix: str) -> tuple[Table, tuple[str, ...]]:
    """The datetime where it gives a time of day, and else the date. The CDM writes an unknown time as midnight."""
    day, moment = f"{prefix}_date", f"{prefix}_datetime"
    dates, times = (_bare_midnight(table.columns[name]) for name in (day, moment))
    useful = times.spread(matches(times.texts, ".*:.*"), False) | ~dates.filled
    times = only(times, useful)
    return with_columns(table, {day: dates, moment: times}), (moment, day) if times.filled.any() else (day,)


def _bare_midnight(column: Column) -> Column:
    midnight = r"[ T]0?0:00(:00(\.0+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?$"
    return column.rewrite(pc.replace_substring_regex(column.texts, midnight, ""))
