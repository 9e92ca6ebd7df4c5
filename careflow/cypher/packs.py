"""Derived tables kept in the graph as Arrow tables, in blocks of cases.

Reading a million events node by node takes seconds, and reading them packed takes a twentieth of that.
A load touches few blocks, so keeping a pack up to date costs what the load brought.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careflow.cypher.database import Database
from careflow.errors import InputError
from careflow.frames import with_columns

LAYOUT = "2"  # part of every recipe: change it when what is packed changes, and packs are built again
BLOCK = 2048  # serial numbers a block
_IDS = ("case", "patient")
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


@dataclass(frozen=True)
class Pack:
    """Two tables: one row a case, with its `_serial`, and any number of rows that belong to each `_case`."""

    database: Database
    dataset: str
    name: str

    def version(self, recipe: str) -> int:
        """The dataset's version that the pack is whole for. One made to another recipe is emptied."""
        [pack] = self.database.write("open_pack", **self._key, recipe=recipe)
        return pack["version"]

    def mark(self, version: int) -> None:
        self.database.write("mark_pack", **self._key, version=version)

    def read(
        self, serials: np.ndarray | None = None, filled: Collection[str] = ()
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Both tables, for these cases or for all. Integers and truth values are nullable, unless named as `filled`."""
        blocks = self._blocks(None if serials is None else np.unique(serials // BLOCK).tolist())
        if not blocks:
            raise InputError(f'Dataset "{self.dataset}" has no cases. Load some with `careflow load FILE`.')
        tables = [_joined(list(parts)) for parts in zip(*blocks.values(), strict=True)]
        if serials is not None:
            tables = [table.filter(pc.is_in(table["_serial"], pa.array(serials))) for table in tables]
        cases, rows = (_frame(table, {"_serial", *filled}) for table in tables)
        del blocks, tables
        pa.default_memory_pool().release_unused()  # Arrow would hold on to more than the frames take
        serial = rows.pop("_serial").to_numpy("int64")
        rows["_case"] = np.repeat(
            np.arange(len(cases)), np.diff(serial.searchsorted(cases["_serial"].to_numpy("int64")), append=len(rows))
        )
        return cases, rows

    def update(self, cases: pd.DataFrame, rows: pd.DataFrame) -> None:
        """Put these cases, sorted by serial, in place of their earlier versions."""
        serials = cases["_serial"].to_numpy("int64")
        owners = serials[rows["_case"].to_numpy()]
        tables = [(_table(cases), serials), (_table(with_columns(rows, _serial=owners)).drop_columns("_case"), owners)]
        numbers = np.unique(serials // BLOCK).tolist()
        for start in range(0, len(numbers), 16):
            stored = self._blocks(numbers[start : start + 16])
            blocks = []
            for number in numbers[start : start + 16]:
                edges = [number * BLOCK, (number + 1) * BLOCK]
                fresh = [_plain(table[slice(*serial.searchsorted(edges))]) for table, serial in tables]
                if number in stored:
                    kept = [t.filter(pc.invert(pc.is_in(t["_serial"], fresh[0]["_serial"]))) for t in stored[number]]
                    fresh = [_joined([_plain(a), b]).sort_by("_serial") for a, b in zip(kept, fresh, strict=True)]
                activities = fresh[1]["activity"].unique().to_pylist() if "activity" in fresh[1].column_names else []
                blocks.append(
                    {"number": number, "cases": _packed(fresh[0]), "rows": _packed(fresh[1]), "activities": activities}
                )
            self.database.write("write_blocks", **self._key, blocks=blocks)

    def activities(self) -> list[str]:
        """The distinct values of the rows' `activity`, without reading the rows."""
        return sorted(self.database.read("pack_activities", **self._key)[0]["activities"])

    def _blocks(self, numbers: list[int] | None) -> dict[int, tuple[pa.Table, pa.Table]]:
        rows = self.database.read("read_blocks", **self._key, numbers=numbers)
        return {row["number"]: (_unpacked(row["cases"]), _unpacked(row["rows"])) for row in rows}

    @property
    def _key(self) -> dict[str, str]:
        return {"dataset": self.dataset, "pack": self.name}


def _packed(table: pa.Table) -> bytes:
    """Categories are coded afresh, so that a block holds its own values and no others."""
    coded = [
        pc.dictionary_encode(column.combine_chunks()) if column.type == pa.string() and name not in _IDS else column
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    table, sink = pa.table(coded, names=table.column_names).combine_chunks(), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _unpacked(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


def _table(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def _plain(table: pa.Table) -> pa.Table:
    """Categories as text."""
    fields = [f.with_type(pa.string()) if pa.types.is_dictionary(f.type) else f for f in table.schema]
    return table.cast(pa.schema(fields))


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")


def _frame(table: pa.Table, filled: Collection[str]) -> pd.DataFrame:
    plain = [name for name in table.column_names if name in filled]
    frame = table.drop_columns(plain).to_pandas(types_mapper=_NULLABLE.get, split_blocks=True)
    return pd.DataFrame({**frame, **{name: table[name].to_numpy() for name in plain}}, copy=False)
