"""Ways to reshape a table's cells, for the formats that are not plain tables."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from careflow.loader.cells import Column, Table


def blank(name: str, count: int) -> Column:
    return Column(name, np.full(count, -1, np.int8), pa.array([], pa.string()))


def constant(text: str, count: int) -> Column:
    return Column(text, np.zeros(count, np.int8), pa.array([text]), "text")


def at(column: Column, rows: np.ndarray) -> Column:
    """The cells in these rows, and a blank for row -1."""
    return replace(column, codes=np.append(column.codes, np.int8(-1))).take(rows)


def only(column: Column, wanted: np.ndarray) -> Column:
    """Blank, except in the rows that are marked."""
    return at(column, np.where(wanted, np.arange(len(wanted)), -1))


def repeated(table: Table, rows: np.ndarray) -> Table:
    """These rows, each as often as it is listed."""
    return replace(table, columns={name: c.take(rows) for name, c in table.columns.items()}, lines=table.lines[rows])


def with_columns(table: Table, columns: dict[str, Column]) -> Table:
    return replace(table, columns=table.columns | {name: replace(c, name=name) for name, c in columns.items()})
