"""Read all the files of a load. Nothing is written here, so a bad file costs nothing."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from careflow.errors import InputError
from careflow.loader.build import build, settle
from careflow.loader.extract import EventTable, Extract
from careflow.loader.files import COMPRESSED
from careflow.loader.reading import Reading
from careflow.loader.routing import claims, route_file, route_frame
from careflow.loader.rows import Rows
from careflow.loader.tables import SUFFIXES
from careflow.loader.typed import from_frame
from careflow.progress import Progress, silent
from careflow.study.source import Source


def read(
    inputs: Sequence[Path | pd.DataFrame],
    source: Source,
    sources: Mapping[str, Source],
    settled: dict[str, Any],
    folder: Path,
    progress: Progress = silent,
) -> Extract:
    """`settled` is what the dataset's last load returned, and `folder` is the study's."""
    reading = Reading(settled, folder)
    items = list(_items(inputs, source, sources, reading))
    opened: list[Rows | EventTable] = []
    for done, item in enumerate(items):
        progress("Reading", done, len(items) + 1)
        opened += _open(item, done + 1, source, sources, reading, progress)
    progress("Reading", len(items), len(items) + 1)
    settle([rows for rows in opened if isinstance(rows, Rows)])
    tables = []
    while opened:  # each table's cells are let go as soon as it is built
        first = opened.pop(0)
        tables.append(build(first) if isinstance(first, Rows) else first)
    pa.default_memory_pool().release_unused()
    progress("Reading", len(items) + 1, len(items) + 1)
    return reading.extract(tables)


def _format(path: Path) -> str:
    """The suffix that says what a file holds, under any compression."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def is_xes(path: Path) -> bool:
    return _format(path) == ".xes"


def is_omop(path: Path) -> bool:
    """Whether this is a folder with the table of persons that every OMOP CDM has."""
    return path.is_dir() and any(file.name.lower().partition(".")[0] == "person" for file in path.iterdir())


def _items(
    inputs: Sequence[Path | pd.DataFrame], source: Source, sources: Mapping[str, Source], reading: Reading
) -> Iterator[Path | pd.DataFrame]:
    """Frames, files and OMOP folders. Any other folder stands for its files, apart from lookup files."""
    every = [source, *sources.values()]
    lookups = {Path(lookup.file).name for one in every for lookup in one.lookups.values()}
    for item in inputs:
        if isinstance(item, pd.DataFrame) or (is_omop(item) and not any(one.files for one in every)):
            yield item
        elif not item.exists():
            raise InputError(f"There is no file {item}.")
        elif item.is_dir():
            yield from _files(item, every, lookups, reading)
        elif len(inputs) == 1 or item.name not in lookups or any(claims(one, item) for one in every):
            yield item


def _files(folder: Path, every: list[Source], lookups: set[str], reading: Reading) -> list[Path]:
    """Where all sources say which files they read, only those. Hidden files and Excel's lock files are no data."""
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith((".", "~$"))]
    stated = [source for source in every if source.model_fields_set]
    by_name = bool(stated) and all(source.files for source in stated)
    chosen = []
    for path in files:
        table = (
            _format(path) in SUFFIXES or is_xes(path) or path.suffix.lower() == ".zip"
        ) and path.name not in lookups
        if any(claims(source, path) for source in every) or (table and not by_name):
            chosen.append(path)
        elif table:
            reading.note(f"files not read, as no source names them: {path.name}", 1)
    if not chosen:
        raise InputError(f"The folder {folder} has no file that the study can read.")
    return chosen


def _open(
    item: Path | pd.DataFrame,
    number: int,
    source: Source,
    sources: Mapping[str, Source],
    reading: Reading,
    progress: Progress,
) -> Sequence[Rows | EventTable]:
    if isinstance(item, pd.DataFrame):
        routes = route_frame(from_frame(item, f"frame {number}"), source, sources)
        return [Rows(table, reader, reading, name) for table, reader, name in routes]
    if item.is_dir():
        from careflow.loader.omop import read_omop

        return read_omop(item, source, reading, progress)
    if is_xes(item):
        from careflow.loader.xes import read_xes

        claiming: list[tuple[str | None, Source]] = [(n, one) for n, one in sources.items() if claims(one, item)]
        return [
            rows for name, one in claiming or [(None, source)] for rows in read_xes(item, one, reading, progress, name)
        ]
    return [
        Rows(table, reader, reading, name, item) for table, reader, name in route_file(item, source, sources, reading)
    ]
