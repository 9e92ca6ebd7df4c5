"""Hierarchical clustering of weighted items: pathways, and the window events of fuzzy mining.

The tree is one that clustering every item as often as its weight could give. Ties are settled by the
items' order, so a caller that sorts its items always gets the same tree.
"""

import numpy as np

from careflow.progress import Progress, silent

METHODS = ("complete", "average", "mcquitty", "ward", "ward.D")  # in the order of the kernel's constants
NO_LENGTHS = np.empty(0, np.int64)


def linkage(
    distances: np.ndarray,
    weights: np.ndarray,
    method: str,
    lengths: np.ndarray = NO_LENGTHS,
    progress: Progress = silent,
) -> np.ndarray:
    """The tree in SciPy's form: a row a merge, with two nodes, their height and the items under them.

    distances: SciPy's condensed triangle, or the flattened square, which is faster to read. Either finite
        float64, or unsigned integers below their type's maximum. They are left as they are.
    lengths: if given, each distance is divided by the greater length of its two items.
    "ward" squares the distances, like SciPy and R's ward.D2; "ward.D" takes them as they are.
    """
    from careflow.analytics.linkage_kernel import State, merge_until

    n = len(weights)
    if len(distances) not in (n * (n - 1) // 2, n * n):
        raise ValueError(f"{len(distances)} distances are not those of {n} items")
    if n < 2:
        return np.empty((0, 4))
    kind = _row_type(distances.dtype, method, len(lengths) > 0)
    weight = np.ones(n) if method == "mcquitty" else np.asarray(weights, float)
    state = State(
        rows=np.empty((_slots(n), n), kind),
        far=np.array([np.inf if kind.kind == "f" else np.iinfo(kind).max], kind),
        owner=np.full(_slots(n), -1),
        slot=np.full(n, -1),
        seen=np.zeros(n, int),
        following=np.full(n, -1),
        items=np.ones(n, int),
        weight=weight.copy(),
        share=weight.copy(),
        size=weight.copy(),
        inner=np.zeros(n),
        spread=np.zeros(n),
        chain=np.zeros(n, int),
        link=np.zeros(n),
        kept=np.zeros(n - 1, np.uint32),
        gone=np.zeros(n - 1, np.uint32),
        height=np.zeros(n - 1),
        counts=np.zeros(2, int),
    )
    for merges in [*range(1000, n - 1, 1000), n - 1]:
        merge_until(distances, lengths, METHODS.index(method), state, merges)
        progress("Merging clusters", merges, n - 1)
    return _tree(state.kept, state.gone, np.sqrt(state.height) if method == "ward" else state.height)


def working_bytes(items: int, distances: np.dtype, method: str, scaled: bool = False) -> int:
    """The most memory that `linkage` takes beside the distances. `scaled`: whether lengths are given."""
    return items * (_slots(items) * _row_type(distances, method, scaled).itemsize + 500)


def cut(tree: np.ndarray, clusters: int) -> np.ndarray:
    """Each item's cluster, with the last merges undone. Clusters count from 0, in order of first item."""
    n = len(tree) + 1
    merges = max(n - clusters, 0)
    parent = np.arange(n + merges)
    parent[tree[:merges, :2].astype(int)] = n + np.arange(merges)[:, None]
    while (parent != (above := parent[parent])).any():
        parent = above
    _, first, labels = np.unique(parent[:n], return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels]


def cut_at(tree: np.ndarray, height: float) -> np.ndarray:
    """Each item's cluster after all merges up to and including a height."""
    return cut(tree, 1 + int((tree[:, 2] > height).sum()))


def _slots(items: int) -> int:
    """Rows in the kernel's pool. As float64 they take the room of a triangle of bytes."""
    return min(items, max(items // 16, 16))


def _row_type(distances: np.dtype, method: str, scaled: bool) -> np.dtype:
    return distances if method == "complete" and not scaled else np.dtype(float)


def _tree(kept: np.ndarray, gone: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Put the merge log in order of height, and number its nodes as SciPy does."""
    n = len(heights) + 1
    node, items, level = list(range(n)), [1] * n, [0.0] * n
    merges = []
    for merge, (a, b, height) in enumerate(zip(kept.tolist(), gone.tolist(), heights.tolist(), strict=True)):
        level[a] = max(height, level[a], level[b])  # rounding must not put a merge below its parts
        items[a] += items[b]
        merges.append((node[a], node[b], level[a], items[a]))
        node[a] = n + merge
    tree = np.array(merges)
    tree = tree[order := np.argsort(tree[:, 2], kind="stable")]
    renumbered = np.concatenate([np.arange(n), n + order.argsort()])
    tree[:, :2] = np.sort(renumbered[tree[:, :2].astype(int)], axis=1)
    return tree
