"""Settle how a source writes its dates, from all its tables in a load, before any of them is parsed."""

from collections.abc import Iterator, Sequence
from datetime import date

import pyarrow.compute as pc

from careflow.errors import InputError
from careflow.loader.cells import Column
from careflow.loader.rows import Rows
from careflow.loader.times import Written

_CHOOSE = 'Set date_order = "day-first" or "month-first" in the study.'


def settle_dates(tables: Sequence[Rows]) -> None:
    """`tables` are those of one source. The study's order comes first, then the dataset's, then the dates' own."""
    source, reading, name = tables[0].source, tables[0].reading, tables[0].name or ""
    shown: dict[str, str] = {}
    unclear = None
    for rows, column, written in _time_columns(tables):
        shown = {order: _where(rows, column, text) for order, text in written.orders().items()} | shown
        if not unclear and (text := written.ambiguous()):
            unclear = _where(rows, column, text)
        if not source.first_year and (text := written.short_year()):
            raise InputError(
                f"{_where(rows, column, text)} has a year of two digits. If the year comes last, "
                "set the earliest that it can be in the study, such as first_year = 1950."
            )
        if text := written.half_converted():
            raise InputError(
                f'{_where(rows, column, min(written.orders().values()))} is written unlike "{text}" in its column. '
                "A spreadsheet does this when it swaps days and months. Export the dates again, in one format."
            )

    order = source.date_order or reading.settled.get("date_order", {}).get(name)
    if order and not source.date_order and shown and order not in shown:
        ((other, where),) = shown.items()
        raise InputError(
            f"{where} is {other}, but earlier loads were {order}. "
            f'If that has changed, set date_order = "{other}" in the study.'
        )
    if not order and len(shown) == 2:
        raise InputError(f"{shown['day-first']} is day-first, but {shown['month-first']} is month-first. {_CHOOSE}")
    if not order and not shown and unclear:
        raise InputError(f"{unclear} may be day-first or month-first, and no other date settles it. {_CHOOSE}")
    if order := order or next(iter(shown), None):
        reading.settled.setdefault("date_order", {})[name] = order


def _time_columns(tables: Sequence[Rows]) -> Iterator[tuple[Rows, Column, Written]]:
    for rows in tables:
        pairs = [
            pair for event in rows.layout.events for pair in ((event.time, event.clock), (event.end, event.end_clock))
        ]
        pairs += [((name,), None) for name, bounds in rows.ranges.items() if isinstance(bounds[0], date)]
        for names, clock in dict.fromkeys(pairs):
            if names and not rows.source.time_unit:
                yield rows, *rows.written(names, clock)


def _where(rows: Rows, column: Column, text: str) -> str:
    return rows.where(column, pc.starts_with(pc.utf8_lower(column.texts), text).to_numpy(zero_copy_only=False))
