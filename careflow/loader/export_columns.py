"""The columns of event and case frames, as Arrow arrays ready to be written."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careflow.frames import is_attribute, zone
from careflow.study.section import SECOND

_COMPANIONS = {"time": ("_offset", "_date"), "end": ("_end_offset", "_end_date")}


def typed(column: pd.Series) -> pa.Array:
    """Text as a dictionary, and numbers as integers if all are whole."""
    array = pa.array(column, from_pandas=True)
    if pa.types.is_floating(array.type):
        known = column.dropna().to_numpy("float64")
        return array.cast(pa.int64()) if ((known == np.trunc(known)) & (abs(known) < 2**53)).all() else array
    if pa.types.is_integer(array.type) or pa.types.is_boolean(array.type):
        return array
    array = array if pa.types.is_dictionary(array.type) else array.cast(pa.string()).dictionary_encode()
    return array.cast(pa.dictionary(pa.int32(), pa.string()))


def attributes(frame: pd.DataFrame) -> dict[str, pa.Array]:
    return {name: typed(frame[name]) for name in frame if is_attribute(name)}


def in_use(events: pd.DataFrame, name: str) -> bool:
    return name in events and bool(events[name].notna().any())


def event_fields(events: pd.DataFrame) -> dict[str, pa.Array]:
    """`value`, `order` and `event_id`, where some event has one."""
    fields = {name: typed(events[name]) for name in ("value", "order") if in_use(events, name)}
    if in_use(events, "_id"):
        fields["event_id"] = typed(events["_id"])
        if "_source" in events and events["_source"][events["_id"].notna()].nunique(dropna=False) > 1:
            source = typed(events["_source"]).cast(pa.string()).fill_null("")  # two sources may use one id
            ids = pc.binary_join_element_wise(source, fields["event_id"].cast(pa.string()), ":")
            fields["event_id"] = ids.dictionary_encode()
    return fields


class Times:
    """The `time` or the `end` of every event. Without their companion columns, they are in UTC."""

    def __init__(self, events: pd.DataFrame, name: str) -> None:
        offset, date = _COMPANIONS[name]
        self.missing = events[name].isna().to_numpy()
        self.instant = events[name].to_numpy("int64", na_value=0)
        self.offset = events[offset].to_numpy("int64") if offset in events else np.zeros(len(events), "int64")
        self.date = events[date].to_numpy(bool) if date in events else np.zeros(len(events), bool)
        # One precision for the whole column, as most readers expect one format.
        self.digits = next(digits for digits in (0, 3, 6) if not (self.instant % 10 ** (6 - digits)).any())

    def instants(self, rows: slice) -> pa.Array:
        return pa.array(self.instant[rows], pa.timestamp("us", "UTC"), mask=self.missing[rows])

    def stamps(self, rows: slice) -> pa.Array:
        """ISO 8601 with the offset as written. A date is its midnight."""
        local = pa.array(self.instant[rows] + self.offset[rows] * SECOND, pa.timestamp("us"), mask=self.missing[rows])
        clock = pc.binary_replace_slice(local.cast(pa.string()), 10, 11, "T")
        clock = pc.binary_replace_slice(clock, 20 + self.digits if self.digits else 19, 26, "")
        codes, offsets = pd.factorize(self.offset[rows])
        return pc.binary_join_element_wise(clock, pa.array(map(zone, offsets), pa.string()).take(codes), "")

    def written(self, rows: slice) -> pa.Array:
        """Like `stamps`, but a date stays a date."""
        stamps = self.stamps(rows)
        return pc.if_else(self.date[rows], pc.binary_replace_slice(stamps, 10, 40, ""), stamps)
