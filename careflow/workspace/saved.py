"""Slow results, kept in the graph so that the app and later commands need not work them out again."""

import io
import json
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from careflow.workspace import Workspace


def saved[T](workspace: Workspace, name: str, kind: type[T], compute: Callable[[], T], also: object) -> T:
    """A dataclass of frames and plain data, computed again only when the data, the study, `also` or careflow differs.

    also: plain data, with all else that decides the result.
    """

    def fetch() -> T:
        study = workspace.study.model_dump_json(exclude={"source", "sources"})
        recipe = _digest(json.dumps([stamp, study, also, _code()]).encode())
        key = {"pack": f"{name}, of study {workspace.name}", "recipe": recipe}
        rows = workspace.stored.read("read_result", **key)
        data = rows[0]["data"] if rows else _packed(vars(compute()))
        if not rows:
            workspace.stored.write("save_result", **key, data=data)
        return kind(**_unpacked(data))  # a fresh one too, so that it is just what others will read

    with workspace.locked() as stamp:
        return workspace.current.remembered(name, fetch, also)


def fingerprint(groups: pd.Series) -> str:
    """The same for the same grouping of a cohort."""
    return _digest(json.dumps(groups.cat.categories.tolist()).encode() + groups.cat.codes.to_numpy("int32").tobytes())


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


@cache
def _code() -> str:
    """Two checkouts of one version can differ, so the source itself is what is compared."""
    return _digest(b"".join(file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))))


def _packed(fields: dict[str, Any]) -> bytes:
    with ZipFile(data := io.BytesIO(), "w") as archive:
        for name, value in fields.items():
            if isinstance(value, pd.DataFrame):
                archive.writestr(f"{name}.parquet", value.to_parquet(compression="zstd"))
            else:
                archive.writestr(f"{name}.json", json.dumps(value))
    return data.getvalue()


def _unpacked(data: bytes) -> dict[str, Any]:
    fields = {}
    with ZipFile(io.BytesIO(data)) as archive:
        for file in map(Path, archive.namelist()):
            content = io.BytesIO(archive.read(file.name))
            value = pd.read_parquet(content) if file.suffix == ".parquet" else json.load(content)
            fields[file.stem] = tuple(value) if isinstance(value, list) else value
    return fields
