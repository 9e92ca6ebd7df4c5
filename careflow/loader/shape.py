"""Guess from its cells what an unfamiliar table is. Only a draft uses these guesses, and it marks them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from careflow.errors import InputError
from careflow.loader.cells import Column, Table, plain, torn
from careflow.loader.layout import has_dates, usual_columns
from careflow.loader.numbers import suggested_type

_BIRTH = re.compile("birth|nasc|^dob$")
_START = re.compile("start|inic|admi|begin")
_ID = re.compile(r"(?i:^id|id$|_id|case|caso|number|key|record)")


@dataclass(frozen=True)
class Series:
    """Columns that give the same thing at successive times."""

    columns: list[str]
    stem: str = ""
    pattern: str = ""  # such as "smear_{1..12}", where the columns are numbered


@dataclass(frozen=True)
class Shape:
    wide: bool
    roles: dict[str, str]  # those that had to be guessed
    dates: list[str]
    series: list[Series]

    @property
    def anchor(self) -> str | None:
        """The date that a series most likely counts from."""
        return min(self.dates, key=lambda name: not _START.search(plain(name)), default=None)


def guess_shape(table: Table) -> Shape:
    """A table is wide if no case has two rows, or if it has series of columns and no usual activity column."""
    if len(table.columns) < 2 or not len(table.lines):
        raise InputError(f"{table.file} has too few rows or columns to draft a study from: {table.listing()}.")
    dates = [name for name in table.columns if has_dates(table, name) and not _BIRTH.search(plain(name))]
    others = [column for name, column in table.columns.items() if name not in dates] or list(table.columns.values())
    usual = {role: list(chain(*usual_columns(table, role))) for role in ("case", "patient", "activity", "time")}
    ids = [*usual["case"], *usual["patient"], *(column.name for column in others if _ID.search(column.name))]
    case = table.columns[ids[0] if ids else others[0].name]
    others = [column for column in others if column.name != case.name]
    series = _numbered(others) or _alike(others)
    if len(case.texts) == case.filled.sum() or (series and not usual["activity"]):
        patient = {"patient": usual["patient"][0]} if set(usual["patient"]) - {case.name} and usual["case"] else {}
        return Shape(True, {"case": case.name, **patient}, dates, series)

    varying = [column for column in others if not constant_in_case(table, case.name, column.name)] or others
    numbers = [column.name for column in varying if suggested_type(column) == "number"]
    dates.sort(key=lambda name: constant_in_case(table, case.name, name))
    time = [*(name for name in usual["time"] if name in dates), *dates, *usual["time"], *numbers]
    activity = [*usual["activity"], *(c.name for c in sorted(varying, key=_unlike_activity) if [c.name] != time[:1])]
    if not (time and activity):
        raise InputError(f"{table.file} has several rows a case, but no column of {'activities' if time else 'times'}.")
    roles = {"case": case.name, "activity": activity[0], "time": time[0]}
    return Shape(False, {role: name for role, name in roles.items() if usual[role] != [name]}, dates, [])


def _unlike_activity(column: Column) -> tuple[bool, bool, bool]:
    return suggested_type(column) != "text", not column.filled.all(), len(column.texts) > max(len(column.codes) / 2, 20)


def constant_in_case(table: Table, case: str, name: str) -> bool:
    """Whether a column has values, and never two for one case, though some cases have several rows."""
    owner, column = table.columns[case], table.columns[name]
    everywhere = column.filled.all() or len(np.unique(owner.codes[column.filled])) > 0.9 * len(owner.texts)
    return bool(
        everywhere and len(owner.texts) < len(owner.codes) and not torn(owner, column.codes, column.filled).any()
    )


def _numbered(columns: list[Column]) -> list[Series]:
    """Three or more columns whose names differ in a running number."""
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for column in columns:
        if match := re.fullmatch(r"(\D*)(\d{1,3})(\D*)", column.name):
            groups[match[1], match[3]][int(match[2])] = match[2]
    series = []
    for (head, tail), found in groups.items():
        numbers = sorted(found)
        if len(numbers) >= 3 and all(b == a + 1 for a, b in pairwise(numbers)):
            pattern = f"{head}{{{found[numbers[0]]}..{found[numbers[-1]]}}}{tail}"
            series.append(Series([f"{head}{found[n]}{tail}" for n in numbers], f"{head}{tail}".strip("_. -"), pattern))
    return [] if len(series) >= 12 else series  # twelve of them are months, with a year each


def _alike(columns: list[Column]) -> list[Series]:
    """The longest run of columns that have a digit in their names and share their values, as months do."""
    runs: list[list[Column]] = [[]]
    for column in columns:
        last = runs[-1][-1:]
        if not re.search(r"\d", column.name) or (last and not set(column.texts[:50]) & set(last[0].texts[:50])):
            runs.append([])
        if re.search(r"\d", column.name):
            runs[-1].append(column)
    longest = max(runs, key=len)
    return [Series([column.name for column in longest])] if len(longest) >= 4 else []
