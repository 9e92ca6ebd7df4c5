"""Open a table, whichever format it is in."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from careflow.errors import InputError
from careflow.loader.cells import Table
from careflow.loader.dbf import read_dbf
from careflow.loader.delimited import read_delimited
from careflow.loader.files import content
from careflow.loader.typed import read_parquet
from careflow.loader.workbook import Workbook

SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".dbf")
_FOREIGN = (".dbc", ".sav", ".dta", ".sas7bdat", ".xpt", ".rds", ".rdata", ".json", ".xml", ".pdf", ".mdb", ".accdb")


def open_tables(path: Path, sheets: Sequence[str] = (), header_line: int | None = None) -> list[Table]:
    """The table in a file. A workbook gives the sheets that are named, or else each visible one."""
    data, suffix = content(path)
    if suffix in _FOREIGN:
        raise InputError(f"{path.name}: {suffix} files cannot be read. Convert it to CSV, Excel, Parquet or DBF.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        book = Workbook(data, path.name)
        if absent := [sheet for sheet in sheets if sheet not in book.sheets]:
            raise InputError(f'{path.name} has no sheet "{absent[0]}". Its sheets are {", ".join(book.sheets)}.')
        tables = [book.table(sheet, header_line) for sheet in sheets or book.visible]
        if not any(table.columns for table in tables):
            raise InputError(f"{path.name} has no line of column names. Is it empty?")
        return [table for table in tables if table.columns]
    if suffix == ".parquet" or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return [read_parquet(data, path.name)]
    if suffix == ".dbf":
        return [read_dbf(data, path.name)]
    return [read_delimited(data, path.name, header_line)]


def only_table(path: Path, needs: Sequence[str] = ()) -> Table:
    """The first table in a file that has the columns needed, provided that all its rows are whole."""
    tables = open_tables(path)
    fitting = [table for table in tables if all(map(table.find, needs))]
    if not fitting:
        absent = next(name for name in needs if not tables[0].find(name))
        raise InputError(f'{tables[0].file} has no column "{absent}". Its columns are {tables[0].listing()}.')
    table = fitting[0]
    if table.broken:
        line, _, reason = table.broken[0]
        raise InputError(f"{table.file}, line {line}: the row {reason}.")
    return table


def read_table(path: Path, needs: Sequence[str] = ()) -> pd.DataFrame:
    """A small table as text, with None for blanks, indexed by line. The columns in `needs` are spelt as there."""
    table = only_table(Path(path), needs)
    spelling = {table.find(name): name for name in needs}
    cells = {spelling.get(name, name): column.arrow().to_pylist() for name, column in table.columns.items()}
    return pd.DataFrame(cells, index=pd.Index(table.lines, name="line"), dtype=object)
