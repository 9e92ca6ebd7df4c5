"""Events as an XES log: one XES event for each, at its start."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import CareflowError
from careflow.loader.export_columns import Times, attributes, event_fields, in_use, typed

PREFIX = "careflow"  # of the keys for which XES has no standard
_BATCH = 20_000
_HEAD = f"""<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1849-2016" xes.features="" xmlns="http://www.xes-standard.org/">
<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
<extension name="{PREFIX}" prefix="{PREFIX}" uri="urn:{PREFIX}:xes"/>
<classifier name="Activity" keys="concept:name"/>
"""
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"

type Tags = Callable[[slice], pa.Array]
"""One attribute's tag for each of some rows: null where it has no value."""


def xes_chunks(cases: pd.DataFrame, events: pd.DataFrame, report: Callable[[int], None]) -> Iterator[bytes]:
    """The log in pieces, reporting how many events are done. `events` are in the order of `cases`."""
    ends = np.cumsum(np.bincount(events["_case"].to_numpy("int64"), minlength=len(cases)))
    heads = _elements("<trace>\n", _trace_tags(cases), "", slice(0, len(cases)))
    tags = _event_tags(events)
    yield _HEAD.encode()
    first = done = 0
    while first < len(cases):
        stop = max(first + 1, int(np.searchsorted(ends, done + _BATCH, "right")))
        bounds = np.concatenate([[done], ends[first:stop]])
        bodies = _elements("<event>\n", tags, "</event>\n", slice(done, bounds[-1]))
        bodies = pc.binary_join(pa.ListArray.from_arrays((bounds - done).astype("int32"), bodies), "")
        traces = pc.binary_join_element_wise(heads[first:stop], bodies, "</trace>\n", "")
        first, done = stop, int(bounds[-1])
        yield b"".join(traces.cast(pa.binary()).to_pylist())
        report(done)
    yield b"</log>\n"


def _elements(opening: str, tags: list[Tags], closing: str, rows: slice) -> pa.Array:
    return pc.binary_join_element_wise(opening, *(tag(rows) for tag in tags), closing, "", null_handling="replace")


def _trace_tags(cases: pd.DataFrame) -> list[Tags]:
    own = {"concept:name": typed(cases["case"])}
    if in_use(cases, "patient"):
        own[f"{PREFIX}:patient"] = typed(cases["patient"])
    return [_tags(key, values) for key, values in (own | _attributes(cases)).items()]


def _event_tags(events: pd.DataFrame) -> list[Tags]:
    tags = [_tags("concept:name", typed(events["activity"]))]
    tags += _time_tags(Times(events, "time"), "time:timestamp", f"{PREFIX}:time_is_date")
    if in_use(events, "end"):
        tags += _time_tags(Times(events, "end"), f"{PREFIX}:end", f"{PREFIX}:end_is_date")
    own = {f"{PREFIX}:{name}": values for name, values in event_fields(events).items()}
    return tags + [_tags(key, values) for key, values in (own | _attributes(events)).items()]


def _attributes(frame: pd.DataFrame) -> dict[str, pa.Array]:
    """Under the names they were loaded with, unless XES or careflow gives such a key a meaning."""
    keys = {name: name.removeprefix("attr_") for name in frame}
    taken = ("concept:name", "time:timestamp", f"{PREFIX}:")
    return {
        f"attr_{key}" if (key := keys[name]).startswith(taken) else key: values
        for name, values in attributes(frame).items()
    }


def _time_tags(times: Times, key: str, date_key: str) -> list[Tags]:
    is_date = _tag("boolean", date_key, pa.array(["true"]))[0]
    return [
        lambda rows: _tag("date", key, times.stamps(rows)),
        lambda rows: pc.if_else(times.date[rows], is_date, None),
    ]


def _tags(key: str, values: pa.Array) -> Tags:
    if pa.types.is_dictionary(values.type):
        distinct = _tag("string", key, _escaped(values.dictionary))
        return lambda rows: distinct.take(values.indices[rows])
    kind = "boolean" if pa.types.is_boolean(values.type) else "int" if pa.types.is_integer(values.type) else "float"
    return lambda rows: _tag(kind, key, values[rows].cast(pa.string()))


def _tag(kind: str, key: str, values: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(f'\t<{kind} key="{_escaped(pa.array([key]))[0]}" value="', values, '"/>\n', "")


def _escaped(text: pa.Array) -> pa.Array:
    unfit = text.filter(pc.match_substring_regex(text, _NOT_XML))
    if len(unfit):
        raise CareflowError(f"XML cannot hold the control character in {unfit[0].as_py()[:80]!r}. Export to Parquet.")
    for character, entity in _ESCAPES.items():
        text = pc.replace_substring(text, character, entity)
    return text
