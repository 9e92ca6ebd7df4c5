"""What a study derives from the facts: windows, pathways and its stored groupings."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics import pathways, window
from careflow.analytics.checks import check_names
from careflow.analytics.cohort import Cohort
from careflow.analytics.timelines import Timelines
from careflow.cypher import chains
from careflow.cypher.packs import LAYOUT, Pack
from careflow.workspace import Workspace
from careflow.workspace.packing import packed_chains, unpack

# For each grouping that a study can keep, the module whose `refresh(workspace)` brings it up to date.
KEPT = {"careflows": "careflows", "clusters": "clusters", "aggregates": "fuzzy"}


class Derived:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._current, self._study = workspace, workspace.current, workspace.study
        self._pack = Pack(workspace.database, self._study.dataset, f"study {workspace.name}")

    def timelines(self) -> Timelines:
        return self._current.remembered("timelines", self._timelines)

    def windows(self) -> window.Windows:
        return self._current.remembered("windows", lambda: window.windows(self.timelines(), self._study.pathway))

    def cohort(self) -> Cohort:
        return self._current.remembered("cohort", self._cohort)

    def inside(self) -> np.ndarray:
        with self._current.locked():
            timelines = self.timelines()
            return pathways.inside(timelines, self.windows(), timelines.cases.index.isin(self.cohort().cases.index))

    def refresh(self, settings: dict[str, Any], recipe: str, record_moves: bool) -> None:
        """The study is marked as current last, so a refresh that is cut short is done again."""
        stored = self._workspace.stored
        self._notes()
        stored.mark(settings, "", recipe)
        self._derive(recipe, record_moves)
        for grouping in stored.groupings():
            import_module(f"careflow.workspace.{KEPT[grouping]}").refresh(self._workspace)
        stored.mark(settings, self._current.dataset.stamp, recipe)

    def _chains(self) -> Pack:
        return packed_chains(self._workspace.database, self._current.dataset, self._workspace.progress)

    def _timelines(self, serials: np.ndarray | None = None) -> Timelines:
        timelines = unpack(self._chains(), self._current.dataset, serials)
        return replace(timelines, classification=self._current.classification())

    def _notes(self) -> tuple[str, ...]:
        return check_names(self._study, self._chains().activities(), self._current.classification())

    def _cohort(self) -> Cohort:
        cases, steps = self._pack.read(filled=("time", "end", "excluded"))
        return pathways.gather(cases, steps, self._study, self._notes())

    def _derive(self, recipe: str, record_moves: bool) -> None:
        """Derive the touched cases again: all of them, where a rule goes by the whole cohort."""
        rules, dataset = self._study.pathway, self._current.dataset
        version = self._pack.version(f"{LAYOUT} {recipe}")
        if version == dataset.version:
            return
        touched = chains.touched_since(self._workspace.database, dataset, version) if version else None
        if touched is not None and record_moves:
            self._workspace.stored.record_groups(touched["case"].tolist(), dataset.loads)
        if touched is None or rules.min_cases > 1 or rules.aggregates:
            cohort = replace(self._store(self.timelines()), notes=self._notes())
            self._current.remembered("cohort", lambda: cohort)
        elif len(touched):
            self._store(self._timelines(touched["_serial"].to_numpy()))
        self._pack.mark(dataset.version)

    def _store(self, timelines: Timelines) -> Cohort:
        """Derive these cases, link them to their pathways and pack their steps."""
        progress, stored = self._workspace.progress, self._workspace.stored
        progress("Deriving pathways", 0, 0)
        cases, steps = pathways.derive(timelines, self._study, stored.name, self._aggregator())
        cohort = pathways.gather(cases, steps, self._study)
        progress("Deriving pathways", 1, 1)
        stored.follow(cases[["case", "key"]], cohort.pathways, progress)
        self._pack.update(cases.assign(_serial=timelines.cases["_serial"]), steps)
        return cohort

    def _aggregator(self) -> Callable[[Timelines, window.Windows, np.ndarray], pd.DataFrame] | None:
        if not self._study.pathway.aggregates:
            return None
        from careflow.workspace.fuzzy import aggregate_events

        return lambda timelines, windows, inside: aggregate_events(timelines, windows, inside, self._study.fuzzy)
