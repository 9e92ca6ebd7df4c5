"""The whole method: each category's aggregates and models, for the cohort and its subgroups."""

import numpy as np
import pandas as pd

from careflow.analytics.fuzzy.aggregates import Aggregates, Grown, aggregate, as_events
from careflow.analytics.fuzzy.curves import LONGEST, curves
from careflow.analytics.fuzzy.hierarchy import NOISE
from careflow.analytics.fuzzy.measures import ALL, GOOD_COVERAGE, Subgroup, suggest
from careflow.analytics.fuzzy.result import FuzzyCategory, FuzzyResult
from careflow.analytics.fuzzy.stays import Stays
from careflow.analytics.process.alignment import MAX_STEPS
from careflow.analytics.process.model import MAX_ACTIVITIES, Model, discover
from careflow.analytics.steps import distinct_sequences
from careflow.errors import StudyError
from careflow.progress import Progress, silent
from careflow.study.fuzzy import FuzzySettings

MAX_SUBGROUPS = 50

type Members = dict[str, np.ndarray]
"""A mask of the cases in each group, from the whole cohort."""


def members_of(cases: int, cohort: pd.Index, groups: pd.Series | None) -> Members:
    """`cohort` holds rows of `Timelines.cases`, and `groups` is indexed by them."""
    rows = {ALL: cohort}
    if groups is not None and len(groups):
        if groups.nunique() > MAX_SUBGROUPS:
            raise StudyError(
                f"That grouping has {groups.nunique():,} groups, and at most {MAX_SUBGROUPS} can stand side by side."
            )
        for name, own in groups.groupby(groups, observed=True).groups.items():
            rows[f"{name} (subgroup)" if name == ALL else str(name)] = own
    return {name: np.bincount(own, minlength=cases) > 0 for name, own in rows.items()}


def analyse(
    stays: Stays,
    grown: list[Grown],
    members: Members,
    settings: FuzzySettings,
    attrition: pd.DataFrame,
    over_similarities: bool = False,
    progress: Progress = silent,
) -> FuzzyResult:
    categories, found = {}, []
    for done, category in enumerate(grown):
        progress("Mining categories", done, len(grown))
        over_cuts = category.over_cuts(members, settings.min_occurrences)
        found.append(aggregate(category, settings, suggest(over_cuts, "cut")))
        categories[category.name] = _category(found[-1], members, settings, over_cuts, over_similarities)
    events = as_events(stays, found)
    if len(members) > 1:
        group = np.argmax(list(members.values())[1:], axis=0)
        events["group"] = pd.Categorical.from_codes(group[events["_case"]], list(members)[1:])
    groups = pd.DataFrame({"group": list(members), "cases": [own.sum() for own in members.values()]})
    by_day = curves(stays, members, settings.average_over)
    unclassified = stays.unclassified()
    notes = ["No event of the cohort is in a category, so there is nothing to mine."] * (not grown and by_day.empty)
    notes += _notes(stays, by_day, unclassified) + [note for own in categories.values() for note in _cautions(own)]
    return FuzzyResult(settings, attrition, groups, categories, by_day, events, unclassified, tuple(notes))


def _category(
    found: Aggregates, members: Members, settings: FuzzySettings, over_cuts: pd.DataFrame, with_similarities: bool
) -> FuzzyCategory:
    grown = found.grown
    summary, aggregates, probabilities, models = [], [], [], {}
    for group, own in grown.subgroups(members).items():
        kept = own.windows[found.of_window[own.windows] != NOISE]
        row = {"group": group, "cases": own.cases, "windows": len(own.windows), **own.score(found.of_item)}
        if len(kept):
            models[group] = model = _model(found, kept, settings.noise)
            row |= {"fitness": model.fitness, "precision": model.precision}
        summary.append({**row, **{name: row.get(name, np.nan) for name in ("fitness", "precision")}})
        aggregates.append(_occurrences(found, kept, group))
        probabilities.append(_probabilities(found, own, group))
    over = grown.over_similarities(members, found.cut, settings.min_occurrences) if with_similarities else None
    return FuzzyCategory(
        name=grown.name,
        cut=found.cut,
        suggested_cut=suggest(over_cuts, "cut"),
        suggested_similarity=None if over is None else suggest(over, "similarity"),
        distinct=len(grown.hierarchy.counts),
        leaves=grown.hierarchy.leaves,
        summary=pd.DataFrame(summary),
        aggregates=pd.concat(aggregates, ignore_index=True),
        probabilities=pd.concat(probabilities, ignore_index=True),
        over_cuts=over_cuts,
        over_similarities=over,
        models=models,
    )


def _model(found: Aggregates, windows: np.ndarray, noise: float) -> Model:
    _, lengths = np.unique(found.grown.windows.case[windows], return_counts=True)
    if lengths.max() > MAX_STEPS:
        raise StudyError(
            f'A case has {lengths.max():,} aggregate events of "{found.grown.name}", and the limit is {MAX_STEPS:,}. '
            "Set `max_days` under [fuzzy], or make the category long-term."
        )
    steps = pd.Series(pd.Categorical.from_codes(found.of_window[windows], found.names))
    which, pathways = distinct_sequences(steps, lengths)
    return discover(dict(zip(pathways, np.bincount(which).tolist(), strict=True)), noise)


def _occurrences(found: Aggregates, kept: np.ndarray, group: str) -> pd.DataFrame:
    windows = found.grown.windows
    first, last = windows.first_day[kept], windows.last_day[kept]
    each = pd.DataFrame({"case": windows.case[kept], "first_day": first, "days": last - first + 1})
    table = each.groupby(found.of_window[kept]).agg(
        occurrences=("case", "size"),
        cases=("case", "nunique"),
        first_day=("first_day", "median"),
        days=("days", "median"),
    )
    table.insert(0, "aggregate", np.array(found.names, object)[table.index])
    table.insert(0, "group", group)
    return table.sort_values("cases", ascending=False, kind="stable")


def _probabilities(found: Aggregates, own: Subgroup, group: str) -> pd.DataFrame:
    present, probabilities = own.probabilities(found.of_item)
    row, column = probabilities.nonzero()
    names, classes = np.array(found.names, object), np.array(found.grown.classes, object)
    table = {"aggregate": names[present[row]], "class": classes[column], "probability": probabilities[row, column]}
    return pd.DataFrame({"group": group} | table)


def _notes(stays: Stays, by_day: pd.DataFrame, unclassified: pd.DataFrame) -> list[str]:
    notes = []
    if not stays.timelines.classification:
        notes.append(
            "The study has no classification, so each activity is its own class. "
            "`careflow fuzzy --draft classification.xlsx` writes one to edit."
        )
    if len(unclassified):
        first = ", ".join(unclassified["activity"][:3]) + ", ..." * (len(unclassified) > 3)
        notes.append(f"Not mined, as the classification lacks them: {unclassified['events'].sum():,} events ({first}).")
    if late := int(stays.inside.sum() - stays.observed.sum()):
        notes.append(f"Not mined, as they come after day {stays.max_days}: {late:,} events.")
    if not stays.max_days and len(by_day) and by_day["day"].max() == LONGEST:
        notes.append(f"Curves stop at day {LONGEST}. Set `max_days` to see more.")
    return notes


def _cautions(found: FuzzyCategory) -> list[str]:
    aggregates, notes = found.summary["aggregates"].iloc[0], []
    if found.leaves < found.distinct:
        notes.append(
            f"its tree is built on {found.leaves:,} of {found.distinct:,} distinct window events (`max_distinct`), "
            "and each of the others joins the nearest of those."
        )
    if not aggregates:
        notes.append("every aggregate is too rare, so there is no model. Lower `min_occurrences`, or raise t.")
    elif found.coverage < GOOD_COVERAGE:
        notes.append(f"{1 - found.coverage:.0%} of its cases lose a window as noise.")
    if aggregates > MAX_ACTIVITIES:
        notes.append(f"a model holds only the {MAX_ACTIVITIES} commonest of its {aggregates:,} aggregates. Raise t.")
    return [f"{found.name}: {note}" for note in notes]
