"""A first large load through Neo4j's offline importer. It gives the graph that `chains.write_chains` gives."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from careflow.cypher import store
from careflow.cypher.chains import zones
from careflow.cypher.database import Database
from careflow.cypher.server import Address, LocalServer, failures
from careflow.frames import is_attribute, starts_run
from careflow.study.section import SECOND

LEAST_EVENTS = 400_000  # below this, restarting the server costs more than the importer saves
_PLAIN_NAME = re.compile(r"\w[\w :./%-]*(?<! )")  # the importer reads brackets and the like as syntax
_DATETIME = "datetime{timezone:+00:00}"
_TYPED = (":ID", ":START_ID", ":END_ID", f"time:{_DATETIME}", f"end:{_DATETIME}")
_TYPES = {"string": "string", "double": "double", "int64": "long", "bool": "boolean"}


def suits(database: Database, dataset: store.Dataset, events: int) -> bool:
    """Whether the importer can take this load, and is worth it. It only ever fills an empty private store."""
    server = database.server
    return (
        isinstance(server, LocalServer)
        and events >= LEAST_EVENTS
        and all(_PLAIN_NAME.fullmatch(name) for name in dataset.types)
        and (not server.exists or store.is_empty(database))
    )


def tidy(database: Database) -> None:
    """Remove the files of an import that was killed. They hold patients' data."""
    for folder in database.server.folder.glob("import-*") if isinstance(database.server, LocalServer) else ():
        if not psutil.pid_exists(int(folder.name.split("-")[1])):
            shutil.rmtree(folder)


def import_all(
    database: Database,
    dataset: store.Dataset,
    record: dict[str, Any],
    cases: pd.DataFrame,
    events: pd.DataFrame,
    patients: pd.DataFrame,
) -> bool:
    """Make the whole store at once, with the load's record. False if the store is no longer empty."""
    server = database.server
    assert isinstance(server, LocalServer)
    database.close()
    with (
        server.in_use(),
        failures.of_files("The import failed"),
        TemporaryDirectory(dir=server.folder, prefix=f"import-{os.getpid()}-") as folder,
    ):
        nodes, links = _graph(dataset, record, cases, events, patients)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda item: _write(Path(folder) / f"{item[0]}.csv", item[1]), (nodes | links).items()))
        arguments = [f"--nodes={label}={label}.csv" for label in nodes]
        arguments += [f"--relationships={kind}={kind}.csv" for kind in links]
        arguments += [
            "--id-type=actual",
            f"--multiline-fields={str(_has_line_break(cases, events, patients, dataset)).lower()}",
        ]
        del nodes, links
        if not server.import_store(Path(folder), arguments, _is_empty):
            return False
    store.prepare(database)
    return True


type Columns = dict[str, Any]


def _graph(
    dataset: store.Dataset, record: dict[str, Any], cases: pd.DataFrame, events: pd.DataFrame, patients: pd.DataFrame
) -> tuple[dict[str, Columns], dict[str, Columns]]:
    """The columns of each label's file and of each relationship type's. Nodes are numbered through all files."""
    patient, ids = pd.factorize(
        np.concatenate([cases["patient"].to_numpy(object), patients["patient"].to_numpy(object)])
    )
    people = patients.set_index("patient").reindex(ids).reset_index(drop=True)
    first_patient = 3
    first_case = first_patient + len(people)
    first_event = first_case + len(cases)
    case, event = events["_case"].to_numpy() + first_case, np.arange(len(events)) + first_event
    opens = starts_run(case)

    def single(number: int, properties: dict[str, Any]) -> Columns:
        return {":ID": [number]} | {name: [value] for name, value in properties.items()}

    def named(first: int, ids: np.ndarray, frame: pd.DataFrame) -> Columns:
        own = {":ID": np.arange(len(ids)) + first, "id": ids, "dataset": pa.repeat(dataset.name, len(ids))}
        return own | {name: frame[name] for name in frame if is_attribute(name)}

    own = ["activity", "value", "order", "_id", "_source", *filter(is_attribute, events)]
    nodes = {
        "CareflowStore": single(0, {"format": store.FORMAT}),
        "Dataset": single(1, dataset.properties()),
        "Load": single(2, store.load_properties(dataset, record)),
        "Patient": named(first_patient, ids, people),
        "Case": named(first_case, cases["case"].to_numpy(), cases)
        | {"_serial": cases["_serial"], "_version": np.full(len(cases), dataset.version)},
        "Event": {":ID": event}
        | {name: events[name] for name in own if events[name].notna().any()}
        | {
            name: pa.array(events[name].to_numpy(), mask=~events[name].to_numpy())
            for name in ("_date", "_end_date")
            if events[name].any()
        }
        | {
            f"{name}:{_DATETIME}": _written(events[name], events[offset])
            for name, offset in (("time", "_offset"), ("end", "_end_offset"))
            if events[name].notna().any()
        },
    }
    ends = {
        "HOLDS": ([0, 1], [1, 2]),
        "HAS_CASE": (patient[: len(cases)] + first_patient, np.arange(len(cases)) + first_case),
        "FIRST": (case[opens], event[opens]),
        "NEXT": (event[~opens] - 1, event[~opens]),
        "OF": (event, case),
    }
    return nodes, {kind: {":START_ID": start, ":END_ID": end} for kind, (start, end) in ends.items()}


def _written(instants: pd.Series, offsets: pd.Series) -> pa.Array:
    """ISO 8601 with the offset as it was given. UTC is left unsaid, and then so is midnight, which parses sooner."""
    local = pa.array(instants + offsets.astype("int64") * SECOND).dictionary_encode()
    clock = pc.replace_substring(local.dictionary.cast(pa.timestamp("us")).cast(pa.large_string()), " ", "T")
    clock = pc.replace_substring(clock, ".000000", "")
    if not offsets.any():
        return pc.replace_substring_regex(clock, "T00:00:00$", "").take(local.indices)
    zone = pa.array(zones(offsets)).cast(pa.large_string())
    return pc.binary_join_element_wise(clock.take(local.indices), zone, pa.scalar("", pa.large_string()))


def _write(path: Path, columns: Columns) -> None:
    arrays = {}
    for name, values in columns.items():
        array = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if array.null_count < len(array) or name.startswith(":"):
            arrays[name if name in _TYPED else f"{name}:{_TYPES[str(kind)]}"] = array
    pyarrow.csv.write_csv(pa.table(arrays), path, pyarrow.csv.WriteOptions(batch_size=65_536))


def _has_line_break(cases: pd.DataFrame, events: pd.DataFrame, patients: pd.DataFrame, dataset: store.Dataset) -> bool:
    texts = [
        column.cat.categories if column.dtype == "category" else column
        for frame in (cases, events, patients)
        for _, column in frame.select_dtypes(["category", object]).items()
    ]
    return any(re.search(r"[\r\n]", "".join(text)) for text in [*texts, [dataset.name]])


def _is_empty(address: Address) -> bool:
    with closing(Database(address)) as database:
        return store.is_empty(database)
