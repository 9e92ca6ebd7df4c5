"""The directly-follows graph of a log, and the four ways to cut it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import networkx as nx
import numpy as np

from careflow.analytics.process.logs import Log, Parts
from careflow.analytics.process.tree import Kind


@dataclass(frozen=True)
class Follows:
    """graph: an arc where one activity directly follows another. starts, ends: the activities that open and close."""

    graph: nx.DiGraph
    starts: set[str]
    ends: set[str]

    @classmethod
    def of(cls, log: Log, noise: float = 0) -> Self:
        """The graph without the arcs that are weaker than `noise` times the strongest from the same activity."""
        # Pathways are joined by character 0, so row 0 counts their starts and column 0 their ends.
        text = np.frombuffer("\0".join(["", *log, ""]).encode("utf-32-le"), dtype="<u4")
        present = np.bincount(text) > 0
        codes, size = (np.cumsum(present) - 1)[text], int(present.sum())
        cases = np.repeat(np.fromiter(log.values(), float), np.diff(np.flatnonzero(text == 0)))
        counts = np.bincount(codes[:-1] * size + codes[1:], cases, size * size).reshape(size, size)
        counts[0, 0] = 0
        kept = (counts > 0) & (counts >= noise * counts.max(axis=1, keepdims=True))
        names = [chr(code) for code in np.flatnonzero(present)]
        arcs = [(names[a], names[b]) for a, b in np.argwhere(kept).tolist() if a != b]
        graph = nx.DiGraph()
        graph.add_nodes_from(names)
        graph.add_edges_from(arcs)
        starts, ends = set(graph.succ["\0"]), set(graph.pred["\0"])
        graph.remove_node("\0")
        return cls(graph, starts, ends)


def find_cut(follows: Follows) -> tuple[Kind, Parts] | None:
    """The first operator that divides the activities, with its parts."""
    for kind, cut in _CUTS.items():
        parts = cut(follows)
        if len(parts) > 1:
            return kind, parts
    return None


def _components(nodes: Iterable, edges: Iterable[tuple]) -> list[set]:
    joined = nx.utils.UnionFind(nodes)
    for a, b in edges:
        joined.union(a, b)
    return sorted(joined.to_sets(), key=min)


def _choice(follows: Follows) -> Parts:
    return sorted(nx.weakly_connected_components(follows.graph), key=min)


def _sequence(follows: Follows) -> Parts:
    """Activities share a part unless exactly one of them leads to the other."""
    if nx.is_strongly_connected(follows.graph):
        return []
    blocks = nx.condensation(follows.graph)
    later = {block: nx.descendants(blocks, block) for block in blocks}
    unordered = ((a, b) for a, b in combinations(blocks, 2) if a not in later[b] and b not in later[a])
    groups = sorted(_components(blocks, unordered), key=lambda group: -len(later[min(group)] | group))
    parts = [set().union(*(blocks.nodes[block]["members"] for block in group)) for group in groups]
    return _join_optional(parts, follows)


def _join_optional(parts: Parts, follows: Follows) -> Parts:
    """Join a part that can be skipped with the neighbours that never happen without it.

    Otherwise each would be optional by itself, and the model would allow a neighbour alone.
    """
    number = {activity: i for i, part in enumerate(parts) for activity in part}
    jumps = {(number[a], number[b]) for a, b in follows.graph.edges if number[a] != number[b]}
    jumps |= {(-1, number[a]) for a in follows.starts} | {(number[a], len(parts)) for a in follows.ends}
    for pivot in range(len(parts)):
        if not any(a < pivot < b for a, b in jumps):
            continue
        first = last = pivot
        while first > 0 and all(b <= pivot for a, b in jumps if a == first - 1):
            first -= 1
        while last < len(parts) - 1 and all(a >= pivot for a, b in jumps if b == last + 1):
            last += 1
        if 0 < last - first < len(parts) - 1:
            return _join_optional([*parts[:first], set().union(*parts[first : last + 1]), *parts[last + 1 :]], follows)
    return parts


def _parallel(follows: Follows) -> Parts:
    """Activities of different parts follow each other both ways, and each part can start and end."""
    arc = follows.graph.has_edge
    parts = _components(
        follows.graph, ((a, b) for a, b in combinations(follows.graph, 2) if not (arc(a, b) and arc(b, a)))
    )
    whole = [part for part in parts if part & follows.starts and part & follows.ends]
    rest = set(follows.graph).difference(*whole)
    if not whole or (rest & follows.starts and rest & follows.ends):
        return [*whole, rest]
    return [*whole[:-1], whole[-1] | rest]


def _loop(follows: Follows) -> Parts:
    """The body, then the ways back: those entered from all the ends alone, and left for all the starts alone."""
    graph, edge = follows.graph, follows.starts | follows.ends
    ways_back = []
    inner = ((a, b) for a, b in graph.edges if a not in edge and b not in edge)
    for part in _components(set(graph) - edge, inner):
        entries = {frozenset(edge.intersection(graph.pred[activity])) for activity in part} - {frozenset()}
        exits = {frozenset(edge.intersection(graph.succ[activity])) for activity in part} - {frozenset()}
        if entries == {frozenset(follows.ends)} and exits == {frozenset(follows.starts)}:
            ways_back.append(part)
    return [set(graph).difference(*ways_back), *ways_back]


_CUTS: dict[Kind, Callable[[Follows], Parts]] = {
    "choice": _choice,
    "sequence": _sequence,
    "parallel": _parallel,
    "loop": _loop,
}
