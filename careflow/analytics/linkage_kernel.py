"""The compiled nearest-neighbour chain behind `linkage`.

The distances are only read. A cluster is known by its first item, and has a working row of what it
knows of every other: the largest distance for complete linkage, else a weighted sum of distances.
Sums of whole numbers are exact in float64, so equal averages tie exactly and no rounding builds up.
A merge touches two rows only. Any other row catches up from the merge log when it is next read, and a
row that has lost its slot in the pool is built again from its items.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

COMPLETE, AVERAGE, MCQUITTY, WARD, WARD_D = range(5)

compiled = njit(cache=True, nogil=True, error_model="numpy")


class State(NamedTuple):
    """All that the chain needs to stop and go on. Clusters index most of it."""

    rows: np.ndarray  # the pool of working rows
    far: np.ndarray  # one value, above any distance, that marks a row's own and merged columns
    owner: np.ndarray  # the cluster in each slot of the pool, or -1
    slot: np.ndarray  # each cluster's slot, or -1
    seen: np.ndarray  # how much of the merge log each cluster's row has taken in
    following: np.ndarray  # each item's successor in its cluster, or -1
    items: np.ndarray  # items in each cluster; 0 once it has merged into another
    weight: np.ndarray  # each item's weight
    share: np.ndarray  # each item's factor in its cluster's sums
    size: np.ndarray  # each cluster's weight
    inner: np.ndarray  # Ward: each cluster's sum over its own pairs
    spread: np.ndarray  # Ward: inner / size
    chain: np.ndarray  # clusters, each the nearest to the one before
    link: np.ndarray  # the distance from each of those to the one before
    kept: np.ndarray  # the merge log: the cluster that went on,
    gone: np.ndarray  # the cluster that joined it,
    height: np.ndarray  # and their distance
    counts: np.ndarray  # merges so far, and the length of the chain


@compiled
def read_row(values: np.ndarray, lengths: np.ndarray, item: int, out: np.ndarray) -> None:
    """One item's distances to all, from a flat square or a condensed triangle."""
    n = len(out)
    if len(values) == n * n:
        source, target = values[item * n :], out[:]
    else:
        at = item - 1
        for other in range(item):
            out[other] = values[np.uint64(at)]  # an unsigned index skips the test for a negative one
            at += n - other - 2
        out[item] = 0
        source, target = values[at + 1 :], out[item + 1 :]
    for other in range(len(target)):
        target[other] = source[other]
    for other in range(len(lengths)):
        out[other] /= max(lengths[item], lengths[other], 1)


@compiled
def _free_slot(state: State, spare: int) -> int:
    """An empty slot, or else that of the cluster that is cheapest to build again."""
    owner, items = state.owner, state.items
    best, fewest = 0, len(items) + 1
    for slot in range(len(owner)):
        if owner[slot] < 0:
            return slot
        if owner[slot] != spare and items[owner[slot]] < fewest:
            best, fewest = slot, items[owner[slot]]
    state.slot[owner[best]] = -1
    return best


@compiled
def _build(values: np.ndarray, lengths: np.ndarray, method: int, state: State, cluster: int, row: np.ndarray) -> None:
    """A cluster's row against single items, as if nothing else had merged."""
    distances, weight = np.empty_like(row), state.weight
    row[:] = 0
    item = cluster
    while item >= 0:
        read_row(values, lengths, item, distances)
        share = state.share[item]
        if method == COMPLETE:
            for other in range(len(row)):
                row[other] = max(row[other], distances[other])
        elif method == WARD:
            for other in range(len(row)):
                row[other] += share * weight[other] * distances[other] * distances[other]
        else:
            for other in range(len(row)):
                row[other] += share * weight[other] * distances[other]
        item = state.following[item]
    row[cluster] = state.far[0]


@compiled
def _row(values: np.ndarray, lengths: np.ndarray, method: int, state: State, cluster: int, spare: int) -> np.ndarray:
    """A cluster's row, up to date. The row of `spare` keeps its slot."""
    if state.slot[cluster] < 0:
        slot = _free_slot(state, spare)
        state.owner[slot], state.slot[cluster], state.seen[cluster] = cluster, slot, 0
        _build(values, lengths, method, state, cluster, state.rows[slot])
    row, far, merges = state.rows[state.slot[cluster]], state.far[0], state.counts[0]
    kept, gone = state.kept[state.seen[cluster] : merges], state.gone[state.seen[cluster] : merges]
    if method == COMPLETE:
        for merge in range(len(kept)):
            row[kept[merge]] = max(row[kept[merge]], row[gone[merge]])
            row[gone[merge]] = far
    else:
        factor = 0.5 if method == MCQUITTY else 1.0
        for merge in range(len(kept)):
            row[kept[merge]] = factor * (row[kept[merge]] + row[gone[merge]])
            row[gone[merge]] = far
    state.seen[cluster] = merges
    return row


@compiled
def _first_least(keys: np.ndarray) -> int:
    """As argmin, in blocks that the processor can take many at a time."""
    least, start = keys[0], 0
    for offset in range(0, len(keys), 1024):
        block, low = keys[offset : offset + 1024], least
        for at in range(len(block)):
            low = min(low, block[at])
        if low < least:
            least, start = low, offset
    while keys[start] != least:
        start += 1
    return start


@compiled
def _nearest(method: int, state: State, cluster: int, row: np.ndarray, gaps: np.ndarray) -> tuple[int, float]:
    """The first of the clusters nearest to this one, and its distance."""
    if method in (COMPLETE, MCQUITTY):
        nearest = _first_least(row)
        return nearest, float(row[nearest])
    size, inner, spread = state.size, state.inner, state.spread
    own_size, own_inner, own_spread = size[cluster], inner[cluster], spread[cluster]
    if method == AVERAGE:
        for other in range(len(row)):
            gaps[other] = row[other] / (own_size * size[other])
    else:
        for other in range(len(row)):
            joined = (row[other] + (own_inner + inner[other])) / (own_size + size[other])
            gaps[other] = abs(2 * (joined - (own_spread + spread[other])))
    nearest = _first_least(gaps.view(np.int64))  # floats from 0 up are ordered like their bits
    return nearest, gaps[nearest]


@compiled
def _merge(method: int, state: State, kept: int, gone: int, height: float) -> None:
    """Join two clusters whose rows are up to date."""
    row, joining = state.rows[state.slot[kept]], state.rows[state.slot[gone]]
    state.inner[kept] += state.inner[gone] + row[gone]
    state.size[kept] += state.size[gone]
    state.spread[kept] = state.inner[kept] / state.size[kept]
    factor = 0.5 if method == MCQUITTY else 1.0
    if method == COMPLETE:
        for other in range(len(row)):
            row[other] = max(row[other], joining[other])
    else:
        for other in range(len(row)):
            row[other] = factor * (row[other] + joining[other])
    last = kept
    while state.following[last] >= 0:
        last = state.following[last]
    state.following[last] = gone
    item = kept if method == MCQUITTY else -1
    while item >= 0:
        state.share[item] *= factor
        item = state.following[item]
    state.items[kept] += state.items[gone]
    state.items[gone] = 0
    state.owner[state.slot[gone]] = -1
    merges = state.counts[0]
    state.kept[merges], state.gone[merges], state.height[merges] = kept, gone, height
    state.counts[0] = state.seen[kept] = merges + 1


@compiled
def merge_until(values: np.ndarray, lengths: np.ndarray, method: int, state: State, merges: int) -> None:
    """Follow nearest neighbours from the first cluster, merging each pair that are nearest to each other."""
    chain, link, gaps = state.chain, state.link, np.empty(len(state.items))
    while state.counts[0] < merges:
        depth = max(state.counts[1], 1)  # the chain always starts at cluster 0
        top = chain[depth - 1]
        nearest, gap = _nearest(method, state, top, _row(values, lengths, method, state, top, top), gaps)
        # A tie goes to the link already made. Only rounding can point back into the chain.
        if depth == 1 or (gap < link[depth - 1] and not (chain[:depth] == nearest).any()):
            chain[depth], link[depth] = nearest, gap
            state.counts[1] = depth + 1
        else:
            before = chain[depth - 2]
            _row(values, lengths, method, state, before, top)
            _merge(method, state, min(top, before), max(top, before), link[depth - 1])
            state.counts[1] = depth - 2
