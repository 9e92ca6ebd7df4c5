"""Case-level tables out to CSV, Parquet and XES files."""

import codecs
import gzip
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import mkstemp
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from careflow.errors import CareflowError
from careflow.loader.export_columns import Times, attributes, event_fields, in_use, typed
from careflow.loader.xes_writer import xes_chunks
from careflow.progress import Progress, silent
from careflow.spreadsheet import inert

TABLE_FORMATS = (".csv", ".csv.gz", ".parquet")
EVENT_FORMATS = (*TABLE_FORMATS, ".xes", ".xes.gz")
_BATCH = 250_000


def format_of(path: Path, formats: tuple[str, ...]) -> str:
    """One of csv, parquet and xes, from the file's name."""
    for ending in formats:
        if path.name.lower().endswith(ending):
            return ending.split(".")[1]
    raise CareflowError(f'Cannot tell how to write "{path.name}". End its name in one of {", ".join(formats)}.')


def write_events(cases: pd.DataFrame, events: pd.DataFrame, path: Path, progress: Progress = silent) -> None:
    """Write frames shaped like `Timelines`'. Only `case`, and `_case`, `activity` and `time`, are required."""
    kind = format_of(path, EVENT_FORMATS)
    if not events["_case"].is_monotonic_increasing:
        events = events.sort_values("_case", kind="stable")

    def report(done: int) -> None:
        progress(f"Writing {path.name}", done, len(events))

    with _replacing(path) as file:
        if kind == "xes":
            file.writelines(xes_chunks(cases, events, report))
        else:
            _WRITERS[kind](_event_batches(cases, events, kind == "parquet", report), file)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame of text and numbers."""
    write = _WRITERS[format_of(path, TABLE_FORMATS)]
    with _replacing(path) as file:
        write(iter([pa.table({name: typed(frame[name]) for name in frame})]), file)


def _event_batches(
    cases: pd.DataFrame, events: pd.DataFrame, instants: bool, report: Callable[[int], None]
) -> Iterator[pa.Table]:
    """One row an event. A typed instant holds no offset, so it is followed by the time as written."""
    owner = events["_case"].to_numpy("int64")
    ids = {name: typed(cases[name]) for name in ("case", "patient") if name == "case" or in_use(cases, name)}
    of_case = {f"case:{name}": values for name, values in attributes(cases).items()}
    of_event = event_fields(events) | attributes(events)
    activity = typed(events["activity"])
    times = {name: Times(events, name) for name in ("time", "end") if name == "time" or in_use(events, name)}
    for start in range(0, max(len(events), 1), _BATCH):
        rows = slice(start, start + _BATCH)
        columns = {name: values.take(owner[rows]) for name, values in ids.items()} | {"activity": activity[rows]}
        for name, column in times.items():
            if instants:
                columns[name] = column.instants(rows)
            columns[f"{name}_as_written" if instants else name] = column.written(rows)
        rest = [(name, values[rows]) for name, values in of_event.items()]
        for name, values in rest + [(name, values.take(owner[rows])) for name, values in of_case.items()]:
            while name in columns:
                name = f"attr_{name}"
            columns[name] = values
        yield pa.table(columns)
        report(min(rows.stop, len(events)))


def _decoded(batch: pa.Table, change: Callable[[pa.Array], pa.Array] = lambda text: text) -> pa.Table:
    """Plain text in place of dictionaries, with a change made to the header and to each text."""

    def plain(array: pa.Array) -> pa.Array:
        if not pa.types.is_dictionary(array.type):
            return array
        if len(array.dictionary) > len(array):  # ids, of which a batch has only some
            return change(array.dictionary.take(array.indices))
        return change(array.dictionary).take(array.indices)

    arrays = [plain(column.combine_chunks()) for column in batch.columns]
    return pa.table(arrays, change(pa.array(batch.column_names)).to_pylist())


def _write_parquet(batches: Iterator[pa.Table], file: Any) -> None:
    first = _decoded(next(batches))
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], map(_decoded, batches)):
            writer.write_table(table)


def _write_csv(batches: Iterator[pa.Table], file: Any) -> None:
    first = next(batches)  # its dictionaries hold the text of every batch
    texts = [column.chunk(0).dictionary for column in first.columns if pa.types.is_dictionary(column.type)]
    if not all(
        pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in [pa.array(first.column_names), *texts]
    ):
        file.write(codecs.BOM_UTF8)  # or Excel garbles the accents
    for batch in chain([first], batches):
        pyarrow.csv.write_csv(_decoded(batch, inert), file, pyarrow.csv.WriteOptions(include_header=batch is first))


_WRITERS = {"csv": _write_csv, "parquet": _write_parquet}


@contextmanager
def _replacing(path: Path) -> Iterator[Any]:
    """A file that takes the place of `path` once it is whole. Only its owner can read it."""
    try:
        handle, partial = mkstemp(dir=path.parent, prefix=".careflow-", suffix=".partial")
        try:
            with os.fdopen(handle, "wb") as file:
                if path.suffix.lower() == ".gz":
                    with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                        yield packed
                else:
                    yield file
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise CareflowError(f'Cannot write "{path}": {error.strerror or error}.') from None
