"""One temporary category, from its days to its named aggregates."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.fuzzy import hierarchy, measures
from careflow.analytics.fuzzy.classes import TEMPORARY
from careflow.analytics.fuzzy.hierarchy import NOISE, Hierarchy
from careflow.analytics.fuzzy.measures import ALL, Subgroup
from careflow.analytics.fuzzy.stays import Stays
from careflow.analytics.fuzzy.windows import Periods, day_events, similarities, window_events
from careflow.errors import StudyError
from careflow.study.fuzzy import FuzzySettings

SIMILARITIES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_NAMED_CLASSES = 3
_ENDS = {"end": "time", "_end_offset": "_offset", "_end_date": "_date"}


@dataclass(frozen=True)
class Grown:
    """A category's windows and their tree: the slow part, which no cut, noise limit or subgroup changes."""

    name: str
    classes: list[str]
    days: Periods
    similarity: np.ndarray
    threshold: float
    max_distinct: int

    @cached_property
    def windows(self) -> Periods:
        return window_events(self.days, self.similarity, self.threshold)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return hierarchy.build(self.windows.vectors, self.max_distinct)

    def subgroups(self, members: dict[str, np.ndarray]) -> dict[str, Subgroup]:
        return {name: Subgroup.of(self.hierarchy, self.windows.case, own) for name, own in members.items()}

    def over_cuts(self, members: dict[str, np.ndarray], min_occurrences: int) -> pd.DataFrame:
        """The paper's Table 2."""
        subgroups, rows = self.subgroups(members), []
        before, scores = np.empty(0), {}
        for cut in measures.cuts_to_try(self.hierarchy):
            aggregate = self.hierarchy.aggregates(cut, min_occurrences)
            if not np.array_equal(aggregate, before):
                before, scores = aggregate, {name: own.score(aggregate) for name, own in subgroups.items()}
            rows += [{"cut": cut, "group": name} | score for name, score in scores.items()]
        return pd.DataFrame(rows)

    def over_similarities(self, members: dict[str, np.ndarray], cut: float, min_occurrences: int) -> pd.DataFrame:
        """The same over lambda. Each threshold gives other windows, and so needs a tree of its own."""
        rows, grown = [], self
        for threshold in sorted({*SIMILARITIES, self.threshold}):
            other = replace(self, threshold=threshold)
            grown = next(known for known in (self, grown, other) if len(known.windows) == len(other.windows))
            aggregate = grown.hierarchy.aggregates(cut, min_occurrences)
            for name, own in grown.subgroups(members).items():
                rows.append(
                    {"similarity": threshold, "group": name, "windows": len(own.windows)} | own.score(aggregate)
                )
        return pd.DataFrame(rows)


@dataclass(frozen=True)
class Aggregates:
    """of_item: the aggregate of each distinct window event. probabilities: [aggregate, class]."""

    grown: Grown
    cut: float
    of_item: np.ndarray
    names: list[str]
    probabilities: np.ndarray

    @cached_property
    def of_window(self) -> np.ndarray:
        return self.of_item[self.grown.hierarchy.item]

    def described(self) -> list[dict[str, Any]]:
        """Each aggregate with its classes, the most probable first."""
        rows = []
        for name, own in zip(self.names, self.probabilities, strict=True):
            order = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
            classes = {"classes": [self.grown.classes[i] for i in order], "probabilities": own[order].tolist()}
            rows.append({"category": self.grown.name, "name": name} | classes)
        return rows


def grow(stays: Stays, settings: FuzzySettings) -> list[Grown]:
    grown = []
    for category in stays.categories(TEMPORARY):
        rows = category.rows
        days = day_events(
            rows, stays.case[rows], stays.day[rows], category.column, category.value, len(category.classes)
        )
        alike = similarities(days, category.weights)
        grown.append(Grown(category.name, category.classes, days, alike, settings.similarity, settings.max_distinct))
    return grown


def check_categories(stays: Stays, settings: FuzzySettings) -> None:
    known = sorted(set(stays.classified.loc[stays.classified["kind"] == TEMPORARY, "category"]))
    if unknown := sorted({*settings.cuts, *settings.steps} - set(known)):
        raise StudyError(f'[fuzzy] names "{unknown[0]}", but the temporary categories are: {", ".join(known)}.')


def aggregate(grown: Grown, settings: FuzzySettings, suggested: float | None = None) -> Aggregates:
    """Cut the tree where the study says, or else where its sensitivity table suggests."""
    everyone = {ALL: np.ones(grown.days.case[-1] + 1, bool)}
    cut = settings.cuts.get(grown.name, suggested if settings.cut is None else settings.cut)
    if cut is None:
        cut = measures.suggest(grown.over_cuts(everyone, settings.min_occurrences), "cut")
    of_item = grown.hierarchy.aggregates(cut, settings.min_occurrences)
    whole = grown.subgroups(everyone)[ALL]
    _, probabilities = whole.probabilities(of_item)
    _, presence = replace(whole, vectors=whole.vectors.sign()).probabilities(of_item)
    mixed = presence.max(axis=1) < 0.5
    return Aggregates(grown, cut, of_item, names(probabilities, mixed, grown.classes), probabilities)


def names(probabilities: np.ndarray, mixed: np.ndarray, classes: list[str]) -> list[str]:
    """Each aggregate's main classes: those at least half as probable as its most probable, the most typical first.

    An aggregate is `mixed` if no class is in half of its windows, and its name says so.
    """
    usual = probabilities.sum(axis=0) / (len(probabilities) + 1)
    taken: Counter[str] = Counter()
    found = []
    for own, is_mixed in zip(probabilities, mixed.tolist(), strict=True):
        main = np.flatnonzero(own >= own.max() / 2)
        main = main[np.argsort(usual[main] - own[main], kind="stable")]
        more = [f"{len(main) - _NAMED_CLASSES} more"] * (len(main) > _NAMED_CLASSES)
        name = "Mixed: " * is_mixed + " + ".join(sorted(classes[column] for column in main[:_NAMED_CLASSES]) + more)
        taken[name] += 1
        found.append(name if taken[name] == 1 else f"{name} [{taken[name]}]")
    return found


def as_events(stays: Stays, categories: list[Aggregates]) -> pd.DataFrame:
    """Aggregate events, shaped like `Timelines.events`. Each runs from its window's first event to its last."""
    parts = [pd.DataFrame({"first": [], "last": [], "first_day": [], "last_day": []}, dtype="int64")]
    for found in categories:
        kept, windows = found.of_window != NOISE, found.grown.windows
        part = {"first": windows.first_event, "last": windows.last_event}
        part |= {"first_day": windows.first_day, "last_day": windows.last_day}
        names = np.array(found.names, object)[found.of_window[kept]]
        parts.append(pd.DataFrame(part)[kept].assign(activity=names, category=found.grown.name))
    table = (
        pd.concat(parts).reindex(columns=[*parts[0], "activity", "category"]).sort_values("first", ignore_index=True)
    )
    events = stays.timelines.events
    starts = {name: events[name].to_numpy()[table["first"]] for name in ("_case", "time", "_offset", "_date")}
    ends = {end: events[name].to_numpy()[table["last"]] for end, name in _ENDS.items()}
    starts["case"] = stays.timelines.cases["case"].to_numpy()[starts["_case"]]
    kinds = {"activity": "category", "category": "category", "end": "Int64"}
    return table.drop(columns=["first", "last"]).assign(**starts, **ends).astype(kinds)
