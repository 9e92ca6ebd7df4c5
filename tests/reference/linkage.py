"""Hierarchical clustering the slow way: the Lance-Williams updates on every case, in exact fractions."""

from fractions import Fraction
from itertools import combinations

import pytest


def updated(method, to_a, to_b, between, a, b, other):
    """The distance from a merged cluster to another, given the three sizes."""
    if method == "complete":
        return max(to_a, to_b)
    if method == "average":
        return (a * to_a + b * to_b) / (a + b)
    if method == "mcquitty":
        return (to_a + to_b) / 2
    return ((a + other) * to_a + (b + other) * to_b - other * between) / (a + b + other)


class Replay:
    def __init__(self, square, items, method):
        self.method, self.power = method, 2 if method == "ward" else 1
        self.size = dict.fromkeys(range(len(items)), 1)
        self.gap = {
            frozenset((a, b)): Fraction(square[items[a]][items[b]]) ** self.power for a, b in combinations(self.size, 2)
        }

    def merge(self, a, b):
        """Merge b into a, checking that no pair is closer. Returns their height."""
        between = self.gap.pop(frozenset((a, b)))
        assert all(between <= gap for gap in self.gap.values())
        for other in self.size.keys() - {a, b}:
            to_a, to_b = self.gap[frozenset((a, other))], self.gap.pop(frozenset((b, other)))
            sizes = self.size[a], self.size[b], self.size[other]
            self.gap[frozenset((a, other))] = updated(self.method, to_a, to_b, between, *sizes)
        self.size[a] += self.size.pop(b)
        return float(between) ** (1 / self.power)


def replay(tree, square, weights, method):
    """Check that clustering every case could have given this tree."""
    items = [*range(len(weights))] + [item for item, weight in enumerate(weights) for _ in range(weight - 1)]
    cases = Replay(square, items, method)
    for copy in range(len(weights), len(items)):
        cases.merge(items[copy], copy)
    nodes = list(range(len(weights)))
    for left, right, height, _ in tree:
        assert cases.merge(nodes[int(left)], nodes[int(right)]) == pytest.approx(height)
        nodes.append(nodes[int(left)])
    assert len(cases.size) == 1
