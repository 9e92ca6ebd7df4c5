"""The table that maps activities to classes, and the matching of names to activities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
import pandas as pd

from careflow.errors import StudyError

NOT_LEVELS = ("activity", "kind", "value", "weight")  # the last three are fuzzy mining's


@dataclass(frozen=True)
class Classification:
    """table: text cells, indexed by their line in `file`. An `activity` that ends in * is a prefix."""

    table: pd.DataFrame
    file: str

    def __post_init__(self) -> None:
        if "activity" not in self.table:
            raise StudyError(f"{self.file} needs a column called activity. It has: {', '.join(self.table)}.")
        distinct = self.table.drop_duplicates()
        problems = [f"line {line}: the activity is blank" for line in distinct.index[distinct["activity"] == ""]]
        twice = distinct[distinct.duplicated("activity", keep=False) & (distinct["activity"] != "")]
        problems += [
            f'lines {", ".join(map(str, lines))}: "{activity}" is classified in different ways'
            for activity, lines in twice.groupby("activity").groups.items()
        ]
        if problems:
            raise StudyError("\n  ".join([f"{self.file} cannot be used:", *problems[:20]]))

    @property
    def levels(self) -> list[str]:
        return [name for name in self.table if name not in NOT_LEVELS]

    @cached_property
    def digest(self) -> str:
        return blake2b(self.table.to_csv(index=False).encode()).hexdigest()

    def rows(self, activities: Iterable[str]) -> np.ndarray:
        """Each activity's row of the table, or -1. An exact match wins, and then the longest prefix."""
        row_of = {activity: row for row, activity in enumerate(self.table["activity"])}
        sizes = sorted({len(code) - 1 for code in row_of if code.endswith("*")}, reverse=True)

        def row(activity: str) -> int:
            codes = (activity, *(activity[:size] + "*" for size in sizes))
            return next((row_of[code] for code in codes if code in row_of), -1)

        return np.array([row(activity) for activity in activities], "int64")

    def classes(self, activities: Iterable[str], level: str) -> np.ndarray:
        """Each activity's class at a level, or "" where it has none."""
        if level not in self.levels:
            raise StudyError(f'{self.file} has no level "{level}". It has: {", ".join(self.levels)}.')
        return np.append(self.table[level].to_numpy(object), "")[self.rows(activities)]

    def unmapped(self, activities: pd.Series, level: str | None) -> pd.DataFrame:
        """The activities without a class, most frequent first, each with the table's nearest entry."""
        from rapidfuzz import fuzz, process, utils

        counts = activities.value_counts().loc[lambda count: count > 0]
        counts = counts[self.classes(counts.index, level) == "" if level else self.rows(counts.index) < 0]
        entries = self.table["activity"].tolist()
        nearest = [
            process.extractOne(name, entries, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=70)
            for name in counts.index
        ]
        near = [match[0] if match else "" for match in nearest]
        return pd.DataFrame({"activity": counts.index.astype(object), "events": counts.to_numpy(), "near": near})


def named(activities: Sequence[str], names: Sequence[str], classification: Classification | None) -> np.ndarray:
    """Which activities have one of these names, start with one that ends in *, or are in a class so named."""
    exact, prefixes = set(names), tuple(name[:-1] for name in names if name.endswith("*"))
    found = np.array([activity in exact or activity.startswith(prefixes) for activity in activities], bool)
    if classification and names:
        rows = classification.table[classification.levels].isin(exact).any(axis=1).to_numpy(bool)
        found |= np.append(rows, False)[classification.rows(activities)]
    return found
