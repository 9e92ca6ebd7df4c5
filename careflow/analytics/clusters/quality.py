"""How good the clusters are at each k, from one pass over the distances. Every case counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.clusters.distances import Distances, bands
from careflow.analytics.clusters.partitions import Partitions
from careflow.analytics.clusters.workers import in_parallel
from careflow.progress import Progress, silent

INDICES = ["twss", "silhouette", "calinski_harabasz", "calinski_harabasz_squared"]


@dataclass(frozen=True)
class Quality:
    """curve: `k` and INDICES, missing where undefined.
    clusters: `k`, `cluster`, its `medoid` (the number of a pathway) and its cases' mean `silhouette`.
    """

    curve: pd.DataFrame
    clusters: pd.DataFrame


def rate(
    distances: Distances, weights: np.ndarray, parts: Partitions, depth: int, progress: Progress = silent
) -> Quality:
    """Rate the partitions into 1 to `depth` clusters."""
    sums = _sums(distances, weights.astype(float), parts, depth, progress)
    cases, curve, clusters = weights.sum(), [], []
    for k in range(1, sums.shape[1] + 1):
        labels, (own, squares, next_nearest) = parts.labels(k), sums[:, k - 1].T
        sizes = np.bincount(labels, weights)
        widths = _silhouettes(own, next_nearest, sizes[labels])
        halves = weights / (2 * sizes[labels])  # each pair of cases is in two sums
        curve.append((k, (halves * squares).sum(), (weights * widths).sum() / cases, (halves * own).sum()))
        order = np.lexsort((-weights, own.round(9), labels))
        present, first = np.unique(labels[order], return_index=True)
        mean_widths = np.bincount(labels, weights * widths)[present] / sizes[present]
        clusters += [(k, *row) for row in zip(present, order[first], mean_widths, strict=True)]
    frame = pd.DataFrame(curve, columns=["k", "twss", "silhouette", "within"])
    frame["calinski_harabasz"] = _calinski_harabasz(frame.pop("within"), frame["k"], cases)
    frame["calinski_harabasz_squared"] = _calinski_harabasz(frame["twss"], frame["k"], cases)
    return Quality(frame, pd.DataFrame(clusters, columns=["k", "cluster", "medoid", "silhouette"]))


def elbow(twss: np.ndarray, max_k: int) -> int:
    """The k at which Twss lies furthest below the straight line from k = 1 to `max_k`."""
    curve = np.zeros(max_k)  # with fewer pathways than max_k, Twss has reached 0 and stays there
    curve[: len(twss)] = twss[:max_k]
    below = np.linspace(curve[0], curve[-1], max_k) - curve
    return min(int(below.argmax()) + 1, len(twss))


def _sums(distances: Distances, weights: np.ndarray, parts: Partitions, depth: int, progress: Progress) -> np.ndarray:
    from careflow.analytics.clusters.kernels import cluster_sums

    # Branches that these levels never part are summed as one.
    levels, merged = np.unique(parts.levels[:depth], axis=1, return_inverse=True)
    levels, branches = np.ascontiguousarray(levels), merged[parts.branches]
    members = branches.argsort(kind="stable").astype(np.uint32)
    bounds = np.searchsorted(branches[members], np.arange(levels.shape[1] + 1))
    sizes = np.array([np.bincount(level[branches], weights, len(levels)) for level in levels])
    layout = members, weights[members], bounds, levels, sizes, branches
    sums = np.empty((len(weights), len(levels), 3))

    def fill(band: slice) -> None:
        cluster_sums(*distances, *layout, band.start, sums[band])

    in_parallel(fill, bands(len(weights)), "Rating clusters", progress)
    return sums


def _silhouettes(own: np.ndarray, next_nearest: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Undefined with one cluster, and 0 for a case that is alone in its own."""
    if np.isinf(next_nearest).any():
        return np.full(len(own), np.nan)
    inside = own / np.maximum(size - 1, 1)
    return np.where(size > 1, (next_nearest - inside) / np.maximum(inside, next_nearest), 0)


def _calinski_harabasz(within: pd.Series, k: pd.Series, cases: int) -> pd.Series:
    return ((within[0] - within) / (k - 1) / (within / (cases - k))).where((k > 1) & (within > 0))
