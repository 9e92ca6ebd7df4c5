"""Parquet files and pandas frames, whose typed cells are written as a clean CSV would have them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.cells import Column, Table
from careflow.loader.files import check_size

MAX_CELLS = 1_000_000_000
_AS_WRITTEN = {"time": "time_as_written", "end": "end_as_written"}


def read_parquet(data: bytes, file: str) -> Table:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        meta = parquet.metadata
        check_size(file, sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)), len(data))
        if meta.num_rows * meta.num_columns > MAX_CELLS:
            raise InputError(f"{file} has more than {MAX_CELLS:,} cells, the limit for one file. Split it.")
        cells = pyarrow.parquet.read_table(pa.BufferReader(data), read_dictionary=parquet.schema_arrow.names)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from None
    # An export gives each time twice, as a typed instant cannot say how it was written.
    names = cells.column_names
    sources = {name: name for name in names if name not in _AS_WRITTEN.values()}
    sources |= {name: own for name, own in _AS_WRITTEN.items() if own in names}
    columns = [_column(name, cells[own], file) for name, own in sources.items() if not own.startswith("__index_level_")]
    return Table.of(file, columns, np.arange(cells.num_rows) + 1)


def from_frame(frame: pd.DataFrame, file: str) -> Table:
    """A frame's columns, and its index where that has a name. Lines count its rows from 1."""
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    series = [*((name, frame.index.get_level_values(name)) for name in index), *frame.items()]
    return Table.of(
        file, [_column(str(name), _arrow(cells), file) for name, cells in series], np.arange(len(frame)) + 1
    )


def _arrow(cells: Any) -> pa.Array:
    """Arrow would give a column of datetime objects the first one's zone, so objects are written out one by one."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.array.codes
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), _arrow(cells.array.categories))
    if cells.dtype.kind in "iufbM" or pd.api.types.infer_dtype(cells) == "string":
        return pa.array(cells, from_pandas=True)
    written = [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in cells]
    return pa.array(written, pa.string(), mask=np.asarray(cells.isna()))


def _column(name: str, cells: pa.Array | pa.ChunkedArray, file: str) -> Column:
    if pa.types.is_nested(cells.type) or pa.types.is_duration(cells.type) or pa.types.is_null(cells.type):
        cells = _arrow(pd.Series(cells.to_pylist(), dtype=object))
    if not len(cells):
        return Column.of(name, pa.array([], pa.string()))
    try:
        encoded = pc.dictionary_encode(cells)
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        values = encoded.dictionary
        texts = _texts(values)
    except pa.ArrowException:
        raise InputError(f'{file}: the column "{name}" holds {cells.type}, not text, numbers or times.') from None
    number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
    column = Column.of(name, pa.DictionaryArray.from_arrays(encoded.indices, texts), "number" if number else None)
    return column.take()  # a categorical may list values that no row has


def _texts(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):  # whole numbers, such as ids beside a blank, get no point or exponent
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values.cast(pa.float64())), 2.0**53))
        digits = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()))
    if pa.types.is_timestamp(values.type):
        return _times(values)
    return values.cast(pa.string())


def _times(values: pa.Array) -> pa.Array:
    """A column of midnights with no zone is how a frame holds dates."""
    if values.type.tz:
        zoned = pd.DatetimeIndex(values.to_pandas())
        local = zoned.tz_localize(None)
        shifts, seconds = pd.factorize((local - zoned.tz_convert(None)).total_seconds().fillna(0))
        offsets = [
            f"{'-' if s < 0 else '+'}{abs(s) // 3600:02.0f}:{abs(s) // 60 % 60:02.0f}:{abs(s) % 60:02.0f}"
            for s in seconds
        ]
        return pc.binary_join_element_wise(
            pa.array(local).cast(pa.string()), pa.array(offsets, pa.string()).take(shifts), ""
        )
    for unit, short in (("day", pa.date32()), ("second", pa.timestamp("s"))):
        if pc.floor_temporal(values, unit=unit).equals(values):
            return values.cast(short).cast(pa.string())
    return values.cast(pa.string())
