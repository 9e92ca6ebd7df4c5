"""The shape that events have in every frame, from the reader to the statistics.

A frame's columns are named like the graph's properties. Any other column is an attribute.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

EVENT_COLUMNS = {
    "activity": "category",
    "time": "int64",  # the instant, in microseconds from 1970 UTC
    "_offset": "int32",  # seconds east of UTC, as written
    "_date": "bool",  # only a date was given, and `time` is its midnight
    "end": "Int64",
    "_end_offset": "int32",  # 0 without an end
    "_end_date": "bool",
    "value": "float64",
    "order": "float64",  # settles ties in time
    "_id": "category",  # the event's own id, if its source has one
    "_source": "category",  # the named source it came from
}

ATTRIBUTE_TYPES = {"text": "category", "number": "float64", "boolean": "boolean"}

_RESERVED = {"activity", "time", "end", "value", "order", "id", "dataset", "case", "patient"}


def attribute_name(column: str) -> str:
    """The name a column is stored under: its own, or with a prefix where that would collide."""
    collides = column in _RESERVED or column.startswith(("_", "attr_"))
    return f"attr_{column}" if collides else column


def is_attribute(name: str) -> bool:
    """Whether a stored name is an attribute, and not one of careflow's own."""
    return name not in _RESERVED and not name.startswith("_")


def typed(values: Iterable[Any], kind: str) -> pd.Series:
    """Stored values as a column of one of ATTRIBUTE_TYPES."""
    column = pd.Series(values, dtype=object)
    if kind == "text":
        column = column.astype("category").map(as_text, na_action="ignore")
    return column.astype(ATTRIBUTE_TYPES[kind])


def as_text(value: Any) -> str:
    """An attribute's value as it would be typed: 85, not 85.0."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Frames one below another, with all their columns. Categories stay categories."""
    if len(frames) == 1:
        return frames[0].set_axis(pd.RangeIndex(len(frames[0])), copy=False)
    kinds = {name: frame[name].dtype for frame in frames for name in frame}
    for name in filter(is_attribute, kinds):  # an attribute that has only been blank has no type yet
        kinds[name] = next((f[name].dtype for f in frames if name in f and f[name].notna().any()), kinds[name])
    for name, kind in kinds.items():
        if isinstance(kind, pd.CategoricalDtype):
            known = [frame[name].cat.categories.to_numpy(object) for frame in frames if _has(frame, name, kind)]
            kinds[name] = pd.CategoricalDtype(pd.unique(np.concatenate(known)))
    columns = {
        name: pd.concat([_column(frame, name, kind) for frame in frames], ignore_index=True)
        for name, kind in kinds.items()
    }
    return pd.DataFrame(columns, copy=False)


def _has(frame: pd.DataFrame, name: str, kind: Any) -> bool:
    return name in frame and (frame[name].dtype.name == kind.name or not is_attribute(name))


def _column(frame: pd.DataFrame, name: str, kind: Any) -> pd.Series:
    if not _has(frame, name, kind):
        return pd.Series(index=frame.index, dtype=kind)
    if isinstance(kind, pd.CategoricalDtype):
        return frame[name].cat.set_categories(kind.categories)
    return frame[name]


def row_hashes(frame: pd.DataFrame, names: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each row over these columns. A blank counts the same as a column that is not there."""
    total = np.zeros(len(frame), "uint64")
    for name in names:
        given = frame[name].notna().to_numpy()
        if given.any():
            values = pd.util.hash_pandas_object(frame[name], index=False).to_numpy()
            total += pd.util.hash_array(values ^ pd.util.hash_array(np.array([name], object))) * given
    return total


def name_ranks(column: pd.Series) -> np.ndarray:
    """Each value's place among a categorical column's names, in code point order."""
    return column.cat.categories.to_numpy(object).argsort().argsort()[column.cat.codes.to_numpy()]


def in_chain_order(events: pd.DataFrame) -> pd.DataFrame:
    """By case, instant, `order` and activity, and then by content, so that row order decides nothing."""
    keys = [events["_case"].to_numpy(), events["time"].to_numpy(), events["order"].fillna(np.inf).to_numpy()]
    keys.append(name_ranks(events["activity"]))
    table = pa.table(keys, names=["case", "time", "order", "name"])
    rows = pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy().astype("int64")
    run = np.cumsum(starts_run(*(key[rows] for key in keys)))
    tied = np.flatnonzero(np.bincount(run)[run] > 1)
    content = row_hashes(events.take(rows[tied]), events.columns.drop("_case"))
    rows[tied] = rows[tied][np.lexsort((content, run[tied]))]
    return taken(events, rows)


def taken(frame: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """These rows, numbered from 0. pandas' own way copies a frame several times, which shows at millions of rows."""
    return pd.DataFrame({name: column.array[rows] for name, column in frame.items()}, copy=False)


def with_columns(frame: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """Like `assign`, but sharing the other columns with the frame."""
    return pd.DataFrame({**frame, **columns}, frame.index, copy=False)


def starts_run(*keys: np.ndarray) -> np.ndarray:
    """Whether each row differs from the one before it in any of the keys."""
    starts = np.ones(len(keys[0]), bool)
    starts[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return starts


def is_tied(events: pd.DataFrame) -> np.ndarray:
    """A mask of the events, in chain order, that share their instant with another of their case."""
    opens = starts_run(events["_case"].to_numpy(), events["time"].to_numpy())
    return ~(opens & np.roll(opens, -1))


def zone(offset: int) -> str:
    """An offset in seconds, as ISO 8601 and Neo4j write it: +02:00."""
    minutes, seconds = divmod(abs(offset), 60)
    return f"{'-' if offset < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The row numbers of several runs, one run after another."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
