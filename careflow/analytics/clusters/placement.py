"""Put today's cohort into fitted clusters, and say when they no longer suit it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.clusters.distances import paired
from careflow.analytics.clusters.fit import Fit, assign
from careflow.analytics.clusters.model import Model, numbers
from careflow.analytics.cohort import Cohort
from careflow.progress import Progress, silent
from careflow.study.clusters import Clusters

MOST_TURNOVER = 0.25  # cases new, changed or gone, as a share of those fitted
MOST_DRIFT = 0.1  # growth in the mean distance from a case to its cluster's medoid


@dataclass(frozen=True)
class Drift:
    """How the cohort differs from the one that was fitted, in cases; and the `reasons` why a refit is due, if it is."""

    new: int = 0
    changed: int = 0
    gone: int = 0
    reasons: tuple[str, ...] = ()


def group_name(stratum: str, cluster: int) -> str:
    return f"{stratum}: {cluster + 1}" if stratum else str(cluster + 1)


def place(model: Model, cohort: Cohort, settings: Clusters, progress: Progress = silent) -> pd.DataFrame:
    """The cohort's pathways with their `branch`, `cluster` and `group`. A stratum that has no fit is one cluster."""
    branch, cluster = np.zeros((2, len(cohort.pathways)), int)
    for name, rows in cohort.pathways.groupby("stratum"):
        if fitted := model.fits.get(name):
            branch[rows.index] = assign(list(rows["steps"]), fitted.pathways, settings.distance, progress)
            cluster[rows.index] = fitted.levels[fitted.chosen_k(settings) - 1, branch[rows.index]]
    placed = cohort.pathways.assign(branch=branch, cluster=cluster)
    groups = placed.groupby(["stratum", "cluster"])
    names = [group_name(*pair) for pair in groups.size().index]
    return placed.assign(group=pd.Categorical.from_codes(groups.ngroup(), names))


def drift(model: Model, cohort: Cohort, placed: pd.DataFrame, settings: Clusters) -> Drift:
    now = cohort.by_case(numbers(model.fits, cohort)).to_numpy()
    row = pd.Index(model.cases["case"], dtype=object).get_indexer(cohort.cases["case"].astype(object))
    stayed = row >= 0
    new, gone = int((~stayed).sum()), len(model.cases) - int(stayed.sum())
    changed = int((model.cases["pathway"].to_numpy()[row[stayed]] != now[stayed]).sum())
    if not new + changed + gone:
        return Drift()
    reasons = []
    if new + changed + gone > MOST_TURNOVER * len(model.cases):
        reasons.append(f"{new + changed + gone:,} cases are new, changed or gone, against {len(model.cases):,} fitted")
    fitted_cases = model.cases["pathway"].value_counts()
    for name, rows in placed.groupby("stratum"):
        if name not in model.fits:
            reasons.append(f'the stratum "{name}" is new, and is one group for now')
            continue
        fitted = model.fits[name]
        before = _spread(fitted, fitted.pathways.assign(cases=fitted_cases), settings)
        if (after := _spread(fitted, rows, settings)) > before * (1 + MOST_DRIFT):
            whose = f'cases of "{name}"' if name else "cases"
            reasons.append(f"{whose} lie {after:.3g} from their medoids on average, up from {before:.3g}")
    return Drift(new, changed, gone, tuple(reasons))


def _spread(fitted: Fit, pathways: pd.DataFrame, settings: Clusters) -> float:
    """The mean distance from a case to its cluster's medoid."""
    k = fitted.chosen_k(settings)
    medoids = fitted.clusters(k)["medoid"].reindex(fitted.levels[k - 1, pathways["branch"]])
    known = medoids.notna().to_numpy()
    distances = paired(list(pathways["steps"][known]), list(medoids[known]), settings.distance)
    return float(distances @ pathways["cases"][known] / pathways["cases"].sum())
