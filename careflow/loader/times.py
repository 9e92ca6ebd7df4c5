"""Dates and times as people write them.

Each text is cut into its date and its time of day. There are few distinct ones of either, however long the file.
"""

import re
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careflow.loader.cells import Column
from careflow.study.section import DAY, SECOND

FIRST_YEAR, LAST_YEAR = 1800, 2250
LONGEST = 250 * 365 * DAY  # how far a relative time may lie from zero
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january janeiro enero|february fevereiro febrero|march março marzo|april abril|may maio mayo|june junho junio|"
    "july julho julio|august agosto|september setembro septiembre|october outubro octubre|"
    "november novembro noviembre|december dezembro diciembre"
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in names.split()
    for length in (3, 4, None)
}
_YEAR = r"(?P<year>\d{4}|\d\d)"
_YEAR_LAST = re.compile(rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{_YEAR}")
_DATES = [
    re.compile(r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[^\W\d]+)[-/.](?P<day>\d\d?)"),
    re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"),
    re.compile(rf"(?P<day>\d\d?)[-/. ]*(?P<month>[^\W\d]+)[-/., ]*{_YEAR}"),
    re.compile(rf"(?P<month>[^\W\d]+)\.? (?P<day>\d\d?),? {_YEAR}"),
    _YEAR_LAST,
]
MIDNIGHT = r"[ T]0?0:00(?::00(?:\.0+)?)?"  # how a database writes a date whose time of day is in another column
CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r"[ \x{202f}]?(?:(?P<half>[aApP])\.?[mM]\.?)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?(?::(?P<seconds>\d\d))?)?"
)


@dataclass(frozen=True)
class Times:
    """Instants in microseconds, with their offsets in seconds and whether only a date was given."""

    instant: np.ndarray
    offset: np.ndarray
    date: np.ndarray
    known: np.ndarray

    @classmethod
    def relative(cls, spans: np.ndarray) -> Self:
        known = np.abs(spans) <= LONGEST
        instant = np.where(known, spans, 0).round().astype(np.int64)
        return cls(instant, np.zeros(len(spans), np.int32), np.zeros(len(spans), bool), known)

    @property
    def day(self) -> np.ndarray:
        """The local day as written, counted from 1970."""
        return (self.instant + self.offset.astype(np.int64) * SECOND) // DAY

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(part[rows] for part in vars(self).values()))

    def spread(self, column: Column) -> Self:
        """One time a row of the column, from one time a text."""
        return type(self)(*(column.spread(part, 0) for part in vars(self).values()))

    def later(self, months: int, span: int) -> Self:
        """Calendar months and then a span later. A day that the month lacks becomes its last."""
        instant = self.instant + span
        if months:
            day = self.day
            month = day.astype("datetime64[D]").astype("datetime64[M]")
            start, new_start, new_end = (
                (month + np.timedelta64(n, "M")).astype("datetime64[D]").astype(np.int64)
                for n in (0, months, months + 1)
            )
            instant += (np.minimum(new_start + day - start, new_end - 1) - day) * DAY
        return type(self)(instant, self.offset, self.date & (span % DAY == 0), self.known)


class Written:
    """The distinct texts of a time column, cut into dates and times of day."""

    def __init__(self, texts: pa.Array) -> None:
        dates, self._clocks = _cut(texts)
        self._date_codes = dates.indices.to_numpy()
        self.dates = [text.decode(errors="replace").rstrip(", ").lower() for text in dates.dictionary.to_pylist()]

    def orders(self) -> dict[str, str]:
        """For each date order that some date can only be in, such a date."""
        found: dict[str, str] = {}
        for text, first, second in self._year_last():
            if 1 <= min(first, second) <= 12 < max(first, second) <= 31:
                found.setdefault("day-first" if first > 12 else "month-first", text)
        return found

    def ambiguous(self) -> str | None:
        """A date that is another day in the other order."""
        return next((text for text, a, b in self._year_last() if a != b and 1 <= a <= 12 and 1 <= b <= 12), None)

    def short_year(self) -> str | None:
        """A date whose year has two digits."""
        return next((text for text in self.dates if len(_parts(text).get("year", "")) == 2), None)

    def half_converted(self) -> str | None:
        """A date that a spreadsheet may have swapped: it converts those that fit its own order, and leaves the rest."""
        others = [parts for parts in map(_parts, self.dates) if parts.get("month", "").isdigit()]
        if not self.orders() or self.ambiguous() or any(int(parts["day"]) > 12 for parts in others):
            return None
        return next(("{year}-{month}-{day}".format(**p) for p in others if int(p["day"]) != int(p["month"])), None)

    def parse(self, order: str | None, first_year: int | None) -> Times:
        days = np.array([_day(text, order, first_year) for text in self.dates], float)[self._date_codes]
        codes = self._clocks.indices.to_numpy()
        clock, offset, absent, valid = (part[codes] for part in _clocks(self._clocks.dictionary))
        instant = np.nan_to_num(days).astype(np.int64) * DAY + clock - offset * SECOND
        return Times(instant, offset.astype(np.int32), absent, valid & ~np.isnan(days))

    def _year_last(self) -> list[tuple[str, int, int]]:
        found = filter(None, map(_YEAR_LAST.fullmatch, self.dates))
        return [(match[0], int(match["first"]), int(match["second"])) for match in found]


def _cut(texts: pa.Array) -> tuple[pa.DictionaryArray, pa.DictionaryArray]:
    """Cut each text in two without copying it, by giving Arrow a further offset into the same bytes."""
    if len(texts) and re.fullmatch(r"\d{12}|\d{14}([-+.].*)?", texts[0].as_py()):  # HL7's 20200113103000
        texts = pc.replace_substring_regex(texts, r"^(\d{8})(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
        texts = pc.replace_substring_regex(texts, r"^(\d{8})(\d\d)(\d\d)$", r"\1 \2:\3")
    texts = pa.concat_arrays([texts.cast(pa.binary())])
    bounds = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    at = pc.find_substring_regex(texts, r"[ Tt:_]\d\d?:\d\d").to_numpy()
    offsets = np.repeat(bounds, 2)[:-1]
    offsets[1::2] = np.where(at < 0, bounds[1:], bounds[:-1] + at)
    halves = pa.Array.from_buffers(pa.binary(), 2 * len(texts), [None, pa.py_buffer(offsets), texts.buffers()[2]])
    dates, clocks = (halves.take(np.arange(first, len(halves), 2)).dictionary_encode() for first in (0, 1))
    return dates, clocks


def _parts(text: str) -> dict[str, str]:
    return next((match.groupdict() for form in _DATES if (match := form.fullmatch(text))), {})


def _day(text: str, order: str | None, first_year: int | None) -> float:
    """Days from 1970, or NaN."""
    parts = _parts(text)
    try:
        if "first" in parts:
            names = ("month", "day") if order == "month-first" else ("day", "month")
            parts |= dict(zip(names, (parts["first"], parts["second"]), strict=True))
        year = int(parts["year"])
        if len(parts["year"]) == 2 and first_year:
            year = first_year + (year - first_year) % 100
        day = date(year, _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"]))
    except KeyError, ValueError:
        return np.nan
    return day.toordinal() - _EPOCH if FIRST_YEAR <= year <= LAST_YEAR else np.nan


def _clocks(texts: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Microseconds into the day, the offset in seconds, whether there is no time of day, and whether all is well."""
    parts = pc.extract_regex(texts.cast(pa.string()), f"^.{CLOCK}$")

    def text(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> np.ndarray:
        digits = text(name)
        return pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.int64()).to_numpy()

    def says(name: str, word: str) -> np.ndarray:
        return pc.equal(pc.utf8_lower(text(name)), word).to_numpy(zero_copy_only=False)

    hour, minute, second, twelve = number("hour"), number("minute"), number("second"), ~says("half", "")
    offset = (number("hours") * 3600 + number("minutes") * 60 + number("seconds")) * np.where(says("sign", "-"), -1, 1)
    valid = parts.is_valid().to_numpy(zero_copy_only=False) & (~twelve | (hour <= 12)) & (minute < 60) & (second < 60)
    hour = np.where(twelve, hour % 12 + 12 * says("half", "p"), hour)
    clock = ((hour * 60 + minute) * 60 + second) * SECOND + pc.utf8_rpad(text("fraction"), 6, "0").cast(
        pa.int64()
    ).to_numpy()
    absent = pc.binary_length(texts).to_numpy() == 0
    return clock, offset, absent, absent | (valid & (clock <= DAY) & (np.abs(offset) <= 18 * 3600))
