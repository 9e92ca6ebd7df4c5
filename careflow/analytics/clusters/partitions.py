"""Split weighted pathways into 1, 2, 3... clusters, by a tree or by k-medoids."""

from dataclasses import dataclass

import numpy as np

from careflow.analytics.clusters.distances import Distances
from careflow.analytics.clusters.workers import in_parallel
from careflow.analytics.linkage import cut, linkage
from careflow.progress import Progress, silent
from careflow.study.clusters import MOST_CLUSTERS, Linkage


@dataclass(frozen=True)
class Partitions:
    """A branch is a set of pathways that stay together at every k.

    branches: each pathway's branch.
    levels: in row k - 1, each branch's cluster out of k. Cluster 0 has the most cases.
    tree: the merges above the branches, as `linkage` gives them; none for k-medoids.
    """

    branches: np.ndarray
    levels: np.ndarray
    tree: np.ndarray

    def labels(self, k: int) -> np.ndarray:
        """Each pathway's cluster."""
        return self.levels[k - 1, self.branches]


def partition(
    distances: Distances, weights: np.ndarray, method: Linkage, depth: int, progress: Progress = silent
) -> Partitions:
    """k-medoids is run for each k up to `depth`. A tree gives every k up to MOST_CLUSTERS."""
    if method == "kmedoids":
        ks = range(1, min(depth, len(weights)) + 1)
        labels = in_parallel(lambda k: around_medoids(distances, weights, k), ks, "Choosing medoids", progress)
        levels, branches = np.unique(labels, axis=1, return_inverse=True)
        tree = np.empty((0, 4))
    else:
        whole = linkage(distances.values, weights, method, distances.lengths, progress)
        branches = cut(whole, MOST_CLUSTERS)
        tree = _crown(whole, branches)
        levels = np.array([cut(tree, k) for k in range(1, len(tree) + 2)])
    cases = np.bincount(branches, weights)
    by_size = [(-np.bincount(level, cases)).argsort(kind="stable").argsort()[level] for level in levels]
    return Partitions(branches, np.array(by_size), tree)


def around_medoids(distances: Distances, weights: np.ndarray, k: int) -> np.ndarray:
    """Weighted k-medoids: each pathway's cluster, where no swap of one medoid brings the cases nearer."""
    from careflow.analytics.clusters.kernels import read_row, swap_medoids

    weights = weights.astype(float)
    medoids, row, gap = [int(weights.argmax())], np.empty(len(weights)), np.full(len(weights), np.inf)
    while len(medoids) < k:
        read_row(*distances, medoids[-1], row)
        medoids.append(int((weights * np.minimum(gap, row, out=gap)).argmax()))
    chosen = np.array(medoids)
    # The commonest pathways settle most swaps, so that the search of all usually takes one round.
    common = np.sort((-weights).argsort(kind="stable")[: len(weights) // 16])
    swap_medoids(*distances, weights, common, chosen)
    return swap_medoids(*distances, weights, np.arange(len(weights)), chosen).astype(int)


def _crown(tree: np.ndarray, branches: np.ndarray) -> np.ndarray:
    """The top of a tree, with branches for leaves."""
    count = int(branches.max()) + 1
    node, below = branches.tolist(), len(branches) - count
    for left in tree[:below, 0].astype(int).tolist():
        node.append(node[left])
    node.extend(range(count, 2 * count - 1))
    crown, leaves = tree[below:].copy(), [1] * count
    for merge in crown:
        left, right = node[int(merge[0])], node[int(merge[1])]
        leaves.append(leaves[left] + leaves[right])
        merge[[0, 1, 3]] = left, right, leaves[-1]
    return crown
