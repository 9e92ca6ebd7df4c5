"""An attribute's name and type. Both are settled when it is first seen, and later loads obey them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from careflow.errors import InputError, StudyError
from careflow.frames import attribute_name, is_attribute
from careflow.loader.cells import matches, plain
from careflow.loader.numbers import BOOLEAN, LEADING_ZERO, NO_VALUE, marks, suggested_type
from careflow.loader.rejects import quoted
from careflow.loader.rows import Rows

_MISFIT = "is not {}, as the column's other values are. List it under `missing`, or list the column under `text`"


def stored_names(rows: Rows) -> dict[str, str]:
    """The name that each attribute column is stored under. "AGE" joins an "Age" of an earlier load."""
    given = rows.layout.attributes
    own = set(given.values())
    names = {column: _stored(name, own) for column, name in given.items()}
    earlier = {plain(name): name for name in rows.reading.types if name not in names.values()}
    for column, name in names.items():
        if name not in rows.reading.types and _alike(name, earlier.get(plain(name), "")):
            names[column] = earlier.pop(plain(name))
    if len({names[column] for column in rows.layout.case_attributes}) < len(rows.layout.case_attributes):
        raise InputError(
            f"{rows.table.file} gives a case attribute both with and without `case:`. Put one under `ignore`."
        )
    return names


def _stored(name: str, others: set[str]) -> str:
    """An export calls an attribute by its stored name, which must not gain a second prefix when it comes back."""
    bare = name.removeprefix("attr_")
    return name if bare != name and not is_attribute(bare) and bare not in others else attribute_name(name)


def _alike(one: str, other: str) -> bool:
    """Differing in case and word breaks only: "CD4+" is not "CD4-"."""
    return len({name.casefold().replace("_", "").replace(" ", "") for name in (one, other)}) == 1


def settle_types(tables: Sequence[Rows]) -> None:
    """Give a type to each attribute that has none yet, going by all the tables of a load."""
    suggested = defaultdict(set)
    for rows in tables:
        types, source = rows.reading.types, rows.source
        text = rows.by_column(dict.fromkeys(source.text))
        ranged = [name for name, bounds in rows.ranges.items() if isinstance(bounds[0], float)]
        numbers = rows.by_column(dict.fromkeys([*source.numbers, *ranged]))
        for column, name in stored_names(rows).items():
            if column in text or (rows.labelled(column) and column not in numbers):
                types[name] = "text"
            elif column in numbers and types.setdefault(name, "number") != "number":
                raise StudyError(
                    f'"{column}" is already stored as {types[name]}, so it cannot be read as numbers. '
                    "Load all the files into a new dataset, or forget this one first."
                )
            elif name not in types and (kind := suggested_type(rows.cells(column))):
                suggested[name].add(kind)
                _note_near_numbers(rows, column, kind)
    for name, kinds in suggested.items():
        tables[0].reading.types.setdefault(name, kinds.pop() if len(kinds) == 1 else "text")


def _note_near_numbers(rows: Rows, name: str, kind: str) -> None:
    column = rows.cells(name)
    if kind == "text" and column.type != "text" and len(column.texts) < 100_000:
        if matches(column.texts, r"[\d.,]+ ?(?:%|[a-zµ]{1,4}(?:/\pL{1,4})?)").all():
            rows.reading.note(f'cells in "{name}" that have a unit, and so are text', column.filled.sum())
        words = ~np.logical_or(*marks(column.texts)) & ~matches(column.texts, NO_VALUE)
        if 0 < (count := column.spread(words, False).sum()) < column.filled.sum() / 2:
            example = quoted(column.texts.filter(pa.array(words))[0].as_py())
            rows.reading.note(f'cells such as {example} that make "{name}" text, though most of it is numbers', count)


def attribute_values(rows: Rows, column: str, name: str) -> Any:
    """One value a row, of the type settled for the stored name."""
    kind = rows.reading.types.get(name)
    if kind == "text":
        return rows.cells(column).categorical()
    cells = rows.without_no_value(column)
    dropped = rows.cells(column).filled.sum() - cells.filled.sum()
    rows.reading.note(f'cells such as NA in "{column}" that were read as blank', dropped)
    if kind == "number":
        code = cells.spread(matches(cells.texts, rf"{LEADING_ZERO}|\d{{16,}}"), False)
        if column not in rows.by_column(dict.fromkeys(rows.source.numbers)) and column not in rows.ranges:
            rows.reject(code, column, _MISFIT.format("a plain number"))
        return rows.numbers(column, _MISFIT.format("a number"))
    if kind == "boolean":
        fits = cells.spread(matches(cells.texts, BOOLEAN), False)
        rows.reject(cells.filled & ~fits, column, _MISFIT.format("true or false"))
        return pd.arrays.BooleanArray(cells.spread(matches(cells.texts, "(?i:true)"), False), ~fits)
    return cells.categorical()
