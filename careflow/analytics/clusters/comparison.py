"""The same distances under each linkage, side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.clusters.fit import fit, is_sampled, measure
from careflow.analytics.clusters.model import strata
from careflow.analytics.clusters.quality import INDICES
from careflow.analytics.clusters.result import for_people, sample_note
from careflow.analytics.cohort import Cohort
from careflow.progress import Progress, silent
from careflow.result import Result, records
from careflow.study.clusters import Clusters

COMPARED = ("complete", "average", "mcquitty", "ward")
CURVES = ["stratum", "linkage", "k", *INDICES, "largest_share", "chosen"]


@dataclass(frozen=True)
class LinkageComparison(Result):
    """curves: CURVES, a row for each linkage and k. `largest_share` is of the cases in the largest cluster."""

    curves: pd.DataFrame
    approximate: bool
    settings: Clusters
    attrition: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def linkages(self) -> pd.DataFrame:
        """Each linkage at its elbow, or at the k of the settings."""
        return self.curves[self.curves["chosen"].eq(True)].drop(columns="chosen").reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Linkages": for_people(self.linkages.drop(columns=INDICES[-1]))}

    def to_json(self) -> dict[str, Any]:
        return {
            "linkages": records(self.linkages),
            "curves": records(self.curves),
            "approximate": self.approximate,
            "settings": self.settings.model_dump(),
            "attrition": records(self.attrition),
            "notes": list(self.notes),
        }


def compare_linkages(cohort: Cohort, settings: Clusters, progress: Progress = silent) -> LinkageComparison:
    """Measure the distances once, and cluster them by each linkage."""
    rows, approximate = [], False
    hungriest = settings.override(linkage="average")
    for name, pathways in strata(cohort, hungriest).items():
        approximate |= is_sampled(pathways, settings)
        clustered = pathways[pathways["weight"] > 0]
        distances, shares = measure(clustered, hungriest, progress), clustered["weight"] / clustered["weight"].sum()
        for linkage in COMPARED:
            fitted = fit(clustered, distances, settings.override(linkage=linkage), progress)
            chosen = fitted.chosen_k(settings)
            for row in fitted.quality.curve[["k", *INDICES]].itertuples(index=False):
                largest = np.bincount(fitted.levels[row.k - 1, fitted.pathways["branch"]], shares).max()
                rows.append((name, linkage, *row, largest, row.k == chosen))
        del distances  # before the next stratum's are measured
    notes = cohort.notes + ((sample_note(settings),) if approximate else ())
    return LinkageComparison(pd.DataFrame(rows, columns=CURVES), approximate, settings, cohort.attrition, notes)
