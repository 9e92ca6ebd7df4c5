"""The clusters of a cohort, described."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.clusters import routes
from careflow.analytics.clusters.model import Model
from careflow.analytics.clusters.placement import Drift, drift, group_name, place
from careflow.analytics.clusters.quality import INDICES
from careflow.analytics.clusters.stability import stability
from careflow.analytics.cohort import Cohort
from careflow.errors import StudyError
from careflow.progress import Progress, silent
from careflow.result import Result, records
from careflow.study.clusters import Clusters

GROUPS = ["name", "stratum", "cases", "share", "pathways", "silhouette", "stability"]
GROUPS += ["representative", "representative_cases", "medoid", "medoid_cases"]
CURVE = ["stratum", "k", *INDICES, "elbow", "chosen"]
TREE = ["stratum", "left", "right", "height"]
BRANCHES = ["stratum", "branch", "group", "cases"]
HEADINGS = {"k": "k", "calinski_harabasz": "Calinski-Harabasz", "largest_share": "Share in the largest", "mark": "Note"}
START, END = "(start)", "(end)"


@dataclass(frozen=True)
class ClusterResult(Result):
    """groups: GROUPS, a row a cluster. `silhouette`, `stability` and `medoid` are of the fit, the rest of today.
    curve: CURVE, a row a k.
    pathways: those of the Cohort, with their `group`.
    moves: as `routes.moves` gives them.
    tree, branches: TREE and BRANCHES, the top of each stratum's dendrogram. Its nodes count from 0: first the
        branches, then the merges.
    """

    groups: pd.DataFrame
    curve: pd.DataFrame
    pathways: pd.DataFrame
    moves: pd.DataFrame
    tree: pd.DataFrame
    branches: pd.DataFrame
    drift: Drift
    approximate: bool
    settings: Clusters
    cohort: Cohort = field(repr=False)
    notes: tuple[str, ...]

    @property
    def attrition(self) -> pd.DataFrame:
        return self.cohort.attrition

    @property
    def cases(self) -> int:
        return int(self.pathways["cases"].sum())

    @property
    def refit_due(self) -> bool:
        return bool(self.drift.reasons)

    @property
    def by_case(self) -> pd.Series:
        """Each case's cluster, indexed like `Cohort.cases`."""
        return self.cohort.by_case(self.pathways["group"])

    def members(self, group: str) -> pd.DataFrame:
        """The `case` and `patient` of each case in a cluster."""
        return self.cohort.cases.loc[self.by_case == group, ["case", "patient"]]

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """`group`, `from`, `to`, `count` and `share`. `from` is missing at the start, and `to` at the end."""
        return routes.transitions(self.moves)

    def matrix(self, group: str) -> pd.DataFrame:
        """How often a cluster's cases go from the step of each row to that of each column."""
        rows = self.transitions[self.transitions["group"] == group]
        if rows.empty:
            raise StudyError(f'No cluster is called "{group}". There are: {", ".join(self.groups["name"]) or "none"}.')
        steps = pd.Index(rows["to"].dropna().unique().sort_values(), dtype=object)
        counts = np.zeros((len(steps) + 1, len(steps) + 1), int)
        counts[steps.get_indexer(rows["from"]) + 1, steps.get_indexer(rows["to"])] = rows["count"]
        return pd.DataFrame(counts, [START, *steps], [*steps, END])

    def tables(self) -> dict[str, pd.DataFrame]:
        unused = ["stratum"] + ["stability"] * (not self.settings.bootstraps)
        groups = self.groups.drop(columns=unused).rename(columns={"name": "cluster"})
        kinds = ("representative", "medoid")
        typical = pd.DataFrame(
            [
                (row["cluster"], kind, row[f"{kind}_cases"], spelt(row[kind]))
                for row in groups.to_dict("records")
                for kind in kinds
                if isinstance(row[kind], tuple)
            ],
            columns=["cluster", "pathway", "cases", "steps"],
        )
        marks = np.select([self.curve["elbow"].eq(True), self.curve["chosen"].eq(True)], ["elbow", "chosen"], "")
        curve = self.curve[["stratum", "k", *INDICES[:3]]].assign(mark=marks)
        groups = groups.drop(columns=[*kinds, *(f"{kind}_cases" for kind in kinds)])
        tables = {"Clusters": groups, "Typical pathways": typical, "Number of clusters": curve}
        return {title: for_people(table) for title, table in tables.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "groups": records(self.groups),
            "pathways": len(self.pathways),
            "approximate": self.approximate,
            "refit_due": self.refit_due,
            "since_fit": asdict(self.drift) | {"reasons": list(self.drift.reasons)},
            "curve": records(self.curve),
            "transitions": records(self.transitions),
            "settings": self.settings.model_dump(),
            "attrition": records(self.attrition),
            "notes": list(self.notes),
        }


def summarise(model: Model, cohort: Cohort, settings: Clusters, progress: Progress = silent) -> ClusterResult:
    """Describe today's cohort in a model's clusters. The model must be rated for these settings."""
    placed = place(model, cohort, settings, progress)
    moved, since = routes.moves(placed), drift(model, cohort, placed, settings)
    approximate = any(fitted.approximate for fitted in model.fits.values())
    present = placed.groupby(["stratum", "branch"])["cases"].sum().to_dict()
    curve, tree, branches = [], [], []
    rated: dict[str, dict[str, Any]] = {}
    for name, fitted in model.fits.items():
        k, elbow = fitted.chosen_k(settings), fitted.elbow(settings.max_k)
        shown = fitted.quality.curve[["k", *INDICES]][: settings.depth]
        curve += [(name, *row, row.k == elbow, row.k == k) for row in shown.itertuples(index=False)]
        tree += [(name, int(left), int(right), height) for left, right, height, _ in fitted.tree]
        for branch, cluster in enumerate(fitted.levels[k - 1]):
            branches.append((name, branch, group_name(name, cluster), present.get((name, branch), 0)))
        clusters = fitted.clusters(k)
        if settings.bootstraps:
            clusters["stability"] = stability(fitted, k, settings, progress)[clusters.index]
        rated |= {group_name(name, cluster): row for cluster, row in clusters.to_dict("index").items()}
    return ClusterResult(
        groups=_groups(placed, moved, rated),
        curve=pd.DataFrame(curve, columns=CURVE),
        pathways=placed.drop(columns=["branch", "cluster"]),
        moves=moved,
        tree=pd.DataFrame(tree, columns=TREE),
        branches=pd.DataFrame(branches, columns=BRANCHES),
        drift=since,
        approximate=approximate,
        settings=settings,
        cohort=cohort,
        notes=cohort.notes + _notes(model, since, approximate, settings),
    )


def spelt(steps: tuple[str, ...], most: int = 30) -> str:
    """A pathway in a line, cut short if it is long."""
    rest = f" → … ({len(steps):,} steps in all)" if len(steps) > most else ""
    return " → ".join(steps[:most]) + rest if steps else "(no steps)"


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """Rounded, with headings in words, and without a stratum where there are no strata."""
    if "stratum" in table and not table["stratum"].any():
        table = table.drop(columns="stratum")
    table = table.round(3).round({"twss": 1, "calinski_harabasz": 2})
    return table.rename(columns=lambda name: HEADINGS.get(name, name.capitalize()))


def sample_note(settings: Clusters) -> str:
    return f"Approximate: a sample of {settings.sample:,} cases was clustered, and the others joined their nearest."


def _groups(placed: pd.DataFrame, moved: pd.DataFrame, rated: dict[str, dict[str, Any]]) -> pd.DataFrame:
    groups, total = [], placed["cases"].sum()
    by_group = (frame.groupby("group", observed=True) for frame in (placed, moved))
    for (name, rows), (_, own_moves) in zip(*by_group, strict=True):
        cases = dict(zip(rows["steps"], rows["cases"], strict=True))
        group = rated.get(name, {}) | {"representative": routes.representative(own_moves)}
        group |= {f"{kind}_cases": cases.get(group.get(kind), 0) for kind in ("representative", "medoid")}
        size = rows["cases"].sum()
        groups.append(group | {"name": name, "stratum": rows["stratum"].iloc[0], "cases": size, "pathways": len(rows)})
        groups[-1]["share"] = size / total
    return pd.DataFrame(groups, columns=GROUPS)


def _notes(model: Model, since: Drift, approximate: bool, settings: Clusters) -> tuple[str, ...]:
    notes = [sample_note(settings)] if approximate else []
    for name, fitted in model.fits.items():
        if (k := fitted.chosen_k(settings)) < (settings.k or 0):
            where = f' in "{name}"' if name else ""
            notes.append(f"k is {k}{where}, not {settings.k}: no more distinct pathways were clustered.")
    if since.new or since.changed:
        notes.append(
            f"Since the fit, {since.new:,} new and {since.changed:,} changed cases have joined these clusters."
        )
    if since.reasons:
        notes.append(
            f"A refit is due: {'; '.join(since.reasons)}. `careflow clusters --refit` names the clusters anew."
        )
    if not model.fits:
        notes.append("The cohort has no cases.")
    return tuple(notes)
