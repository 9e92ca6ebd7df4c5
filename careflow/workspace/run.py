"""Run every method that a study names, on one version of the data."""

from dataclasses import dataclass
from typing import Any

from careflow.analytics.careflows.mined import Careflows
from careflow.analytics.clusters.result import ClusterResult
from careflow.analytics.cohort import Cohort
from careflow.analytics.disclosure import without_ids
from careflow.analytics.fuzzy.result import FuzzyResult
from careflow.analytics.outcomes.result import Outcomes
from careflow.analytics.watch.result import Watch
from careflow.study import Study
from careflow.workspace import Workspace
from careflow.workspace.overview import Overview


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A study's results, exact and unprotected. A method that the study does not name is None.

    study: its settings, without the ids that its rules may list.
    outcomes: by grouping.
    """

    name: str
    study: Study
    loads: list[dict[str, Any]]
    cohort: Cohort
    overview: Overview
    careflows: Careflows | None
    clusters: ClusterResult | None
    fuzzy: FuzzyResult | None
    outcomes: dict[str, Outcomes]
    watch: Watch | None

    @property
    def synthetic(self) -> bool:
        return self.study.dataset.startswith("demo_")

    @property
    def methods(self) -> dict[str, Careflows | ClusterResult | FuzzyResult | Watch]:
        return {name: result for name in ("careflows", "clusters", "fuzzy", "watch") if (result := getattr(self, name))}

    @property
    def notes(self) -> tuple[str, ...]:
        results = [self.overview, *self.methods.values(), *self.outcomes.values()]
        return tuple(dict.fromkeys(note for result in results for note in result.notes))

    def to_json(self) -> dict[str, Any]:
        """Each method's own document, under its name."""
        methods = {name: result.to_json() for name, result in self.methods.items()}
        outcomes = {name: result.to_json() for name, result in self.outcomes.items()}
        return {"study": self.name, "cases": self.overview.cases, **methods, "outcomes": outcomes}

    def __repr__(self) -> str:
        return f"<Run of {self.name} on {self.overview.cases:,} cases: {', '.join(self.methods)}>"


def run(workspace: Workspace) -> Run:
    """Long methods let loads in. If one came, all is run again, so that no report mixes two versions."""
    while True:
        with workspace.locked() as stamp:
            pass
        done = _run(workspace)
        with workspace.locked() as now:
            if now == stamp:
                return done


def _run(workspace: Workspace) -> Run:
    study, overview = workspace.study, workspace.overview()
    named = _methods(study) if overview.cases else set()
    careflows = workspace.careflows() if "careflows" in named else None
    clusters = workspace.clusters() if "clusters" in named else None
    fuzzy = workspace.fuzzy() if "fuzzy" in named else None
    groupings = study.report.groupings
    if groupings is None:
        compared = study.outcomes or "compare" in study.model_fields_set
        groupings = tuple(name for name in ("careflows", "clusters") if name in named and compared)
    outcomes = {}
    for done, name in enumerate(groupings if overview.cases else ()):
        workspace.progress("Comparing outcomes", done, len(groupings))
        outcomes[name] = workspace.outcomes(name)
    return Run(
        name=workspace.name,
        study=without_ids(study, workspace.timelines()),
        loads=workspace.loads(),
        cohort=workspace.cohort(),
        overview=overview,
        careflows=careflows,
        clusters=clusters,
        fuzzy=fuzzy,
        outcomes=outcomes,
        watch=workspace.watch() if "watch" in named else None,
    )


def _methods(study: Study) -> set[str]:
    """Those with a table in the study, those whose groups it uses, and careflows where nothing else gives groups."""
    named = study.model_fields_set & {"careflows", "clusters", "fuzzy", "watch"}
    used = {*(study.report.groupings or ()), study.fuzzy.by or "", study.watch.grouping if "watch" in named else ""}
    named |= used & {"clusters"}
    ungrouped = not named or (study.outcomes and "clusters" not in named and study.report.groupings is None)
    return named | {"careflows"} if ungrouped or used & {"careflows", "families", "largest_family"} else named
