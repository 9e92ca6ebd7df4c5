"""How well each cluster comes back when the cases are resampled."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from careflow.analytics.clusters.distances import all_pairs, encode
from careflow.analytics.clusters.fit import Fit, check_room
from careflow.analytics.clusters.partitions import around_medoids
from careflow.analytics.clusters.workers import anywhere, here, in_parallel
from careflow.analytics.linkage import cut, linkage
from careflow.progress import Progress, silent
from careflow.study.clusters import Clusters


def stability(fitted: Fit, k: int, settings: Clusters, progress: Progress = silent) -> np.ndarray:
    """Each cluster's mean Jaccard index with its best match, over the resamples that hold any of its cases."""
    clustered = fitted.clustered
    check_room(clustered, settings)
    encoded, weights = encode(clustered["steps"]), clustered["weight"].to_numpy()
    labels = fitted.levels[k - 1, clustered["branch"]]
    # One at a time on this computer, as each needs the memory of a whole clustering.
    with anywhere(partial(bootstrap, encoded, weights, labels, k, settings), threads=1) as (resample, threads):
        matches = in_parallel(resample, range(settings.bootstraps), "Resampling", progress, threads)
    return np.ma.masked_invalid(matches).mean(axis=0).filled(np.nan)


def bootstrap(
    encoded: Sequence[str], weights: np.ndarray, labels: np.ndarray, k: int, settings: Clusters, number: int
) -> np.ndarray:
    """Draw as many cases again with replacement, cluster them, and match each of the k clusters on those cases."""
    drawn = np.random.default_rng([settings.seed, number]).multinomial(weights.sum(), weights / weights.sum())
    present = np.flatnonzero(drawn)
    cases = drawn[present]
    distances = all_pairs([encoded[at] for at in present.tolist()], settings.distance, place=here)
    if settings.linkage == "kmedoids":
        again = around_medoids(distances, cases, min(k, len(cases)))
    else:
        again = cut(linkage(distances.values, cases, settings.linkage, distances.lengths), k)
    both = np.bincount(labels[present] * k + again, cases, k * k).reshape(k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.where(both.any(axis=1), (both / np.maximum(either, 1)).max(axis=1), np.nan)
