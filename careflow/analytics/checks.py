"""Check the activities that a study names against those that the dataset has."""

from collections.abc import Iterator, Sequence

from careflow.analytics.classification import Classification, named
from careflow.errors import StudyError
from careflow.study import Study


def check_names(study: Study, activities: Sequence[str], classification: Classification | None) -> tuple[str, ...]:
    """Refuse names that must be slips, and return a note on each other name that matches nothing.

    An activity may simply not have happened yet. So a name is a slip only if it differs from an
    activity by case or spaces, or if without it the study would have no window or no steps.
    """
    if classification and study.pathway.level:
        classification.classes([], study.pathway.level)
    known = [*activities, *(classification.table[classification.levels].to_numpy().ravel() if classification else [])]
    folded = {_folded(name): name for name in known}
    problems: list[str] = []
    notes: list[str] = []
    for where, names, needed in _lists(study):
        absent = [name for name in names if not named(activities, [name], classification).any()]
        for name in absent:
            misspelt = folded.get(_folded(name), name) != name
            message = f'{where}: no event is called "{name}".{_suggestion(name, known)}'
            if where == "pathway.until" and name[:1].isdigit():
                message += ' A span is written like "90d" or "24h".'
            (problems if misspelt or (needed and len(absent) == len(names)) else notes).append(message)
    if problems:
        raise StudyError("\n  ".join(["The study does not fit the data:", *problems]))
    if classification and (count := int((classification.rows(activities) < 0).sum())):
        notes.append(f"{count:,} activities are not in {classification.file}. `careflow cohort` lists them.")
    if classification and not study.pathway.level and "kind" not in classification.table:
        levels = ", ".join(classification.levels)
        notes.append(f"Steps are not mapped, because [pathway] has no `level`. {classification.file} has: {levels}.")
    return tuple(notes)


def _lists(study: Study) -> Iterator[tuple[str, Sequence[str], bool]]:
    pathway = study.pathway
    yield "pathway.start", pathway.start, True
    yield "pathway.until", pathway.closing, True
    if not pathway.aggregates:
        yield "pathway.keep", pathway.keep, True
        yield "pathway.drop", pathway.drop, False
        yield "pathway.order", pathway.order, False
    for kind, rules in (("include", study.cohort.include), ("exclude", study.cohort.exclude)):
        for rule in rules:
            yield f"cohort.{kind}", rule.activities, False
    for name, outcome in study.outcomes.items():
        for key in ("activities", "ruled_out_by", "competing"):
            yield f"outcomes.{name}.{key}", getattr(outcome, key), False
    yield "observation.lost", study.observation.lost, False
    for name, marker in study.compare.biomarkers.items():
        yield f"compare.biomarkers.{name}", marker.activities, False
    for name, between in study.compare.times.items():
        yield f"compare.times.{name}", (*between.start, *between.until), False
    yield "watch.ends", study.watch.ends or (), False
    for name, guideline in study.watch.rules.items():
        yield f"watch.rules.{name}", (*guideline.names, *(n for rule in guideline.only for n in rule.activities)), False


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def _suggestion(name: str, known: Sequence[str]) -> str:
    from rapidfuzz import fuzz, process, utils

    near = process.extractOne(name, known, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=70)
    return f' Did you mean "{near[0]}"?' if near and near[0] != name else ""
