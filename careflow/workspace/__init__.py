"""The entry object. Each method imports its own libraries, so that a command pays only for what it uses."""

from __future__ import annotations  # so that a notebook can show signatures whose types are not imported yet

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from careflow.progress import Progress, silent

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from careflow.analytics.careflows.grid import Grid
    from careflow.analytics.careflows.lines import Lines
    from careflow.analytics.careflows.mined import Careflows
    from careflow.analytics.clusters.comparison import LinkageComparison
    from careflow.analytics.clusters.result import ClusterResult
    from careflow.analytics.cohort import Cohort
    from careflow.analytics.fuzzy.result import FuzzyResult
    from careflow.analytics.outcomes.result import Outcomes
    from careflow.analytics.phenotype import CaseTimeline
    from careflow.analytics.timelines import Timelines
    from careflow.analytics.watch.result import Watch
    from careflow.analytics.window import Windows
    from careflow.cypher.adhoc import Answer
    from careflow.cypher.database import Database
    from careflow.cypher.server import LocalServer
    from careflow.cypher.studies import StoredStudy
    from careflow.loader.summary import Load
    from careflow.study import Study
    from careflow.study.careflows import CareflowSettings
    from careflow.study.clusters import Clusters
    from careflow.study.fuzzy import FuzzySettings
    from careflow.workspace.current import Current
    from careflow.workspace.derived import Derived
    from careflow.workspace.overview import Overview
    from careflow.workspace.phenotypes import Phenotype
    from careflow.workspace.run import Run
    from careflow.workspace.subgraphs import Subgraph


class Workspace:
    """A folder with study files and a private database, seen through one study.

    study: a study file, or its settings as a dict. By default it is the folder's study.toml, if there is one.
    name: what the study's results are stored under; by default the file's name.
    NEO4J_URI selects an existing server in place of the private one.
    """

    def __init__(
        self,
        folder: str | Path = ".",
        study: str | Path | dict[str, Any] | None = None,
        *,
        name: str | None = None,
        progress: Progress = silent,
    ) -> None:
        self.folder = Path(folder).resolve()
        self.progress = progress
        self.file = self.folder / (study if isinstance(study, str | Path) else "study.toml")
        self._settings = {} if study is None and not self.file.exists() else study if isinstance(study, dict) else None
        inside = self.file.is_relative_to(self.folder)
        self.name = name or (
            self.file.relative_to(self.folder).with_suffix("").as_posix() if inside else self.file.stem
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. A private server stays up for the next command, and stops itself when idle."""
        if "database" in vars(self):
            self.database.close()

    @cached_property
    def study(self) -> Study:
        from careflow.study import Study

        return Study.read(self.file) if self._settings is None else Study.parse(self._settings, "The study")

    @cached_property
    def server(self) -> LocalServer | None:
        """The private server, or None when NEO4J_URI names another."""
        from careflow.cypher.server import Address, LocalServer

        return None if Address.from_environment() else LocalServer(self.folder / ".careflow", self.progress)

    # Facts

    def init(self, file: str | Path) -> Path:
        """Write a commented study for a file, in this workspace's study file. An existing one is left alone."""
        from careflow.workspace import loading

        return loading.init(self, self.folder / file)

    def load(
        self,
        *inputs: str | Path | pd.DataFrame,
        extract_date: date | None = None,
        replace_cases: bool = False,
        add: bool = False,
        skip_bad_rows: bool = False,
        dry_run: bool = False,
        abandon_unfinished: bool = False,
        **source: Any,
    ) -> Load:
        """Load files, folders or frames, and bring the dataset's studies up to date.

        Further keywords override the study's [source], such as `case="hadm_id"`. docs/monthly.md has the options.
        """
        from careflow.workspace import loading

        options = loading.options(replace_cases, add, extract_date, dry_run, abandon_unfinished)
        return loading.load(self, inputs, source, options, skip_bad_rows)

    def loads(self) -> list[dict[str, Any]]:
        """The records of the dataset's loads, oldest first."""
        from careflow.cypher import store

        return store.loads(self.database, self.study.dataset) if self.study.dataset in self.datasets() else []

    def datasets(self) -> list[str]:
        from careflow.cypher import store

        return sorted(store.datasets(self.database))

    def forget(self, *, patients: Sequence[str] = (), dataset: str | None = None) -> dict[str, Any]:
        """Remove patients from the study's dataset or the named one; or, with no patients, the named dataset."""
        from careflow.workspace import loading

        return loading.forget(self, [patients] if isinstance(patients, str) else patients, dataset)

    def query(
        self,
        cypher: str,
        parameters: dict[str, Any] | None = None,
        *,
        max_rows: int = 1_000_000,
        truncate: bool = False,
        timeout: float = 120,
    ) -> Answer:
        """Run read-only Cypher, in which $dataset and $study are set. Past `max_rows` it fails, or truncates."""
        from careflow.workspace import queries

        return queries.ask(self, cypher, parameters or {}, max_rows, truncate, timeout)

    # The study's view of them

    def timelines(self) -> Timelines:
        """All the dataset's cases and events."""
        return self.derived.timelines()

    def windows(self) -> Windows:
        """Each case's window, and each event's side of it."""
        return self.derived.windows()

    def cohort(self) -> Cohort:
        """The study's cases and pathways, with the attrition that led to them."""
        return self.derived.cohort()

    def inside(self) -> np.ndarray:
        """A mask of the events that lie in the windows of the cohort's cases."""
        return self.derived.inside()

    def overview(self) -> Overview:
        """The attrition, the steps and the unmapped activities."""
        from careflow.workspace.overview import overview

        return overview(self)

    def grouping(self, name: str) -> pd.Series:
        """Each cohort case's group, by careflows, families, largest_family, clusters, an attribute or a query."""
        from careflow.workspace import groupings

        return groupings.grouping(self, name)

    def phenotype(self, grouping: str | pd.Series, group: str, against: str | None = None) -> Phenotype:
        """One group beside another, or beside the rest: its `members()`, `timings()` and `outcomes()`."""
        from careflow.workspace import phenotypes

        return phenotypes.chosen(
            self, self.grouping(grouping) if isinstance(grouping, str) else grouping, group, against
        )

    def case(self, case: str) -> CaseTimeline:
        """One case's events, beside its window."""
        from careflow.workspace import phenotypes

        return phenotypes.case(self, case)

    def subgraph(self, grouping: str, group: str) -> Subgraph:
        """One group's cases and their events, as a frame, a networkx graph or a py2neo Subgraph."""
        from careflow.workspace.subgraphs import subgraph

        return subgraph(self, grouping, group)

    def export_events(self, file: str | Path) -> dict[str, Any]:
        """Write all the dataset's events to a CSV, Parquet or XES file, and say how many."""
        from careflow.workspace import export

        return export.events(self, self.folder / file)

    def export_groups(self, file: str | Path, grouping: str = "careflows") -> dict[str, Any]:
        """Write each cohort case with its patient and its group to a CSV or Parquet file."""
        from careflow.workspace import export

        return export.groups(self, self.folder / file, grouping)

    # Methods

    def careflows(self, *, keep: bool = True, **settings: Any) -> Careflows:
        """Mine careflows. Keywords override the study's [careflows]; `keep` stores the phenotypes in the graph."""
        from careflow.workspace import careflows

        return careflows.mine(self, self.study.careflows.override(**settings), keep)

    def careflow_settings(self) -> CareflowSettings:
        """Those of the careflows that were last kept, unless the study's own have been edited since."""
        return self.current.kept_settings("careflows", "mined", self.study.careflows)

    def grid(self, supports: Sequence[int] = range(1, 11), lengths: Sequence[int] = range(3, 11)) -> Grid:
        """Try every pair of min_support and max_length, and suggest one."""
        from careflow.workspace import careflows

        return careflows.grid(self, supports, lengths)

    def lines(self, most: int = 5) -> Lines:
        """The cohort's steps by line of therapy."""
        from careflow.analytics.careflows.lines import lines

        return lines(self.cohort(), most)

    def measurements(self, biomarker: str) -> pd.DataFrame:
        """The values of one of the study's biomarkers within the windows, for `Careflows.values`."""
        from careflow.workspace import careflows

        return careflows.measurements(self, biomarker)

    def outcomes(
        self, grouping: str | pd.Series, *, covariates: Sequence[str] | None = None, reference: str | None = None
    ) -> Outcomes:
        """Compare a grouping's groups, or those of a series by case id. Keywords override the study's [compare]."""
        from careflow.workspace import outcomes

        return outcomes.compare(self, grouping, covariates, reference)

    def clusters(self, *, keep: bool = True, refit: bool = False, **settings: Any) -> ClusterResult:
        """Cluster pathways. Keywords override the study's [clusters]; `keep` stores the clusters in the graph.

        A stored fit is used again, with its names, until `refit`.
        """
        from careflow.workspace import clusters

        return clusters.cluster(self, self.study.clusters.override(**settings), keep, refit)

    def cluster_settings(self) -> Clusters:
        """Those of the clusters that were last kept, unless the study's own have been edited since."""
        return self.current.kept_settings("clusters", "used", self.study.clusters)

    def compare_linkages(self, **settings: Any) -> LinkageComparison:
        """Cluster by complete, average, McQuitty and Ward linkage, and store nothing."""
        from careflow.workspace import clusters

        return clusters.compare(self, self.study.clusters.override(**settings))

    def fuzzy(self, *, keep: bool = True, over_similarities: bool = False, **settings: Any) -> FuzzyResult:
        """Fuzzy process mining. Keywords override the study's [fuzzy]; `keep` stores the aggregate events."""
        from careflow.workspace import fuzzy

        return fuzzy.mine(self, settings, keep, over_similarities)

    def fuzzy_settings(self) -> FuzzySettings:
        """Those of the aggregates that were last kept, unless the study's own have been edited since."""
        return self.current.kept_settings("aggregates", "mined", self.study.fuzzy)

    def draft_classification(self, file: str | Path) -> pd.DataFrame:
        """Write a new .xlsx or .csv with the study's classification and a row for each activity that it lacks."""
        from careflow.workspace import fuzzy_files

        return fuzzy_files.draft(self, self.folder / file)

    def watch(self, **settings: Any) -> Watch:
        """Guideline checks, alerts, trends and the last load's changes. Keywords override the study's [watch]."""
        from careflow.workspace import watch

        return watch.watch(self, self.study.watch.override(**settings))

    def export_cases(self, cases: pd.DataFrame, file: str | Path) -> Path:
        """Write a list of cases, such as `Watch.worklist`, to a CSV or Parquet file."""
        from careflow.workspace import watch

        return watch.export(self, cases, self.folder / file)

    def run(self) -> Run:
        """Run every method that the study names. `careflow.app.report.report` makes the report of it."""
        from careflow.workspace.run import run

        return run(self)

    # For the modules of this package

    @cached_property
    def database(self) -> Database:
        from careflow.cypher.database import Database
        from careflow.cypher.server import Address

        server = self.server or Address.from_environment()
        assert server
        return Database(server)

    @cached_property
    def current(self) -> Current:
        from careflow.workspace.current import Current

        return Current(self)

    @cached_property
    def derived(self) -> Derived:
        from careflow.workspace.derived import Derived

        return Derived(self)

    @property
    def stored(self) -> StoredStudy:
        """The study's part of the graph."""
        from careflow.cypher.studies import StoredStudy

        return StoredStudy(self.database, self.study.dataset, self.name)

    def locked(self) -> AbstractContextManager[str]:
        """Bring the study up to date, and keep loads out for the length of the block.

        It gives a stamp, which is the same for as long as the data and the pathway rules are.
        """
        return self.current.locked()
