"""Look at a file and draft a commented study for it."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from careflow.errors import InputError
from careflow.loader.cells import Table, matches, plain
from careflow.loader.layout import Layout, has_dates, lay_out
from careflow.loader.numbers import ambiguous, shown_marks, suggested_type
from careflow.loader.read import is_omop, is_xes
from careflow.loader.shape import Shape, constant_in_case, guess_shape
from careflow.loader.tables import open_tables
from careflow.loader.times import Written
from careflow.study.source import Source

_METHODS = """
[careflows]
min_support = {support}  # the fewest cases that make a careflow; below 1, a share of the cohort
max_length = 5  # the most steps in a careflow

# To compare outcomes, say where the pathway ends and follow-up starts, and which activities are outcomes.
# [pathway]
# until = "90d"  # or an activity, such as "First visit"
#
# [outcomes.bad]
# activities = ["Death", "Default"]
# ruled_out_by = ["Cure"]  # a case with neither is still open
"""
_XES = ["[source]", "# An XES log names its own cases, activities and times."]
_OMOP = [
    "[source.omop]",
    'case = "person"  # or "visit"',
    '# tables = ["visits", "conditions", "drugs", "procedures", "measurements", "death"]',
    '# concept_sets."GI bleed" = { concepts = [192671] }  # these concepts and their descendants become one activity',
]


def draft(path: Path) -> str:
    """A study that reads the file. Where the file leaves something open, a line marked CHECK says so."""
    path, cases = Path(path), 1000
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    if is_omop(path):
        lines = _OMOP
    elif path.is_dir():
        raise InputError(f"{path} is a folder, and has no OMOP table of persons. Name one of its files.")
    elif is_xes(path):
        lines = _XES
    else:
        tables = open_tables(path)
        table = max(tables, key=lambda table: (_recognised(table) is not None, len(table.columns) * len(table.lines)))
        lines, cases = _source(table, [other.sheet for other in tables if other is not table])
    name = re.sub(r"[^a-z0-9]+", "_", "_".join(map(plain, re.split(r"[\W_]+", path.absolute().name.partition(".")[0]))))
    head = [f"# A study of {_toml(path.absolute().name)}.", f"dataset = {_toml(name.strip('_')[:40] or 'main')}", ""]
    return "\n".join([*head, *lines, _METHODS.format(support=min(10, max(cases // 10, 1)))])


def _toml(value: str | Iterable[str]) -> str:
    """JSON's strings are TOML's too. A long list is wrapped."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    items = list(map(_toml, value))
    if len(flat := f"[{', '.join(items)}]") < 80:
        return flat
    step = max(90 // (max(map(len, items)) + 2), 1)
    return "[\n" + "".join(f"    {', '.join(items[at : at + step])},\n" for at in range(0, len(items), step)) + "]"


def _comment(lines: str) -> str:
    return "\n".join(f"# {line}" for line in lines.split("\n"))


def _recognised(table: Table) -> Layout | None:
    try:
        return lay_out(table, Source())
    except InputError:
        return None


def _source(table: Table, other_sheets: list[str | None]) -> tuple[list[str], int]:
    lines = ["[source]"]
    if table.sheet and other_sheets:
        lines.append(
            f"sheet = {_toml(table.sheet)}  # or a list; also here: {', '.join(_toml(str(s)) for s in other_sheets)}"
        )
    layout, doubt = _recognised(table), ""
    shape = None if layout else guess_shape(table)
    if shape and not shape.wide:
        layout, doubt = lay_out(table, Source.parse(shape.roles)), "  # CHECK: a guess"
    if layout:
        case, times = layout.case[0], [*layout.events[0].time, *layout.events[0].end]
        return lines + _long(table, layout, doubt, shape) + _cells(table, times, layout.attributes), len(
            table.columns[case].texts
        )
    assert shape
    used = {*shape.roles.values(), *shape.dates, *(name for series in shape.series for name in series.columns)}
    return lines + _wide(table, shape, _cells(table, shape.dates, [n for n in table.columns if n not in used])), len(
        table.lines
    )


def _long(table: Table, layout: Layout, doubt: str, shape: Shape | None) -> list[str]:
    event, guessed = layout.events[0], shape.roles if shape else {}
    roles = {
        "case": (layout.case, "one episode of care; a list of columns if it takes several"),
        "patient": (layout.patient, "the person, who may have several cases"),
        "activity": (event.activity, "what happened"),
        "time": (event.time, "when it started"),
        "clock": (event.clock and [event.clock], "its time of day"),
        "end": (event.end, "when it ended"),
        "end_clock": (event.end_clock and [event.end_clock], "its time of day"),
        "event_id": (layout.event_id, "a later row with this id corrects the event"),
        "order": (layout.order and [layout.order], "settles ties in time"),
    }
    lines = [
        f"{role} = {_toml(names[0])}{doubt if role in guessed else f'  # {meaning}'}"
        for role, (names, meaning) in roles.items()
        if names
    ]
    if event.value:
        lines.append(f"# {_toml(event.value)} is read as the event's value.")
    if not layout.order:
        lines.append('# order = "row position"  # events at the same time fall by name, or by this, or by a column')
    if layout.event_attributes:
        lines += [
            "",
            "# The other columns become attributes of events. Leave out any that name a person:",
            "# ignore = []",
        ]
    if constant := [name for name in layout.event_attributes if constant_in_case(table, layout.case[0], name)]:
        lines += ["# These never vary within a case in this file. To group cases by them, make them the case's:"]
        lines += [_comment(f"case_attributes = {_toml(constant)}")]
    return lines


def _wide(table: Table, shape: Shape, cells: list[str]) -> list[str]:
    lines = [
        'rows = "cases"  # a registry: a later row for a case replaces the earlier one',
        f"case = {_toml(shape.roles['case'])}  # CHECK: the key of a row; a list of columns if it takes several",
        *([f"patient = {_toml(shape.roles['patient'])}"] if "patient" in shape.roles else []),
        "# Columns that give no event become attributes of the case. Leave out any that name a person:",
        "# ignore = []",
        '# labels.COLUMN = { 1 = "Cure", 2 = "Default" }',
        "# ranges.COLUMN = [0, 120]",
        *cells,
    ]
    coded = {
        date: code
        for date in shape.dates
        for code in table.columns
        if plain(date) in (f"{plain(code)}date", f"date{plain(code)}")
    }
    for name in shape.dates if shape.anchor or not shape.series else ():
        what = f"activity = {_toml(coded[name])}" if name in coded else f"name = {_toml(name)}"
        lines += ["", "[[source.events]]", what, f"time = {_toml(name)}"]
    for series in shape.series:
        lines += ["", "[[source.events]]", f"activity = {_toml(series.pattern or series.columns)}"]
        if series.stem and len(shape.series) > 1:
            lines.append(f'name = {_toml(series.stem)}  # put before each activity, as in "name: cell"')
        if shape.anchor:
            lines.append(f"time = {_toml(shape.anchor)}  # CHECK: the date that the columns count from")
        lines.append('every = "1 month"  # CHECK: from one column to the next; or a span, such as "30d"')
        lines.append('# after = "1 month"  # if the first column is itself later')
    return lines


def _cells(table: Table, times: Iterable[str], attributes: Iterable[str]) -> list[str]:
    """The settings that say how cells are written, where the file shows them or needs them."""
    times, attributes = list(times), list(attributes)
    written = [Written(table.columns[name].texts) for name in times]
    orders = {order for dates in written for order in dates.orders()}
    lines = []
    if len(orders) == 1:
        lines.append(f"date_order = {_toml(*orders)}")
    elif orders or any(dates.ambiguous() for dates in written):
        lines.append('# date_order = "day-first"  # CHECK: needed, as the dates do not settle it; or "month-first"')
    if any(dates.short_year() for dates in written):
        lines.append("# first_year = 1950  # CHECK: needed, as years have two digits; the earliest that they can be")
    if times and not has_dates(table, times[0]):
        lines.append('# time_unit = "d"  # CHECK: needed if times are numbers counted from zero; s, min, h, d, w or y')
    numbers = [table.columns[name] for name in attributes if suggested_type(table.columns[name]) == "number"]
    written_numbers = [column.texts for column in numbers if not column.type]
    shown = {mark for texts in written_numbers for mark in shown_marks(texts)}
    if shown == {","}:
        lines.append('decimal = ","')
    elif len(shown) != 1 and any(ambiguous(texts).any() for texts in written_numbers):
        lines.append('# decimal = ","  # CHECK: the numbers do not settle it; or "."')
    if found := [
        mark
        for mark in ("NA", "N/A", "NULL", "NaN")
        if np.any([matches(table.columns[n].texts, mark).any() for n in attributes])
    ]:
        lines.append(f"# missing = {_toml(found)}  # if these mean no value in columns of text too")
    if numbers:
        lines.append(
            _comment(f"Read as numbers. List here any that are codes:\ntext = {_toml(c.name for c in numbers)}")
        )
    return ["", *lines] if lines else []
