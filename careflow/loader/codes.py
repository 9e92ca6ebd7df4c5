"""Codes in cells: those that mean no value, and those that stand for a label. 03, 3 and 3.0 are one code."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.cells import Column, tidy
from careflow.loader.tables import only_table
from careflow.study.source import Lookup


def _bare(codes: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(codes, r"^(-?)0*(\d+?)(?:[.,]0)?$", r"\1\2")


def _array(texts: Iterable[str]) -> pa.Array:
    return tidy(pa.array(list(texts), pa.string()))


def without_missing(column: Column, missing: Iterable[str]) -> Column:
    unwanted = pc.is_in(_bare(column.texts), _bare(_array(missing)))
    return column.without(unwanted.to_numpy(zero_copy_only=False))


def label_texts(texts: pa.Array, labels: Mapping[str, str]) -> pa.Array:
    """Each text's label, or null. A code spelt just so comes first, as ICD has both 0389 and 389."""
    codes, names = _array(labels), _array(labels.values())
    loose: dict[str, str | None] = {}
    for code, name in zip(_bare(codes).to_pylist(), names.to_pylist(), strict=True):
        loose[code] = name if loose.get(code, name) == name else None
    alike = pa.array(loose.values(), pa.string()).take(pc.index_in(_bare(texts), pa.array(loose, pa.string())))
    return pc.coalesce(names.take(pc.index_in(texts, codes)), alike)


def look_up(lookup: Lookup, path: Path) -> dict[str, str]:
    """The labels in a lookup file."""
    table = only_table(path, (lookup.code, lookup.label))
    codes, names = (table.columns[table.find(name) or name].arrow().to_pylist() for name in (lookup.code, lookup.label))
    labels: dict[str, str] = {}
    for line, code, name in zip(table.lines, codes, names, strict=True):
        if code and name and labels.setdefault(code, name) != name:
            raise InputError(f'{table.file}, line {line}: the code "{code}" is both "{labels[code]}" and "{name}".')
    return labels
