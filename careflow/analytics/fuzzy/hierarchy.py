"""The tree of a category's window events: average linkage on Euclidean distance.

Equal window events are one item with a count. The triangle of distances grows with the square of the items, so past
a limit the tree is built on a sample of them, and each of the others goes where its nearest leaf goes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import psutil
from scipy import sparse

from careflow.analytics.fuzzy.windows import TOLERANCE
from careflow.analytics.linkage import cut_at, linkage, working_bytes
from careflow.errors import CareflowError

NOISE = -1
_BLOCK = 2_000_000  # distances worked out at a time
_GRAIN = 64  # steps of a fuzzy value when looking for the nearest leaf


@dataclass(frozen=True)
class Hierarchy:
    """item: for each window, its row of `vectors`, the distinct window events.
    counts, leaf, gap: for each item, its windows, its leaf of `tree` and its distance from that leaf.
    """

    item: np.ndarray
    vectors: sparse.csr_array
    counts: np.ndarray
    leaf: np.ndarray
    gap: np.ndarray
    tree: np.ndarray

    @property
    def leaves(self) -> int:
        return len(self.tree) + 1

    def aggregates(self, cut: float, min_occurrences: int) -> np.ndarray:
        """Each item's aggregate, numbered from the commonest, or NOISE."""
        near = self.gap <= cut + TOLERANCE
        cluster = cut_at(self.tree, cut + TOLERANCE)[self.leaf]
        sizes = np.bincount(cluster, self.counts * near)
        rank = np.argsort(-sizes, kind="stable").argsort()
        return np.where(near & (sizes[cluster] >= min_occurrences), rank[cluster], NOISE)


def build(windows: sparse.csr_array, max_distinct: int) -> Hierarchy:
    hashes, first, item, counts = np.unique(
        _hashes(windows), return_index=True, return_inverse=True, return_counts=True
    )
    vectors = windows[first]
    vectors.data = vectors.data.round(9)
    _check_memory(min(len(counts), max_distinct), vectors.shape[1])
    if len(counts) <= max_distinct:
        leaves, weights = np.arange(len(counts)), counts
        leaf, gap = leaves, np.zeros(len(counts))
    else:
        leaves, weights, leaf, gap = _sample(vectors, counts, hashes / 2.0**64, max_distinct)
    return Hierarchy(item, vectors, counts, leaf, gap, linkage(_triangle(vectors[leaves]), weights, "average"))


def _check_memory(leaves: int, classes: int) -> None:
    needed = 4 * leaves**2 + 8 * leaves * classes + working_bytes(leaves, np.dtype(float), "average")
    if needed > (free := psutil.virtual_memory().available):
        raise CareflowError(
            f"A tree of {leaves:,} window events needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
            "Lower `max_distinct` under [fuzzy]."
        )


def _hashes(vectors: sparse.csr_array) -> np.ndarray:
    """64 bits for each row. They give an order and a sample that depend on nothing but the rows' contents."""
    cells = np.rint(vectors.data * 1e9).astype("uint64") | (vectors.indices.astype("uint64") + 1) << 32
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        cells *= np.uint64(factor)
        cells ^= cells >> 29
    return np.add.reduceat(cells, vectors.indptr[:-1])


def _sample(
    vectors: sparse.csr_array, counts: np.ndarray, chance: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The leaves and their weights, then each item's leaf and gap.

    Priority sampling keeps every common item, and weights the rest so that mean distances are unbiased. The items
    farthest from that sample are added to it, so that a rare bundle unlike any other is not lost.
    """
    priority = counts / chance
    order = np.argsort(-priority, kind="stable")
    drawn = order[: limit * 4 // 5]
    weights = np.maximum(counts[drawn], np.rint(priority[order[len(drawn)]]))
    leaf, gap = _nearest(vectors, drawn)
    farthest = np.argsort(-gap, kind="stable")[: limit - len(drawn)]
    other, other_gap = _nearest(vectors, farthest)
    leaf = np.where(other_gap < gap, len(drawn) + other, leaf)
    return np.r_[drawn, farthest], np.r_[weights, counts[farthest]], leaf, np.minimum(gap, other_gap)


def _nearest(vectors: sparse.csr_array, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's nearest leaf and its distance. The search is on whole numbers, so ties fall alike on any machine."""
    coarse = (vectors * _GRAIN).rint().astype("float32")
    halves = coarse[leaves].power(2).sum(axis=1) / 2
    found = np.concatenate([(block - halves).argmax(axis=1) for block in _products(coarse, coarse[leaves])])
    found[leaves] = np.arange(len(leaves))
    return found, np.sqrt((vectors - vectors[leaves[found]]).power(2).sum(axis=1))


def _triangle(vectors: sparse.csr_array) -> np.ndarray:
    """SciPy's condensed distances, by matrix products. Rounding makes distances that tie on paper tie here."""
    n, lengths = vectors.shape[0], vectors.power(2).sum(axis=1)
    triangle, filled = np.empty(n * (n - 1) // 2), 0
    for number, row in enumerate(chain.from_iterable(_products(vectors, vectors))):
        squares = (lengths[number + 1 :] + lengths[number] - 2 * row[number + 1 :]).round(11)
        triangle[filled : (filled := filled + len(squares))] = np.sqrt(np.abs(squares))
    return triangle


def _products(left: sparse.csr_array, right: sparse.csr_array) -> Iterator[np.ndarray]:
    """left @ right.T, some rows at a time. Among thousands of classes, a window has so few that sparse is faster."""
    used = np.unique(right.indices)
    left, columns = left[:, used], right[:, used].T.toarray(order="C")
    step, dense = max(1, _BLOCK // max(columns.shape)), 20 * left.nnz > left.shape[0] * len(used)
    for start in range(0, left.shape[0], step):
        block = left[start : start + step]
        yield (block.toarray() if dense else block) @ columns
