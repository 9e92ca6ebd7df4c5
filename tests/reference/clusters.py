"""Pathway clustering from its definitions, case by case."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise
from math import prod

import pandas as pd

from careflow.analytics.cohort import Cohort


def distance(a, b, kind="levenshtein"):
    """With substitution at twice the cost, the edits are the steps outside the longest common subsequence."""
    swap, row = 2 if kind == "lcs" else 1, list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        before, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(before[j] + 1, row[-1] + 1, before[j - 1] + swap * (x != y)))
    return row[-1] / max(len(a), len(b), 1) if kind == "normalised" else row[-1]


def twss(square, labels):
    members = [[case for case, label in enumerate(labels) if label == cluster] for cluster in set(labels)]
    return sum(sum(square[a][b] ** 2 for a, b in combinations(cases, 2)) / len(cases) for cases in members)


def route_chances(cases):
    """The chance of every route from start to end through the (position, step) nodes."""
    arcs = Counter(arc for steps in cases for arc in pairwise(["start", *enumerate(steps), "end"]))
    leaving = Counter(source for source, _ in arcs.elements())
    routes, chances = [["start"]], {}
    while routes:
        route = routes.pop()
        if route[-1] == "end":
            steps = tuple(step for _, step in route[1:-1])
            chances[steps] = prod(Fraction(arcs[arc], leaving[arc[0]]) for arc in pairwise(route))
        routes += [[*route, target] for source, target in arcs if source == route[-1]]
    return chances


def cohort_of(cases, strata=None):
    """A cohort in memory, with these pathways for its cases."""
    pairs = list(zip(strata or [""] * len(cases), map(tuple, cases), strict=True))
    distinct = sorted(Counter(pairs).items())
    number = {pair: row for row, (pair, _) in enumerate(distinct)}
    rows = [(key, *pair, count) for key, (pair, count) in enumerate(distinct)]
    ids = [f"c{case}" for case in range(len(cases))]
    return Cohort(
        cases=pd.DataFrame({"case": ids, "patient": ids, "pathway": [number[pair] for pair in pairs]}),
        steps=pd.DataFrame({"step": pd.Categorical([step for steps in cases for step in steps])}),
        pathways=pd.DataFrame(rows, columns=["key", "stratum", "steps", "cases"]),
        attrition=pd.DataFrame(columns=["rule", "removed", "remaining"]),
    )
