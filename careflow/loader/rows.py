"""One table as one source reads it: its cells as ids, text, numbers and times, and its bad rows."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import InputError, StudyError
from careflow.loader.cells import Column, Table, first_filled, joined, key, matches, may_hold
from careflow.loader.codes import label_texts, look_up, without_missing
from careflow.loader.layout import lay_out
from careflow.loader.numbers import NO_VALUE, ambiguous, marks, parse_numbers, shown_marks
from careflow.loader.reading import Reading
from careflow.loader.rejects import quoted
from careflow.loader.times import FIRST_YEAR, LAST_YEAR, MIDNIGHT, Times, Written
from careflow.study.section import UNITS
from careflow.study.source import Source, expand

# Date columns, of which the first filled counts, and a clock column.
type TimeColumns = tuple[tuple[str, ...], str | None]
_TOTAL = r"(?i:(?:grand |sub-?)?totals?(?: geral)?:?)"
_OR_MISSING = "If it means no value, list it under `missing`"


class Rows:
    def __init__(
        self, table: Table, source: Source, reading: Reading, name: str | None = None, path: Path | None = None
    ) -> None:
        """`name` is the source's, if it has one. `path` is the table's, beside which a lookup file may be."""
        self.table, self.source, self.reading, self.name, self._path = table, source, reading, name, path
        self.layout = lay_out(table, source)
        self._missing, self.ranges = self.by_column(source.missing), self.by_column(source.ranges)
        self.labels = self.by_column(source.labels)
        self._lookups = self.by_column(source.lookups)
        self._cells: dict[str, Column] = {}
        self._written: dict[TimeColumns, tuple[Column, Written]] = {}
        for column in self.by_column(dict.fromkeys(source.skip_if_blank)):
            wanted = self._present(column).filled
            reading.note(f'rows left out because "{column}" is blank', (~wanted).sum())
            self.table = self.table.take(wanted)
        self.bad = np.zeros(len(self.table.lines), bool)
        if table.broken:
            lines, texts, reasons = map(list, zip(*table.broken, strict=True))
            reading.reject(table.file, lines, "", texts, reasons)

    @property
    def event_source(self) -> str | None:
        """What the events are marked with, so that a registry's row replaces only its own."""
        return self.name or ("registry" if self.source.rows == "cases" else None)

    def by_column(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings under the names that this table has for their columns."""
        return {self.table.find(name) or name: value for given, value in settings.items() for name in expand((given,))}

    def reject(self, faulty: np.ndarray, column: str | Column, reason: str) -> None:
        """Mark rows as bad, quoting their cells as the file has them."""
        if faulty.any():
            cells = self.table.columns[column] if isinstance(column, str) else column
            values = cells.take(faulty).arrow().to_numpy(zero_copy_only=False)
            self.reading.reject(self.table.file, self.table.lines[faulty], cells.name, values, reason)
            self.bad |= faulty

    def reject_blank(self, blank: np.ndarray, name: str, need: str) -> None:
        written = self.table.columns[name].filled
        self.reject(blank & ~written, name, f"is blank, and {need}")
        self.reject(blank & written, name, f"means no value, and {need}")

    def where(self, column: Column, texts: np.ndarray) -> str:
        """The first cell that has one of the marked texts, for a message."""
        row = column.spread(texts, False).argmax()
        text = quoted(column.texts[column.codes[row]].as_py())
        return f"{self.table.file}, line {self.table.lines[row]}, column {quoted(column.name)}: {text}"

    def _present(self, name: str) -> Column:
        """A column without its missing values. Those listed for all columns spare ids, as a case may be called NA."""
        is_id = name in (*self.layout.case, *self.layout.patient, *self.layout.event_id)
        missing = (*self._missing.get(name, ()), *(() if is_id else self._missing.get("*", ())))
        return without_missing(self.table.columns[name], missing) if missing else self.table.columns[name]

    def labelled(self, name: str) -> bool:
        return name in self.labels or name in self._lookups

    def cells(self, name: str) -> Column:
        """A column without its missing values, and with labels for its codes."""
        if name not in self._cells:
            column = self._present(name)
            if self.labelled(name):
                labels = label_texts(column.texts, self._looked_up(name) | self.labels.get(name, {}))
                unknown = column.spread(labels.is_null().to_numpy(zero_copy_only=False), False)
                self.reject(unknown, name, f"has no label. Give it one under `labels`. {_OR_MISSING}")
                column = Column(name, column.codes, column.texts, "text").rewrite(labels)
            self._cells[name] = column
        return self._cells[name]

    def _looked_up(self, name: str) -> dict[str, str]:
        if not (lookup := self._lookups.get(name)):
            return {}
        places = [self.reading.folder / lookup.file, *([self._path.parent / lookup.file] if self._path else [])]
        return look_up(lookup, next(filter(Path.exists, places), places[0]))

    def ids(self, names: Sequence[str], required: bool) -> Column:
        columns = [self.cells(name) for name in names]
        for column in columns:
            if may_hold(column.texts, b"+"):
                rounded = column.spread(matches(column.texts, r"\d(?:[.,]\d+)?[eE]\+\d+"), False)
                self.reject(rounded, column.name, "is an id that has been rounded as a number. Export it as text")
            if required:
                self.reject_blank(~column.filled, column.name, "the row needs an id")
        return key(columns)

    def reject_totals(self) -> None:
        """In a registry, a last row that sums up the others would pass for a case."""
        for column in self.table.columns.values() if len(self.bad) else ():
            if column.codes[-1] >= 0 and column.name in (*self.layout.case, next(iter(self.table.columns))):
                totals = column.spread(matches(column.texts, _TOTAL), False)
                if totals[-1] and totals.sum() == 1:
                    self.reject(totals, column.name, "starts a row of totals. Delete the row")

    def parsed_numbers(self, column: Column) -> np.ndarray:
        """One number a text, or NaN."""
        typed = _typed(column)
        unclear = ambiguous(column.texts) & ~typed
        numbers = parse_numbers(column.texts, ".")
        if unclear.any() and self._decimal(column, unclear) == ",":
            return np.where(typed, numbers, parse_numbers(column.texts, ","))
        return numbers

    def _decimal(self, column: Column, unclear: np.ndarray) -> str:
        """As the study says, or the column shows, or the other columns of numbers do. Codes are no evidence."""
        if self.source.decimal:
            return self.source.decimal
        names = [*self.layout.attributes, *(event.value for event in self.layout.events if event.value)]
        others = [_written(self.without_no_value(name))[:1000] for name in names]
        shown = shown_marks(_written(column))
        shown = shown or {mark for texts in others if np.logical_or(*marks(texts)).all() for mark in shown_marks(texts)}
        if not shown and self.table.decimal and not may_hold(column.texts, b","):
            return self.table.decimal
        if len(shown) != 1:
            raise InputError(
                f"{self.where(column, unclear)} may have a decimal mark or a thousands mark. "
                'Set decimal = "." or decimal = "," in the study, or list the column under `text`.'
            )
        return shown.pop()

    def without_no_value(self, name: str) -> Column:
        """A column of numbers or times, where NA and its like can only mean that there is none."""
        column = self.cells(name)
        short = pc.min(pc.binary_length(column.texts)).as_py() or 0
        return column.without(matches(column.texts, NO_VALUE)) if short < 5 else column

    def numbers(self, name: str, otherwise: str | None = f"is not a number. {_OR_MISSING}") -> np.ndarray:
        """One number a row, or NaN. `otherwise` is the fault of a cell that holds something else."""
        column = self.without_no_value(name)
        numbers = column.spread(self.parsed_numbers(column), np.nan)
        if otherwise:
            self.reject(column.filled & np.isnan(numbers), name, otherwise)
        return numbers

    def check_ranges(self) -> None:
        for name, bounds in self.ranges.items():
            if isinstance(bounds[0], date):
                if self.source.time_unit:
                    raise StudyError(f'Times are relative, so the range of "{name}" must be two numbers.')
                times = self.times((name,), None)[0]
                values = np.where(times.known, times.day, np.nan)
                low, high = ((bound - date(1970, 1, 1)).days for bound in bounds)
            else:
                values, (low, high) = self.numbers(name), bounds
            shown = " to ".join(str(bound).removesuffix(".0") for bound in bounds)
            self.reject((values < low) | (values > high), name, f"is outside the range {shown}. {_OR_MISSING}")

    def written(self, names: tuple[str, ...], clock: str | None) -> tuple[Column, Written]:
        if (names, clock) not in self._written:
            column = first_filled([self.without_no_value(name) for name in names])
            if clock:
                column = column.rewrite(pc.replace_substring_regex(column.texts, f"{MIDNIGHT}$", ""))
                column = first_filled([joined([column, self.without_no_value(clock)], " "), column])
            self._written[names, clock] = column, Written(column.texts)
        return self._written[names, clock]

    def times(self, names: tuple[str, ...], clock: str | None) -> tuple[Times, np.ndarray]:
        """One time a row, and the rows where it is blank."""
        if unit := self.source.time_unit:
            column = first_filled([self.without_no_value(name) for name in names])
            numbers = column.spread(self.parsed_numbers(column), np.nan)
            times = Times.relative(numbers * UNITS[unit])
            self.reject(column.filled & ~times.known, column, f'is not a number of "{unit}" within 250 years of zero')
        else:
            column, written = self.written(names, clock)
            order = self.reading.settled.get("date_order", {}).get(self.name or "")
            parsed = written.parse(order, self.source.first_year)
            self._reject_times(column, ~parsed.known, order)
            times = parsed.spread(column)
        return times, ~column.filled

    def _reject_times(self, column: Column, unknown: np.ndarray, order: str | None) -> None:
        if not unknown.any():
            return
        number = matches(column.texts, r"-?[\d.,]+") & ~matches(column.texts, r"\d{8}|.*\..*\..*")
        reasons = {
            "is a number, not a date. Format the column as dates or, if times are relative, set `time_unit`": number,
            f"is not a {order + ' ' if order else ''}date or time from {FIRST_YEAR} to {LAST_YEAR}": ~number,
        }
        for reason, texts in reasons.items():
            self.reject(column.spread(unknown & texts, False), column, reason)


def _typed(column: Column) -> np.ndarray:
    """Which texts stand for cells that the file stored as numbers."""
    stored = pc.is_in(column.texts, pa.array(column.number_cells, pa.string())).to_numpy(zero_copy_only=False)
    return stored | (column.type == "number")


def _written(column: Column) -> pa.Array:
    return column.texts.filter(pa.array(~_typed(column)))
