"""Shared by the tests of reading: a file and a study in, plain rows out."""

import tomllib
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest

from careflow.frames import ATTRIBUTE_TYPES, EVENT_COLUMNS
from careflow.loader.read import read
from careflow.study.source import Source

HEAD = "case,activity,time\n"


def read_with(inputs, study, folder, settled=None):
    """`study` is a whole study, or only the lines of its [source]."""
    settings = tomllib.loads(
        study if "[source]" in study or "[sources" in study or "dataset =" in study else f"[source]\n{study}"
    )
    sources = {name: Source.parse(source) for name, source in settings.get("sources", {}).items()}
    extract = read(inputs, Source.parse(settings.get("source", {})), sources, settled or {}, folder)
    for table in extract.tables:
        types = {name: ATTRIBUTE_TYPES[extract.settled["types"].get(name, "text")] for name in table.events}
        assert list(table.events)[: len(EVENT_COLUMNS) + 1] == ["_case", *EVENT_COLUMNS]
        assert table.events.dtypes.astype(str).to_dict() == types | EVENT_COLUMNS | {"_case": "int32"}
        assert table.cases["case"].is_unique
    return extract


@pytest.fixture
def load(tmp_path):
    """Read one file, or several by name. Each is text, bytes or a frame."""

    def run(files, study="", settled=None):
        inputs = []
        for name, data in (files if isinstance(files, dict) else {"log.csv": files}).items():
            if isinstance(data, pd.DataFrame):
                inputs.append(data)
            else:
                (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
                inputs.append(tmp_path / name)
        return read_with(inputs, study, tmp_path, settled)

    return run


def written(instant, offset, date):
    moment = (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=instant)).astimezone(
        timezone(timedelta(seconds=offset))
    )
    return moment.date().isoformat() if date else moment.isoformat(" ").removesuffix("+00:00")


def chain(extract):
    """All events in the order of their chains."""
    frames = [
        t.events.assign(case=t.cases["case"].to_numpy()[t.events["_case"]]).astype(object) for t in extract.tables
    ]
    return pd.concat(frames).sort_values(["case", "time", "order", "activity"], ignore_index=True)


def events(extract):
    """(case, activity, time as written), of an extract with no bad rows."""
    assert faults(extract) == []
    rows = chain(extract)[["case", "activity", "time", "_offset", "_date"]].to_numpy()
    return [(case, activity, written(*time)) for case, activity, *time in rows]


def times(extract):
    return [time for _, _, time in events(extract)]


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def faults(extract):
    return list(extract.rejects[["line", "column", "value"]].itertuples(index=False, name=None))


def pathways(extract):
    return chain(extract).groupby("case")["activity"].agg(tuple).to_dict()
