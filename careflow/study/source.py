"""How to read a file: the study's [source], and each of its [sources.NAME]."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from careflow.study.omop import Omop
from careflow.study.section import Names, Section, microseconds

ROW_POSITION = "row position"
_SERIES = re.compile(r"(.*)\{(\d{1,3})\.\.(\d{1,3})\}(.*)")
_MONTHS = re.compile(r"(\d{1,3}) ?(?:mo|months?)")


def expand(names: tuple[str, ...]) -> tuple[str, ...]:
    """Spell out numbered names: "smear_{1..3}" is three columns, and "m{01..12}" keeps its zeros."""
    columns = []
    for name in names:
        if match := _SERIES.fullmatch(name):
            head, first, last, tail = match.groups()
            if int(first) > int(last):
                raise ValueError(f'"{name}" must count upwards')
            columns += [f"{head}{n:0{len(first)}}{tail}" for n in range(int(first), int(last) + 1)]
        else:
            columns.append(name)
    return tuple(columns)


def months_and_span(offset: str) -> tuple[int, int]:
    """An offset such as "2 months" or "30d", as calendar months and microseconds."""
    if match := _MONTHS.fullmatch(offset):
        return int(match[1]), 0
    try:
        return 0, microseconds(offset)
    except ValueError as error:
        raise ValueError(f'{error}, or calendar months, such as "1 month"') from None


def _offset(offset: str) -> str:
    months_and_span(offset)
    return offset


def _codes(given: Any) -> Any:
    return [str(code) for code in given] if isinstance(given, list | tuple) else [str(given)]


def _by_column(given: Any) -> Any:
    return given if isinstance(given, dict) else {"*": given}


def _ordered(bounds: tuple[Any, Any]) -> tuple[Any, Any]:
    if bounds[0] > bounds[1]:
        raise ValueError("write the lower bound first")
    return bounds


Columns = Annotated[Names, AfterValidator(expand)]
Offset = Annotated[str, AfterValidator(_offset)]
Codes = Annotated[tuple[str, ...], BeforeValidator(_codes)]
Range = Annotated[tuple[float, float] | tuple[date, date], AfterValidator(_ordered)]


class Lookup(Section):
    """A file that gives a label for each code."""

    file: str
    code: str
    label: str


class Event(Section):
    """One kind of event that a row gives. With `every`, each activity column is one offset later than the last."""

    name: str | None = Field(None, min_length=1)
    activity: Columns = ()
    time: Columns = ()
    clock: str | None = None
    end: Columns = ()
    end_clock: str | None = None
    value: str | None = None
    after: Offset | None = None
    every: Offset | None = None
    attributes: Columns = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.name or self.activity):
            raise ValueError("give the event a fixed `name`, an `activity` column, or both")
        if not (self.time or self.after or self.every):
            raise ValueError("give the event a `time` column, or an offset with `after` or `every`")
        if self.every and not self.activity:
            raise ValueError("`every` needs the `activity` columns that it steps through")
        return self


class Source(Section):
    """Which files, which columns and how their cells are written. docs/loading.md describes each key."""

    files: Names = ()
    sheet: Names = ()
    header_line: int | None = Field(None, ge=1, le=1000)
    rows: Literal["events", "cases", "patients"] = "events"

    # A role that is not set is looked for under its usual names, and "" says that there is none.
    case: Columns = ()
    patient: Columns = ()
    activity: str | None = None
    name: str | None = Field(None, min_length=1)
    time: Columns = ()
    clock: str | None = None
    end: Columns = ()
    end_clock: str | None = None
    value: str | None = None
    event_id: Columns = ()
    order: str | None = None
    events: tuple[Event, ...] = ()

    attributes: Columns | None = None
    case_attributes: Columns = ()
    ignore: Columns = ()
    text: Columns = ()
    numbers: Columns = ()

    date_order: Literal["day-first", "month-first"] | None = None
    first_year: int | None = Field(None, ge=1800, le=2100)
    time_unit: Literal["s", "min", "h", "d", "w", "y"] | None = None
    decimal: Literal[".", ","] | None = None
    missing: Annotated[dict[str, Codes], BeforeValidator(_by_column)] = Field(default_factory=dict)
    labels: dict[str, dict[str, str]] = Field(default_factory=dict)
    lookups: dict[str, Lookup] = Field(default_factory=dict)
    ranges: dict[str, Range] = Field(default_factory=dict)
    skip_if_blank: Columns = ()
    drop_duplicates: bool = False
    number_shared_ids: bool = False  # rows of a registry that share a key are different cases

    omop: Omop = Field(default_factory=Omop)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        own = [key for key in ("activity", "name", "time", "clock", "end", "end_clock", "value") if getattr(self, key)]
        if self.events and "rows" not in self.model_fields_set:
            raise ValueError('with `events`, say what a row is: rows = "cases" for a registry, or rows = "events"')
        if own and (self.events or self.rows != "events"):
            raise ValueError(f"`{own[0]}` belongs in an `events` entry here")
        if self.rows == "patients" and (self.events or self.case or self.case_attributes):
            raise ValueError("a table of patients has no `case`, `case_attributes` or `events`")
        if self.rows != "events" and (self.event_id or self.order):
            raise ValueError('`event_id` and `order` need rows = "events"')
        if self.number_shared_ids and self.rows != "cases":
            raise ValueError('`number_shared_ids` needs rows = "cases"')
        if both := set(self.text) & set(self.numbers):
            raise ValueError(f'"{min(both)}" is under both `text` and `numbers`')
        expand((*self.missing, *self.labels, *self.lookups, *self.ranges))
        return self
