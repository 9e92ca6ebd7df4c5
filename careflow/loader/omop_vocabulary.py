"""OMOP's vocabulary tables, streamed: they have tens of millions of rows, and few are needed."""

import csv
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from careflow.errors import InputError
from careflow.study.omop import ConceptSet

_ID = pa.float64()  # reads 10204.0 and 1e+05 too, and holds every concept id exactly
_HEAD_BYTES = 1 << 16


def concept_names(path: Path, concepts: Collection[int]) -> dict[int, str]:
    rows = _matching(path, {"concept_id": _ID, "concept_name": pa.string()}, concepts)
    return {int(concept): name for concept, name in rows if name and name.strip()}


def members(sets: Mapping[str, ConceptSet], ancestry: Path | None) -> dict[str, set[int]]:
    """The concepts in each set. `ancestry` is the CONCEPT_ANCESTOR table, which lists descendants at any depth."""
    below: dict[int, set[int]] = {c: set() for s in sets.values() if s.descendants for c in (*s.concepts, *s.exclude)}
    if below:
        if not ancestry:
            raise InputError(
                "Concept sets include descendants, but the folder has no CONCEPT_ANCESTOR table. "
                "Add it, or set descendants = false in each set."
            )
        columns = {"ancestor_concept_id": _ID, "descendant_concept_id": _ID}
        for ancestor, descendant in _matching(ancestry, columns, below):
            if descendant is not None:
                below[int(ancestor)].add(int(descendant))

    def closed(concepts: tuple[int, ...], descendants: bool) -> set[int]:
        return set(concepts).union(*(below[concept] for concept in concepts if descendants))

    return {name: closed(s.concepts, s.descendants) - closed(s.exclude, s.descendants) for name, s in sets.items()}


def _matching(path: Path, columns: dict[str, pa.DataType], wanted: Collection[int]) -> Iterator[tuple]:
    """The rows whose first column is one of the wanted ids."""
    ids = pa.array(wanted, pa.int64()).cast(_ID, safe=False)
    read = _parquet if path.suffix.lower() == ".parquet" else _delimited
    try:
        for batch in read(path, columns):
            batch = batch.filter(pc.is_in(batch.column(0).cast(_ID), ids))
            cells = (
                column.cast(kind).to_pylist() for column, kind in zip(batch.columns, columns.values(), strict=True)
            )
            yield from zip(*cells, strict=True)
    except (pa.ArrowException, OSError, UnicodeError, csv.Error) as error:
        raise InputError(
            f"{path.name} cannot be read: {str(error)[:200]}. A vocabulary table must be Parquet, or UTF-8 text that "
            "is plain or ends in .gz, .bz2 or .zst."
        ) from None


def _spelt(path: Path, header: list[str], columns: Collection[str]) -> list[str]:
    spelling = {name.strip().lower(): name for name in header}
    if absent := [name for name in columns if name not in spelling]:
        raise InputError(f'{path.name} has no column "{absent[0]}" in its first line.')
    return [spelling[name] for name in columns]


def _parquet(path: Path, columns: dict[str, pa.DataType]) -> Iterator[pa.RecordBatch]:
    with pyarrow.parquet.ParquetFile(path) as file:
        names = _spelt(path, file.schema_arrow.names, columns)
        for batch in file.iter_batches(columns=names):
            yield batch.select(names)


def _delimited(path: Path, columns: dict[str, pa.DataType]) -> Iterator[pa.RecordBatch]:
    with pa.input_stream(str(path)) as stream:
        line = (stream.read(_HEAD_BYTES).splitlines() or [b""])[0].decode("utf-8-sig")
    separator = max(",;\t|", key=line.count)
    names = _spelt(path, next(csv.reader([line], delimiter=separator)), columns)
    quoting = separator != "\t" or '"' in line  # Athena's files have tabs, and their quotes are ordinary text
    with pa.input_stream(str(path)) as stream:
        yield from pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(block_size=1 << 22),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quoting and '"', newlines_in_values=quoting),
            pyarrow.csv.ConvertOptions(
                include_columns=names, column_types=dict(zip(names, columns.values(), strict=True))
            ),
        )
