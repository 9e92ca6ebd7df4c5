"""Fuzzy mining: take the cohort's events, mine them, and store the aggregate events."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.fuzzy.aggregates import Aggregates, Grown, aggregate, as_events, check_categories, grow
from careflow.analytics.fuzzy.analysis import analyse, members_of
from careflow.analytics.fuzzy.result import FuzzyResult
from careflow.analytics.fuzzy.stays import Stays
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import Windows
from careflow.cypher import aggregates
from careflow.errors import StudyError
from careflow.study.fuzzy import FuzzySettings
from careflow.workspace import Workspace


def mine(workspace: Workspace, overrides: dict[str, Any], keep: bool, over_similarities: bool) -> FuzzyResult:
    """The long part runs outside the lock, and its result is remembered until the data or the settings change."""
    one_cut: dict[str, Any] = {} if overrides.get("cut") is None else {"cuts": {}}
    settings = workspace.study.fuzzy.override(**one_cut | overrides)
    with workspace.locked() as stamp:
        cohort, (stays, grown) = workspace.cohort(), _grown(workspace, settings)
        groups = workspace.grouping(settings.by) if settings.by else None
        members = members_of(len(stays.timelines.cases), cohort.cases.index, groups)
        work = partial(
            analyse, stays, grown, members, settings, cohort.attrition, over_similarities, workspace.progress
        )
        key = (settings, over_similarities, {name: own.tobytes() for name, own in members.items()})
        analysed: Callable[[], FuzzyResult] = workspace.current.remembered("fuzzy", lambda: cache(work), key)
    result = analysed()
    if keep:
        with workspace.locked() as now:
            # The cuts that the result settled on hold unless a load has come in between.
            cuts = {name: found.cut for name, found in result.categories.items()} if now == stamp else {}
            workspace.stored.write("stamp_study", stamp="")  # so that a write that is cut short gets finished
            _keep(workspace, settings, cuts)
            workspace.stored.write("stamp_study", stamp=now.split()[0])
    return replace(result, notes=(*cohort.notes, *result.notes, *_steps_note(workspace, settings)))


def refresh(workspace: Workspace) -> None:
    try:
        _keep(workspace, workspace.fuzzy_settings(), {})
    except StudyError:
        # A mistake in fuzzy mining's columns must not stop the other methods. `careflow fuzzy` will name it.
        aggregates.drop(workspace.stored)


def aggregate_events(
    timelines: Timelines, windows: Windows, inside: np.ndarray, settings: FuzzySettings
) -> pd.DataFrame:
    """The events that give a study its steps when `pathway.aggregates` is set."""
    stays = Stays(timelines, windows, inside, settings.max_days)
    check_categories(stays, settings)
    chosen = [category for category in grow(stays, settings) if category.name in settings.steps or not settings.steps]
    return as_events(stays, [aggregate(category, settings) for category in chosen])


def _grown(workspace: Workspace, settings: FuzzySettings) -> tuple[Stays, list[Grown]]:
    def compute() -> tuple[Stays, list[Grown]]:
        workspace.progress("Finding day events", 0, 0)
        markers = workspace.study.pathway.start + workspace.study.pathway.closing
        stays = Stays(workspace.timelines(), workspace.windows(), workspace.inside(), settings.max_days, markers)
        return stays, grow(stays, settings)

    key = (settings.similarity, settings.max_days, settings.max_distinct)
    stays, grown = workspace.current.remembered("fuzzy trees", compute, key)
    check_categories(stays, settings)
    return stays, grown


def _keep(workspace: Workspace, settings: FuzzySettings, cuts: dict[str, float]) -> None:
    stays, grown = _grown(workspace, settings)
    found: list[Aggregates] = [aggregate(category, settings, cuts.get(category.name)) for category in grown]
    both = {"mined": settings.model_dump(), "study": workspace.study.fuzzy.model_dump()}
    described = [row for category in found for row in category.described()]
    aggregates.save(workspace.stored, both, described, as_events(stays, found), workspace.progress)


def _steps_note(workspace: Workspace, settings: FuzzySettings) -> list[str]:
    unrelated = {"noise", "by", "average_over"}
    own = workspace.study.fuzzy.model_dump(exclude=unrelated)
    differs = workspace.study.pathway.aggregates and settings.model_dump(exclude=unrelated) != own
    return ["The study's pathways are made with its own [fuzzy] settings, not with these."] if differs else []
