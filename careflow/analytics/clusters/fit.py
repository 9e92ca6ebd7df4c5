"""The fitted clusters of one stratum, and how later pathways join them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from careflow.analytics.clusters.distances import Distances, Steps, all_pairs, encode, nearest
from careflow.analytics.clusters.memory import check_memory
from careflow.analytics.clusters.partitions import Partitions, partition
from careflow.analytics.clusters.quality import Quality, elbow, rate
from careflow.progress import Progress, silent
from careflow.study.clusters import Clusters, Distance


@dataclass(frozen=True)
class Fit:
    """pathways: those of the cohort when it was fitted, in canonical order and indexed by a lasting number:
        `steps`, `weight` (its cases among those clustered; 0 outside a sample) and `branch`.
    levels, tree: as in Partitions.
    approximate: only a sample was clustered.
    """

    pathways: pd.DataFrame
    levels: np.ndarray
    tree: np.ndarray
    quality: Quality
    approximate: bool

    @property
    def clustered(self) -> pd.DataFrame:
        return self.pathways[self.pathways["weight"] > 0]

    def elbow(self, max_k: int) -> int:
        return elbow(self.quality.curve["twss"].to_numpy(), max_k)

    def chosen_k(self, settings: Clusters) -> int:
        """A stratum cannot have more clusters than pathways."""
        return min(settings.k or self.elbow(settings.max_k), len(self.levels))

    def reaches(self, settings: Clusters) -> bool:
        """Whether the curve is as long as the settings need."""
        return len(self.quality.curve) >= min(settings.depth, len(self.levels))

    def clusters(self, k: int) -> pd.DataFrame:
        """By cluster: its `medoid`'s steps and its `silhouette`."""
        rows = self.quality.clusters[self.quality.clusters["k"] == k].set_index("cluster")
        return rows[["silhouette"]].assign(medoid=self.pathways["steps"][rows["medoid"]].to_numpy())


def weighed(pathways: pd.DataFrame, settings: Clusters) -> pd.DataFrame:
    """Distinct `steps` in canonical order, by length and then by name, with the `weight` that each is clustered at."""
    rows = sorted(zip(pathways["steps"], pathways["cases"], strict=True), key=lambda row: (len(row[0]), row[0]))
    frame = pd.DataFrame(rows, columns=["steps", "cases"])
    if not is_sampled(frame, settings):
        return frame.assign(weight=frame["cases"])
    rng = np.random.default_rng(settings.seed)
    return frame.assign(weight=rng.multivariate_hypergeometric(frame["cases"], settings.sample or 0))


def is_sampled(pathways: pd.DataFrame, settings: Clusters) -> bool:
    return bool(settings.sample and settings.sample < pathways["cases"].sum())


def check_room(pathways: pd.DataFrame, settings: Clusters) -> None:
    """Refuse weighed pathways whose clustering would not fit in memory."""
    steps = pathways["steps"][pathways["weight"] > 0]
    check_memory(len(steps), len(steps.iloc[-1]), settings)


def measure(pathways: pd.DataFrame, settings: Clusters, progress: Progress = silent) -> Distances:
    """The distances between the weighed pathways that are to be clustered."""
    check_room(pathways, settings)
    return all_pairs(encode(pathways["steps"][pathways["weight"] > 0]), settings.distance, progress)


def fit(pathways: pd.DataFrame, distances: Distances, settings: Clusters, progress: Progress = silent) -> Fit:
    """Cluster weighed pathways, and assign any that lie outside the sample."""
    clustered = pathways[pathways["weight"] > 0]
    parts = partition(distances, clustered["weight"].to_numpy(), settings.linkage, settings.depth, progress)
    clustered = clustered.assign(branch=parts.branches)
    pathways = pathways.assign(branch=assign(list(pathways["steps"]), clustered, settings.distance, progress))
    quality = _rate(clustered, distances, parts, settings, progress)
    return Fit(pathways.drop(columns="cases"), parts.levels, parts.tree, quality, is_sampled(pathways, settings))


def assign(
    pathways: Sequence[Steps], fitted: pd.DataFrame, distance: Distance, progress: Progress = silent
) -> np.ndarray:
    """Each pathway's branch: its own if it was fitted, else that of the nearest clustered pathway.

    Of several that are equally near, the one with most cases decides.
    """
    own = dict(zip(fitted["steps"], fitted["branch"], strict=True))
    branches = np.array([own.get(steps, -1) for steps in pathways], int)
    new = sorted(np.flatnonzero(branches < 0).tolist(), key=lambda at: len(pathways[at]))
    if new:
        known = fitted[fitted["weight"] > 0].sort_values("weight", ascending=False, kind="stable")
        encoded = encode([*known["steps"], *(pathways[at] for at in new)])
        found = nearest(encoded[len(known) :], encoded[: len(known)], distance, progress)
        branches[new] = known["branch"].to_numpy()[found]
    return branches


def rated(fitted: Fit, settings: Clusters, progress: Progress = silent) -> Fit:
    """The fit itself, or the same clusters rated again if k is beyond its curve or a medoid has been forgotten."""
    if fitted.reaches(settings) and fitted.quality.clusters["medoid"].isin(fitted.pathways.index).all():
        return fitted
    clustered = fitted.clustered
    parts = Partitions(clustered["branch"].to_numpy(), fitted.levels, fitted.tree)
    settings = settings.override(max_k=max(settings.depth, len(fitted.quality.curve)))
    again = _rate(clustered, measure(clustered, settings, progress), parts, settings, progress)
    # The curve stays as it was fitted, so that the elbow does too.
    curve = pd.concat([fitted.quality.curve, again.curve]).drop_duplicates("k", ignore_index=True)
    return replace(fitted, quality=Quality(curve, again.clusters))


def _rate(
    clustered: pd.DataFrame, distances: Distances, parts: Partitions, settings: Clusters, progress: Progress
) -> Quality:
    quality = rate(distances, clustered["weight"].to_numpy(), parts, settings.depth, progress)
    return replace(quality, clusters=quality.clusters.assign(medoid=clustered.index[quality.clusters["medoid"]]))
