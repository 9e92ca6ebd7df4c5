"""What fuzzy mining returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from careflow.analytics.fuzzy.measures import ALL
from careflow.analytics.process.model import Model
from careflow.errors import StudyError
from careflow.result import Result, records
from careflow.study.fuzzy import FuzzySettings

_MAIN = 0.05  # classes that never reach this probability are left out of the wide table
_MOST_LISTED, _MOST_CLASSES = 5, 20  # classes of an aggregate, and long-term classes, in a table for people
_DAYS = (1, 3, 7, 14, 21, 28, 40)  # of the curves, in a table
_HEADINGS = {"cut": "t", "similarity": "Lambda", "first_day": "Median first day", "days": "Median days"}


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table for people: rounded, with headings, and with no column of groups unless there are subgroups."""
    if (table["group"] == ALL).all():
        table = table.drop(columns="group")
    return table.round(3).rename(columns=lambda name: _HEADINGS.get(name, name.capitalize()))


@dataclass(frozen=True, repr=False)
class FuzzyCategory:
    """One temporary category. Each frame has rows for the `group` "All cases", and then for each subgroup.

    distinct, leaves: the distinct window events, and those that the tree is built on.
    summary: `cases` with a window, `windows`, `aggregates`, `coverage`, `discrimination`, the share of variance
        `explained`, `fitness`, `precision`.
    aggregates: `aggregate`, `occurrences`, `cases`, and the medians of `first_day` and of its length in `days`.
    probabilities: `aggregate`, `class`, `probability`; only those above 0.
    over_cuts: `cut`, `aggregates`, `coverage`, `discrimination`, `explained`.
    over_similarities: the same by `similarity`, with `windows`; None unless it was asked for.
    models: by group; a group without aggregate events has none.
    """

    name: str
    cut: float
    suggested_cut: float
    suggested_similarity: float | None
    distinct: int
    leaves: int
    summary: pd.DataFrame
    aggregates: pd.DataFrame
    probabilities: pd.DataFrame
    over_cuts: pd.DataFrame
    over_similarities: pd.DataFrame | None
    models: dict[str, Model]

    @property
    def coverage(self) -> float:
        return float(self.summary["coverage"].iloc[0])

    @property
    def discrimination(self) -> float:
        return float(self.summary["discrimination"].iloc[0])

    def composition(self) -> pd.DataFrame:
        """The paper's Table 1: a row for each group and aggregate, and a column of probabilities for each class."""
        wide = self.probabilities.pivot(index=["group", "aggregate"], columns="class", values="probability").fillna(0)
        wide = wide.reindex(pd.MultiIndex.from_frame(self.aggregates[["group", "aggregate"]]))
        return wide.loc[:, wide.max() >= _MAIN]

    def described(self) -> pd.DataFrame:
        """`aggregates`, with the most probable of each one's `classes` in words."""
        likely = self.probabilities.sort_values("probability", ascending=False, kind="stable")
        likely = likely[likely["probability"] >= _MAIN].groupby(["group", "aggregate"]).head(_MOST_LISTED)
        words = likely["class"] + likely["probability"].map(" {:.2f}".format).astype(object)
        classes = words.groupby([likely["group"], likely["aggregate"]]).agg(", ".join).rename("classes")
        return self.aggregates.join(classes, on=["group", "aggregate"])

    def to_json(self) -> dict[str, Any]:
        groups = [row | self._of_group(row["group"]) for row in records(self.summary)]
        names = ("name", "cut", "suggested_cut", "suggested_similarity", "distinct", "leaves")
        return {
            **{name: getattr(self, name) for name in names},
            **{key: value for key, value in groups[0].items() if key != "group"},
            "subgroups": groups[1:],
            "over_cuts": records(self.over_cuts),
            "over_similarities": None if self.over_similarities is None else records(self.over_similarities),
        }

    def _of_group(self, group: str) -> dict[str, Any]:
        classes: dict[str, dict[str, float]] = {}
        for row in records(self.probabilities[self.probabilities["group"] == group]):
            classes.setdefault(row["aggregate"], {})[row["class"]] = row["probability"]
        own = self.aggregates[self.aggregates["group"] == group].drop(columns="group")
        rows = records(own.rename(columns={"aggregate": "name"}))
        model = self.models[group].to_json() if group in self.models else None
        return {"aggregates": [row | {"classes": classes[row["name"]]} for row in rows], "model": model}

    def __repr__(self) -> str:
        return (
            f"<{self.name} at t = {self.cut:g}: coverage {self.coverage:.3f}, discrimination {self.discrimination:.3f}>"
        )


@dataclass(frozen=True, repr=False)
class FuzzyResult(Result):
    """groups: `group` and its `cases`, from "All cases".
    categories: the temporary ones, by name.
    curves: the long-term ones: `category`, `class`, `group`, `day`, mean `value` and the `cases` it is the mean of.
    events: the aggregate events, shaped like `Timelines.events`, with `case`, `category`, `first_day`, `last_day`
        and, if there are subgroups, `group`.
    unclassified: each `activity` that the classification lacks, and its `events`.
    """

    settings: FuzzySettings
    attrition: pd.DataFrame
    groups: pd.DataFrame
    categories: dict[str, FuzzyCategory]
    curves: pd.DataFrame
    events: pd.DataFrame
    unclassified: pd.DataFrame
    notes: tuple[str, ...]

    def category(self, name: str) -> FuzzyCategory:
        if name not in self.categories:
            raise StudyError(f'No temporary category is called "{name}". There are: {", ".join(self.categories)}.')
        return self.categories[name]

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        for name, found in self.categories.items():
            tables[f"{name}, cut at t = {found.cut:g}"] = readable(found.summary)
            if len(found.aggregates):
                tables[f"{name}: aggregates"] = readable(found.described())
        if len(self.curves):
            classes = self.main_classes()[:_MOST_CLASSES]
            days = self.curves[self.curves["day"].isin(_DAYS) & self.curves["class"].isin(classes)]
            keys = ["category", "class", "group"]
            wide = days.pivot(index=keys, columns="day", values="value").add_prefix("Day ").rename_axis(columns=None)
            wide = wide.reindex(pd.MultiIndex.from_frame(days[keys].drop_duplicates().sort_values(keys[:2])))
            tables[f"Mean fuzzy value of the {len(classes)} main long-term classes"] = readable(wide.reset_index())
        return tables

    def main_classes(self) -> list[str]:
        """The long-term classes, from the one with the most care over all cases and days."""
        whole = self.curves[self.curves["group"] == ALL]
        totals = (whole["value"] * whole["cases"]).groupby(whole["class"]).sum()
        return totals.sort_values(ascending=False, kind="stable").index.tolist()

    def sensitivity(self) -> dict[str, pd.DataFrame]:
        """The paper's Table 2 for each category, and the same over lambda if it was asked for."""
        tables = {}
        for name, found in self.categories.items():
            tables[f"{name}: over t (suggested: {found.suggested_cut:g})"] = readable(found.over_cuts)
            if found.over_similarities is not None:
                title = f"{name}: over lambda, at t = {found.cut:g} (suggested: {found.suggested_similarity:g})"
                tables[title] = readable(found.over_similarities)
        return tables

    def to_json(self) -> dict[str, Any]:
        curves = self.curves.groupby(["category", "class", "group"], sort=False)[["value", "cases"]].agg(list)
        return {
            "cases": int(self.groups["cases"].iloc[0]),
            "categories": [found.to_json() for found in self.categories.values()],
            "curves": records(curves.reset_index()),
            "subgroups": records(self.groups[1:]),
            "unclassified": records(self.unclassified),
            "settings": self.settings.model_dump(),
            "attrition": records(self.attrition),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Fuzzy mining of {self.groups['cases'].iloc[0]:,} cases: {list(self.categories.values())}>"
