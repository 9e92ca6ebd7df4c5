"""The compiled passes over the distances: sums for the quality indices, and the swaps of k-medoids."""

import numpy as np
from numba import njit

from careflow.analytics.linkage_kernel import compiled, read_row


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _weighted_sums(row: np.ndarray, members: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    plain = squared = 0.0
    for at in range(len(members)):
        distance = row[members[at]]
        plain += weights[at] * distance
        squared += weights[at] * distance * distance
    return plain, squared


@compiled
def cluster_sums(
    values: np.ndarray,
    lengths: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    levels: np.ndarray,
    sizes: np.ndarray,
    branches: np.ndarray,
    start: int,
    out: np.ndarray,
) -> None:
    """For the pathways from `start` on and every k, write to `out[pathway, k - 1]` the sum of distances to
    the cases of its own cluster, the sum of their squares, and the mean distance to the next nearest cluster.

    `members` and `weights` list the pathways by branch, and `bounds` says where each branch starts.
    """
    row, to_cluster = np.empty(len(members)), np.empty(len(levels))
    plain, squared = np.empty(len(bounds) - 1), np.empty(len(bounds) - 1)
    for at in range(len(out)):
        read_row(values, lengths, start + at, row)
        for branch in range(len(plain)):
            run = slice(bounds[branch], bounds[branch + 1])
            plain[branch], squared[branch] = _weighted_sums(row, members[run], weights[run])
        for level in range(len(levels)):
            own, squares, next_nearest = levels[level, branches[start + at]], 0.0, np.inf
            to_cluster[:] = 0
            for branch in range(len(plain)):
                to_cluster[levels[level, branch]] += plain[branch]
                squares += squared[branch] if levels[level, branch] == own else 0.0
            for cluster in range(level + 1):
                if cluster != own and sizes[level, cluster] > 0:
                    next_nearest = min(next_nearest, to_cluster[cluster] / sizes[level, cluster])
            out[at, level, 0], out[at, level, 1], out[at, level, 2] = to_cluster[own], squares, next_nearest


@compiled
def _two_nearest(to_medoids: np.ndarray, nearest: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    first[:] = second[:] = np.inf
    for medoid in range(len(to_medoids)):
        for at in range(len(first)):
            distance = to_medoids[medoid, at]
            second[at] = min(second[at], max(first[at], distance))
            if distance < first[at]:
                first[at], nearest[at] = distance, medoid


@compiled
def swap_medoids(
    values: np.ndarray, lengths: np.ndarray, weights: np.ndarray, candidates: np.ndarray, medoids: np.ndarray
) -> np.ndarray:
    """Swap `medoids` for candidates, in place, until no swap lowers the cases' total distance to their
    nearest medoid. One look at a candidate prices its swap with every medoid. Returns each pathway's medoid.
    """
    n, k = len(weights), len(medoids)
    to_medoids, row, loss = np.empty((k, n)), np.empty(n), np.empty(k)
    nearest, first, second = np.empty(n, np.uint32), np.empty(n), np.empty(n)
    for medoid in range(k):
        read_row(values, lengths, medoids[medoid], to_medoids[medoid])
    _two_nearest(to_medoids, nearest, first, second)
    turn = unchanged = 0
    while unchanged < len(candidates):
        candidate = candidates[turn % len(candidates)]
        turn, unchanged = turn + 1, unchanged + 1
        read_row(values, lengths, candidate, row)
        gain = 0.0
        loss[:] = 0
        for at in range(n):
            change = weights[at] * (min(row[at], second[at]) - first[at])
            gain -= min(change, 0.0)
            loss[nearest[at]] += max(change, 0.0)
        leaving = loss.argmin()
        if loss[leaving] < gain * (1 - 1e-10):  # rounding is no gain
            medoids[leaving], unchanged = candidate, 0
            to_medoids[leaving] = row
            _two_nearest(to_medoids, nearest, first, second)
    return nearest
