"""What the readers of one load share: the faults and oddities so far, and what the dataset has settled."""

import copy
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from careflow.errors import InputError
from careflow.frames import ATTRIBUTE_TYPES
from careflow.loader.extract import EventTable, Extract
from careflow.loader.rejects import REJECT_COLUMNS, quoted


class Reading:
    def __init__(self, settled: dict[str, Any], folder: Path) -> None:
        self.folder = folder  # the study's, where lookup files are
        self.settled = copy.deepcopy(settled)
        self.types: dict[str, str] = self.settled.setdefault("types", {})
        self._oddities: Counter[str] = Counter()
        self._faults = [pd.DataFrame(columns=list(REJECT_COLUMNS)).astype(REJECT_COLUMNS)]

    def reject(self, file: str, lines: Any, column: Any, values: Any, reason: Any) -> None:
        """Record a fault on each of the lines. A reason reads on from the value: "is not a date"."""
        if len(lines):
            fault = dict(zip(REJECT_COLUMNS, (file, np.asarray(lines), column, values, reason), strict=True))
            self._faults.append(pd.DataFrame(fault).astype(REJECT_COLUMNS).fillna({"value": ""}))

    def note(self, oddity: str, count: int | np.integer) -> None:
        if count:
            self._oddities[oddity] += int(count)

    def settle_relative(self, relative: bool, file: str) -> None:
        """A dataset's times are all relative, or all by the calendar."""
        if self.settled.setdefault("relative", relative) != relative:
            own, others = ("relative", "calendar") if relative else ("calendar", "relative")
            raise InputError(f"{file} has {own} times, and the dataset has {others} times. Use another dataset for it.")

    def _note_spellings(self, tables: list[EventTable]) -> None:
        """Activities stay as they are spelt, so "Cure" and "cure." are two."""
        spellings = defaultdict(list)
        for name in sorted({name for table in tables for name in table.events["activity"].cat.categories}):
            spellings[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(name)
        if alike := [names for names in spellings.values() if len(names) > 1]:
            example = " and ".join(map(quoted, alike[0][:2]))
            self.note(f"activities spelt in several ways, such as {example}, and kept apart", len(alike))

    def extract(self, tables: list[EventTable]) -> Extract:
        for frame in (frame for table in tables for frame in (table.events, table.cases, table.patients)):
            for name in self.types.keys() & set(frame.columns):  # a blank column may have got its type since
                if frame[name].dtype != (dtype := ATTRIBUTE_TYPES[self.types[name]]):
                    frame[name] = frame[name].astype(object).astype(dtype)
        self._note_spellings(tables)
        rejects = pd.concat(self._faults).drop_duplicates(["file", "line", "column", "value"])
        rejects = rejects.sort_values(["file", "line"], kind="stable", ignore_index=True)
        return Extract(tables, rejects, dict(self._oddities), self.settled)
