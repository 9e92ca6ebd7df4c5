"""The events that a table's rows give: one a row in a long table, and many a row in a registry."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from careflow.errors import StudyError
from careflow.frames import attribute_name
from careflow.loader.cells import Column, key, matches
from careflow.loader.rows import Rows
from careflow.loader.times import LONGEST, Times
from careflow.study.section import UNITS
from careflow.study.source import Event, months_and_span


@dataclass(frozen=True)
class Slot:
    """One event that each row may give. Every array has a value for each row."""

    label: str
    present: np.ndarray
    activity: Column
    start: Times
    offset: tuple[int, int]  # calendar months and microseconds after `start`
    end: Times | None
    values: dict[str, Any]  # `value` and attributes


def slots(rows: Rows, event: Event, attributes: dict[str, Any]) -> Iterator[Slot]:
    """The events of one kind. Where a row has such an event but not its time, the row is bad."""
    count = len(rows.bad)
    start, blank = rows.times(event.time, event.clock) if event.time else (Times.relative(np.zeros(count)), None)
    relative = not event.time or bool(rows.source.time_unit)
    if count:
        rows.reading.settle_relative(relative, rows.table.file)
    end = rows.times(event.end, event.end_clock)[0] if event.end else None
    values = attributes | _values(rows, event)
    after, every = (months_and_span(offset or "0d") for offset in (event.after, event.every))

    for position, name in enumerate(event.activity or [event.name or ""]):
        activity = _activity(rows, event, name)
        present = activity.filled
        if not rows.source.events:  # a long table, where each row is an event
            if event.activity:
                rows.reject_blank(~present, name, "an event needs an activity")
            present = np.ones(count, bool)
        elif blank is not None and not event.activity:
            present = ~blank
        elif blank is not None and len(event.activity) == 1:
            rows.reading.note(
                f'rows with "{event.time[0]}" but no "{name}", which give no such event',
                (~blank & ~present & ~rows.bad).sum(),
            )
        if blank is not None:
            rows.reject_blank(present & blank, event.time[0], "an event needs a time")
        months, span = (first + position * step for first, step in zip(after, every, strict=True))
        offset = (0, span + months * UNITS["y"] // 12) if relative else (months, span)
        if span + months * UNITS["y"] // 12 > LONGEST:
            raise StudyError(f'The offset of "{name}" is longer than the limit of 250 years.')
        yield Slot(name, present, activity, start, offset, end, values)


def _activity(rows: Rows, event: Event, name: str) -> Column:
    if not event.activity:
        return Column(name, np.zeros(len(rows.bad), np.int8), pa.array([name]))
    column = rows.cells(name)
    return column.rewrite(pc.binary_join_element_wise(event.name, column.texts, ": ")) if event.name else column


def _values(rows: Rows, event: Event) -> dict[str, Any]:
    """A column that is only called "value" may hold results such as "positive". Those are kept as an attribute."""
    if not event.value:
        return {}
    if rows.source.events or rows.source.value:
        return {"value": rows.numbers(event.value)}
    numbers, cells = rows.numbers(event.value, otherwise=None), rows.without_no_value(event.value)
    signed = cells.spread(matches(cells.texts, r"\([\d.,]+\)|[\d.,]+-"), False)
    rows.reject(signed, event.value, "may be a negative number. If it is, write it with a minus sign in front")
    words = cells.filled & np.isnan(numbers) & ~signed
    if not words.any():
        return {"value": numbers}
    name = attribute_name("value")
    if rows.reading.types.setdefault(name, "text") != "text" or name in rows.layout.attributes:
        return {"value": rows.numbers(event.value)}
    rows.reading.note(f'values that are not numbers, kept as the attribute "{name}"', words.sum())
    return {"value": numbers, name: replace(cells, codes=np.where(words, cells.codes, -1)).take().categorical()}


def event_frame(
    rows: Rows, found: list[Slot], kept: np.ndarray, case: np.ndarray, order: np.ndarray | None, ids: Column | None
) -> pd.DataFrame:
    """The events of the rows that are kept. Without `order`, ties between kinds fall as the study lists them."""
    picks = [np.flatnonzero(slot.present & kept).astype(np.int32) for slot in found]
    sizes = [len(pick) for pick in picks]
    pairs = list(zip(found, picks, strict=True))
    row = _stack(picks, np.int32)
    start = _stack_times([slot.start.take(pick).later(*slot.offset) for slot, pick in pairs])
    declared = np.arange(len(found), dtype=float) if rows.source.events else np.full(len(found), np.nan)
    source = [rows.event_source] if rows.event_source else []
    columns = {
        "_case": case[row],
        "activity": _stack_texts([slot.activity.take(pick).categorical() for slot, pick in pairs]),
        "time": start.instant,
        "_offset": start.offset,
        "_date": start.date,
        **_ends(rows, start, pairs),
        "value": np.full(len(row), np.nan),
        "order": np.repeat(declared, sizes) if order is None else order[row],
        "_id": _stack_texts([_ids(ids, slot, pick, len(found) > 1) for slot, pick in pairs]),
        "_source": pd.Categorical.from_codes(
            np.full(len(row), len(source) - 1, np.int8), pd.Index(source, dtype=object)
        ),
    }
    for name in dict.fromkeys(name for slot in found for name in slot.values):
        columns[name] = _stack_values(name, pairs)
    return pd.DataFrame(columns, copy=False)


def _stack(parts: list[np.ndarray], dtype: Any) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def _stack_times(parts: list[Times]) -> Times:
    empty = vars(Times.relative(np.empty(0)))
    return Times(*(_stack([getattr(part, name) for part in parts], like.dtype) for name, like in empty.items()))


def _no_texts(count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(count, -1, np.int8), pd.Index([], dtype=object))


def _stack_texts(parts: list[pd.Categorical]) -> pd.Categorical:
    return parts[0] if len(parts) == 1 else union_categoricals([_no_texts(0), *parts])


def _stack_values(name: str, pairs: list[tuple[Slot, np.ndarray]]) -> Any:
    """A value or an attribute, blank for the kinds of event that lack it."""
    like = next(slot.values[name] for slot, _ in pairs if name in slot.values)
    parts = [
        slot.values[name][pick]
        if name in slot.values
        else pd.api.extensions.take(like, np.full(len(pick), -1), allow_fill=True)
        for slot, pick in pairs
    ]
    if isinstance(like, pd.Categorical):
        return _stack_texts(parts)
    return pd.concat([pd.Series(part, copy=False) for part in parts], ignore_index=True)


def _ids(ids: Column | None, slot: Slot, pick: np.ndarray, several: bool) -> pd.Categorical:
    """Where a row gives several events, each has an id of its own."""
    if ids is None:
        return _no_texts(len(pick))
    own = ids.take(pick)
    return (
        key([own, replace(own, codes=np.zeros(len(pick), np.int8), texts=pa.array([slot.label]))]) if several else own
    ).categorical()


def _ends(rows: Rows, start: Times, pairs: list[tuple[Slot, np.ndarray]]) -> dict[str, Any]:
    """An event that ends before it starts is kept as a point in time."""
    count = len(start.known)
    end = Times(np.zeros(count, np.int64), np.zeros(count, np.int32), np.zeros(count, bool), np.zeros(count, bool))
    if any(slot.end for slot, _ in pairs):
        end = _stack_times(
            [slot.end.take(pick) if slot.end else end.take(np.arange(len(pick))) for slot, pick in pairs]
        )
        early = end.known & (end.instant < start.instant)
        same_day = early & (end.date | start.date) & (end.day >= start.day)
        rows.reading.note("events that end before they start, kept as points in time", (early & ~same_day).sum())
        rows.reading.note("events that end on their first day at no given time, kept as points in time", same_day.sum())
        known = end.known & ~early
        end = Times(end.instant * known, end.offset * known, end.date & known, known)
    return {"end": pd.arrays.IntegerArray(end.instant, ~end.known), "_end_offset": end.offset, "_end_date": end.date}
