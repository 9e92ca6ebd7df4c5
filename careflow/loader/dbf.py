"""dBASE tables, in which surveillance systems such as SINAN publish their records."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.cells import Column, Table
from careflow.loader.files import encoding

_FIELD = struct.Struct("11sc4xB15x")  # name, type, width
_LOGICAL = dict.fromkeys("TtYy", "true") | dict.fromkeys("FfNn", "false")


def read_dbf(data: bytes, file: str) -> Table:
    """Records have a fixed width, so each field is a slice of one array. A record's number is its line."""
    count, start, width = struct.unpack_from("<4xIHH", data.ljust(12, b"\0") if len(data) < 12 else data)
    fields = []
    for at in range(32, min(start, len(data)) - 32, 32):
        if data[at] == 0x0D:
            break
        fields.append(_FIELD.unpack_from(data, at))
    if not fields or 1 + sum(size for _, _, size in fields) > width or start + count * width > len(data):
        raise InputError(f"{file} is not a whole DBF file. Was its download or copy cut short?")
    records = np.frombuffer(data, np.uint8, count * width, start).reshape(count, width)
    kept = np.flatnonzero(records[:, 0] != ord("*"))  # a star marks a deleted record
    code = encoding(data[start : start + count * width], file)

    columns, at = [], 1
    for raw_name, kind, size in fields:
        name = raw_name.partition(b"\0")[0].decode(code, "replace")
        if kind not in b"CNFDL0":
            raise InputError(f'{file}: the field "{name}" is of the binary type {kind!r}. Save the table as CSV.')
        if size and kind != b"0":  # 0 is FoxPro's hidden field of flags
            cells = pa.py_buffer(np.ascontiguousarray(records[kept, at : at + size]))
            columns.append(_column(name, kind, pa.Array.from_buffers(pa.binary(size), len(kept), [None, cells]), code))
        at += size
    return Table.of(file, columns, kept + 1)


def _column(name: str, kind: bytes, cells: pa.Array, code: str) -> Column:
    encoded = cells.dictionary_encode()
    texts = pa.array([text.decode(code, "replace") for text in encoded.dictionary.to_pylist()], pa.string())
    column = Column.of(
        name, pa.DictionaryArray.from_arrays(encoded.indices, texts), "number" if kind in b"NF" else None
    )
    if kind == b"D":
        dates = pc.replace_substring(column.texts, "00000000", "")
        return column.rewrite(pc.replace_substring_regex(dates, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"))
    if kind == b"L":
        return column.rewrite(pa.array([_LOGICAL.get(text) for text in column.texts.to_pylist()], pa.string()))
    if kind in b"NF":  # stars stand for no number
        return column.rewrite(pc.replace_substring_regex(column.texts, r"^\*+$|\.0*$", ""))
    return column
