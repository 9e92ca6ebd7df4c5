"""Which sources read a file: the named ones that claim it, or else the main one."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from careflow.errors import InputError
from careflow.loader.cells import Table
from careflow.loader.layout import Layout, NoSuchColumn, lay_out
from careflow.loader.reading import Reading
from careflow.loader.tables import open_tables
from careflow.study.source import Source

type Route = tuple[Table, Source, str | None]  # a table, a source that reads it, and that source's name


def claims(source: Source, path: Path) -> bool:
    """Whether one of the source's `files` patterns matches the end of the path, in any case."""
    return any(
        fnmatchcase(f"/{path.absolute().as_posix()}".lower(), f"*/{glob}".lower())
        for glob in source.files
        if "/" in glob
    ) or any(fnmatchcase(path.name.lower(), glob.lower()) for glob in source.files)


def route_file(path: Path, main: Source, sources: Mapping[str, Source], reading: Reading) -> list[Route]:
    opened = cache(lambda sheets, header_line: open_tables(path, sheets, header_line))

    def fitting(source: Source) -> list[Table]:
        return _fitting(opened(source.sheet, source.header_line), source)

    routes: list[Route] = []
    for name, source in sources.items():
        if claims(source, path):
            routes += [(table, source, name) for table in fitting(source)]
    by_columns = {name: source for name, source in sources.items() if not source.files}
    for name, source in by_columns.items():
        try:
            routes += [(table, source, name) for table in fitting(source) if _telling(source)]
        except NoSuchColumn:
            continue
    if not routes:
        try:
            routes = [(table, main, None) for table in fitting(main)]
        except NoSuchColumn as error:
            raise NoSuchColumn(f"{error}{_no_source(sources)}") from None
    _check_choice(routes, main, sources)
    if routes[0][0].sheet and not any(source.sheet for _, source, _ in routes):
        read = {table.sheet for table, _, _ in routes}
        for table in opened((), routes[0][1].header_line):
            if table.sheet not in read and len(table.columns) > 1:
                reading.note(f"rows not read in {table.file}, whose columns fit no source", len(table.lines))
    return routes


def route_frame(table: Table, main: Source, sources: Mapping[str, Source]) -> list[Route]:
    """A frame has no file name, so only its columns count."""
    routes: list[Route] = [(table, s, name) for name, s in sources.items() if _telling(s) and _layout(table, s)]
    routes = routes or [(table, main, None)]
    _check_choice(routes, main, {name: source.model_copy(update={"files": ()}) for name, source in sources.items()})
    return routes


def _layout(table: Table, source: Source) -> Layout | None:
    try:
        return lay_out(table, source)
    except NoSuchColumn:
        return None


def _telling(source: Source) -> bool:
    """A table of attributes that names none of them would fit any file with its ids."""
    return bool(source.rows == "events" or source.events or source.attributes or source.case_attributes or source.sheet)


def _fitting(tables: list[Table], source: Source) -> list[Table]:
    """The sheets that the source names, or else the only one that has its columns."""
    fitting = tables if source.sheet else [table for table in tables if _layout(table, source)]
    for table in fitting or [max(tables, key=lambda table: len(table.columns))]:
        lay_out(table, source)  # says which column is absent
    if len(fitting) > 1 and not source.sheet:
        names = ", ".join(f'"{table.sheet}"' for table in fitting)
        raise InputError(f"{fitting[0].file} is not the only sheet that fits. List those to read: sheet = [{names}].")
    return fitting


def _no_source(sources: Mapping[str, Source]) -> str:
    return f" Nor does it match any of the sources {', '.join(sources)}." if sources else ""


def _check_choice(routes: list[Route], main: Source, sources: Mapping[str, Source]) -> None:
    """Refuse where a table's events would be read twice, or perhaps by the wrong source."""
    readers: dict[tuple, str | None] = {}
    for table, source, name in routes:
        rivals = []
        if name is None and not main.model_fields_set:
            rivals = [other for other, rival in sources.items() if rival.activity and _layout(table, rival)]
        elif name and not sources[name].files and (main.activity or main.events) and _layout(table, main):
            rivals = ["[source]"]
        for event in lay_out(table, source).events if sources else ():
            first = readers.setdefault((table.file, event.name, event.activity, event.time), name)
            rivals += [first] if first and first != name else []
        if rivals:
            raise InputError(
                f"{table.file} has the columns of both {name or '[source]'} and {rivals[0]}. "
                "Say with `files` which source reads it."
            )
