"""The fitted clusters of a whole cohort, and the one table in which they are kept as history."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from careflow.analytics.clusters.fit import Fit, check_room, fit, measure, rated, weighed
from careflow.analytics.clusters.quality import Quality
from careflow.analytics.cohort import Cohort
from careflow.errors import CareflowError
from careflow.progress import Progress, silent
from careflow.study.clusters import Clusters

FORMAT = 1


@dataclass(frozen=True)
class Model:
    """fits: by stratum.
    cases: each `case` of the cohort when it was fitted, with its `pathway`: a number that is unique across the fits.
    """

    fits: dict[str, Fit]
    cases: pd.DataFrame

    @classmethod
    def of(cls, cohort: Cohort, settings: Clusters, progress: Progress = silent) -> Self:
        """Cluster each stratum on its own."""
        fits = {
            name: fit(pathways, measure(pathways, settings, progress), settings, progress)
            for name, pathways in strata(cohort, settings).items()
        }
        return cls(fits, cohort.cases[["case"]].assign(pathway=cohort.by_case(numbers(fits, cohort))))

    def rated(self, settings: Clusters, progress: Progress = silent) -> Model:
        """The model itself, if it is rated as far as the settings need."""
        fits = {name: rated(fitted, settings, progress) for name, fitted in self.fits.items()}
        return self if all(fits[name] is self.fits[name] for name in fits) else Model(fits, self.cases)

    def to_table(self) -> pd.DataFrame:
        """A row a case, with its fitted pathway; then a row a stratum, with a `summary` that holds numbers only.

        So a pathway is kept only in its cases' rows, and goes when the last of them is forgotten.
        """
        pathways = pd.concat(
            one.pathways.assign(stratum=name, fit=number) for number, (name, one) in enumerate(self.fits.items())
        )
        pathways["steps"] = pathways["steps"].map(json.dumps)
        cases = self.cases.sort_values("pathway", kind="stable").join(pathways, on="pathway")
        summaries = pd.DataFrame({"fit": range(len(self.fits)), "summary": map(_summary, self.fits.values())})
        return pd.concat([cases.astype({"case": object}), summaries], ignore_index=True)

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        summaries = table.dropna(subset="summary").set_index("fit")["summary"]
        cases = table[table["summary"].isna()].astype({"pathway": int, "weight": int, "branch": int})
        pathways = cases.drop_duplicates("pathway").set_index("pathway").rename_axis(None)
        pathways["steps"] = [tuple(json.loads(steps)) for steps in pathways["steps"]]
        fits = {
            rows["stratum"].iloc[0]: _restored(rows[["steps", "weight", "branch"]], summaries[number])
            for number, rows in pathways.groupby("fit")
            if rows["weight"].any()
        }
        return cls(fits, cases[["case", "pathway"]])


def strata(cohort: Cohort, settings: Clusters) -> dict[str, pd.DataFrame]:
    """Each stratum's weighed pathways, numbered across them all. If one is too large, none is begun."""
    found, first = {}, 0
    for name, rows in cohort.pathways.groupby("stratum"):
        found[name] = weighed(rows, settings).set_axis(range(first, first + len(rows)))
        first += len(rows)
        check_room(found[name], settings)
    return found


def numbers(fits: dict[str, Fit], cohort: Cohort) -> pd.Series:
    """The fitted number of each of the cohort's pathways, or -1."""
    known = {(name, steps): number for name, one in fits.items() for number, steps in one.pathways["steps"].items()}
    pairs = zip(cohort.pathways["stratum"], cohort.pathways["steps"], strict=True)
    return pd.Series([known.get(pair, -1) for pair in pairs], dtype=int)


def _summary(fitted: Fit) -> str:
    return json.dumps(
        {
            "format": FORMAT,
            "levels": fitted.levels.tolist(),
            "tree": fitted.tree.tolist(),
            "curve": fitted.quality.curve.to_dict("list"),
            "clusters": fitted.quality.clusters.to_dict("list"),
            "approximate": fitted.approximate,
        }
    )


def _restored(pathways: pd.DataFrame, summary: str) -> Fit:
    kept = json.loads(summary)
    if kept["format"] > FORMAT:
        raise CareflowError("These clusters were fitted by a later release of careflow. Upgrade, or use --refit.")
    quality = Quality(pd.DataFrame(kept["curve"]), pd.DataFrame(kept["clusters"]))
    return Fit(pathways, np.array(kept["levels"]), np.reshape(kept["tree"], (-1, 4)), quality, kept["approximate"])
