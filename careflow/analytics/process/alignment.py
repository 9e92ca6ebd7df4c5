"""Optimal alignments of pathways with a process tree: what each costs, and which nodes it passes through.

No activity has two leaves, so the branches of a parallel node can be aligned one by one, and no search of the net's
markings is needed. A table [i, j, pathway] holds the cheapest way to align a node with its own events among the steps
from i up to j. Leaving out an event costs 1, and so does an activity that the node needs and the pathway lacks.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

import numpy as np

from careflow.analytics.process.tree import Pathways, Tree

MAX_STEPS = 1000  # the work grows with the cube of a pathway's length
_NEVER = np.int16(2**14)  # above any cost
_CELLS = 40_000_000  # in all the tables of one batch


@dataclass(frozen=True)
class Alignment:
    """costs: the deviations of each pathway. cases: for each node, the cases that pass through it at least once."""

    costs: dict[tuple[str, ...], int]
    cases: dict[Tree, int]


def align(tree: Tree, pathways: Pathways) -> Alignment:
    costs: dict[tuple[str, ...], int] = {}
    cases = dict.fromkeys(tree.nodes(), 0)
    codes = {activity: code for code, activity in enumerate(tree.activities)}
    for width, batch in _batches(pathways, len(cases)):
        known = [[codes[step] for step in steps if step in codes] for steps in batch]
        tables = _Tables(np.array([row + [-1] * (width - len(row)) for row in known]).T, codes)
        foreign = np.array([len(steps) - len(row) for steps, row in zip(batch, known, strict=True)])
        costs.update(zip(batch, (tables.fill(tree)[0, width] + foreign).tolist(), strict=True))
        weights = np.array([pathways[steps] for steps in batch])
        whole = np.array([np.zeros_like(weights), np.full_like(weights, width), np.arange(len(batch))])
        for node, passing in tables.walk(tree, whole):
            cases[node] += int(weights[np.bincount(passing, minlength=len(batch)) > 0].sum())
    return Alignment(costs, cases)


def _batches(pathways: Pathways, nodes: int) -> Iterator[tuple[int, list[tuple[str, ...]]]]:
    """Pathways of about one length, and the width to pad them to."""
    by_width = defaultdict(list)
    for steps in pathways:
        grain = max(4, 2 ** (len(steps).bit_length() - 2))
        by_width[(len(steps) // grain + 1) * grain].append(steps)
    for width, members in by_width.items():
        size = max(1, _CELLS // (3 * nodes * (width + 1) ** 2))
        for start in range(0, len(members), size):
            yield width, members[start : start + size]


class _Tables:
    """The tables of a batch. A set of spans is an array with the rows i, j and pathway."""

    def __init__(self, steps: np.ndarray, codes: dict[str, int]) -> None:
        self.steps, self.codes = steps, codes
        self.parts: dict[Tree, list[np.ndarray]] = {}  # each child's cost, with its siblings' events left out
        self.runs: dict[Tree, list[np.ndarray]] = {}  # the cost of a sequence's first children, or of a loop's rounds

    def _before(self, activities: frozenset[str]) -> np.ndarray:
        """[i, pathway]: the events of these activities before step i."""
        among = np.zeros(len(self.codes) + 1, "int16")
        among[[self.codes[activity] for activity in activities]] = 1
        before = np.zeros((len(self.steps) + 1, self.steps.shape[1]), "int16")
        np.cumsum(among[self.steps], axis=0, out=before[1:])
        return before

    def _events(self, activities: frozenset[str]) -> np.ndarray:
        before = self._before(activities)
        return before[None] - before[:, None]

    def fill(self, node: Tree) -> np.ndarray:
        if not node.children:
            return np.abs(self._events(node.activities) - node.shortest)
        if node.kind == "parallel":
            return reduce(np.add, map(self.fill, node.children))
        parts = [self.fill(child) + self._events(node.activities - child.activities) for child in node.children]
        self.parts[node] = parts
        if node.kind == "choice":
            return np.minimum.reduce(parts)
        if node.kind == "loop":
            again = _then(parts[1], parts[0])
            self.runs[node] = [again, _repeat(parts[0], again)]
        else:
            self.runs[node] = list(accumulate(parts, _then))
        return self.runs[node][-1]

    def walk(self, node: Tree, spans: np.ndarray) -> Iterator[tuple[Tree, np.ndarray]]:
        """Each node with the pathways that pass through it. At an activity, only those that really have it."""
        i, j, pathway = spans
        if node.kind == "activity":
            before = self._before(node.activities)
            pathway = pathway[before[j, pathway] > before[i, pathway]]
        yield node, pathway
        if node.children and len(pathway):
            for child, share in zip(node.children, self._shares(node, spans), strict=True):
                yield from self.walk(child, share)

    def _shares(self, node: Tree, spans: np.ndarray) -> list[np.ndarray]:
        """The spans that a cheapest alignment gives to each child."""
        if node.kind == "parallel":
            return [spans] * len(node.children)
        parts = self.parts[node]
        if node.kind == "choice":
            chosen = np.argmin([part[tuple(spans)] for part in parts], axis=0)
            return [spans[:, chosen == number] for number in range(len(parts))]
        if node.kind == "loop":
            return self._rounds(node, spans)
        shares = []
        for earlier, part in zip(self.runs[node][-2::-1], parts[:0:-1], strict=True):
            spans, share = _divide(earlier, part, spans)
            shares.append(share)
        return [spans, *reversed(shares)]

    def _rounds(self, node: Tree, spans: np.ndarray) -> list[np.ndarray]:
        """Take rounds off the end of each span until the body alone explains the rest as cheaply."""
        (body, back), (again, loop) = self.parts[node], self.runs[node]
        bodies, backs = [], []
        while spans.size:
            done = body[tuple(spans)] == loop[tuple(spans)]
            bodies.append(spans[:, done])
            spans, last = _divide(loop, again, spans[:, ~done])
            way_back, last_body = _divide(back, body, last)
            backs.append(way_back)
            bodies.append(last_body)
        return [np.hstack(bodies), np.hstack(backs)]


def _then(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The table of one thing followed by another."""
    return _extend(np.full_like(first, _NEVER), first, second)


def _repeat(first: np.ndarray, again: np.ndarray) -> np.ndarray:
    """The table of one thing followed by any number of another."""
    table = first.copy()
    return _extend(table, table, again)


def _extend(table: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    for k in range(len(table)):
        block = table[: k + 1, k:]
        np.minimum(block, first[: k + 1, k, None] + second[None, k, k:], out=block)
    return table


def _divide(first: np.ndarray, second: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut each span at the earliest of its cheapest places."""
    i, j, pathway = spans
    places = np.arange(len(first))
    inside = (i[:, None] <= places) & (places <= j[:, None])  # cells with j < i mean nothing
    k = np.where(inside, first[i, :, pathway] + second[:, j, pathway].T, _NEVER).argmin(axis=1)
    return np.array([i, k, pathway]), np.array([k, j, pathway])
