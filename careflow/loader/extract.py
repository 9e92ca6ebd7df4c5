"""What every reader hands to the writer."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class EventTable:
    """The good rows of one file, as one source reads it.

    events: `_case` (a row number of `cases`), all of EVENT_COLUMNS, then attributes. In any order.
    cases: one row a case, with or without events: `case`, `patient` (None if not given), attributes.
    patients: one row a patient, from a table of patients: `patient`, attributes.
    Attributes have their stored names and one of ATTRIBUTE_TYPES; a blank column is there too.
    """

    file: str
    events: pd.DataFrame
    cases: pd.DataFrame
    patients: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"patient": []}, dtype=object))
    source: str | None = None  # the events' `_source`
    whole: bool = False  # a registry: a row replaces its case's events from this source, and blanks erase
    positional: bool = False  # `order` is a position in the file, so it does not tell two rows apart
    absent: frozenset[str] = frozenset()  # which of `end`, `value`, `order` and `_id` the table does not give


@dataclass(frozen=True)
class Extract:
    """All the files of one load.

    rejects: one row a fault: file, line, column, value, reason.
    oddities: counts of what was kept but deserves a look, by a plain description.
    settled: JSON that the dataset keeps and hands to the next load's reader. "relative" says whether
        times are relative, and "types" maps each attribute to a key of ATTRIBUTE_TYPES. The rest
        (date order, for one) is the readers' own.
    """

    tables: list[EventTable]
    rejects: pd.DataFrame
    oddities: dict[str, int]
    settled: dict[str, Any]
