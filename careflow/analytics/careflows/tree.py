"""The tree of frequent prefixes, and each pathway's way down it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.cohort import Cohort

type Step = tuple[str, ...]
"""One name, two in parallel, or none for End."""

END: Step = ()
OTHER = "Other"
ARROW = " → "


def grow(prefixes: list[dict[str, Any]], cohort_size: int, support: int, limit: int) -> pd.DataFrame:
    """One row a node: `parent`, `step`, `length` and `cases`. Row 0 is the root; the rest come depth first.

    No node starts after `limit` steps.
    """
    children: dict[tuple[Step, ...], list[tuple[int, Step]]] = defaultdict(list)
    for row in prefixes:
        steps = row["prefix"]
        path = tuple(zip(steps) if isinstance(steps[0], str) else map(tuple, steps))
        children[path[:-1]].append((-row["cases"], path[-1]))
        if row["ended"] >= support:
            children[path].append((-row["ended"], END))
    nodes: list[tuple[int, Step, int, int]] = []
    waiting: list[tuple[int, tuple[Step, ...], int, int]] = [(-1, (), 0, cohort_size)]
    while waiting:
        parent, path, length, cases = waiting.pop()
        for minus_cases, step in sorted(children.get(path, ()) if length < limit else (), reverse=True):
            waiting.append((len(nodes), (*path, step), length + (len(step) or 1), -minus_cases))
        nodes.append((parent, path[-1] if path else END, length, cases))
    return pd.DataFrame(nodes, columns=["parent", "step", "length", "cases"])


@dataclass(frozen=True)
class Stride:
    """One step down the tree, for all pathways at once."""

    node: np.ndarray  # the node each pathway arrives at, or -1
    position: np.ndarray  # how many of its steps lie before that node
    width: np.ndarray  # how many the node takes: 1, or 2 in parallel


def walk(cohort: Cohort, nodes: pd.DataFrame) -> Iterator[Stride]:
    """Take every pathway down the tree as far as it goes. End is not walked to."""
    names = cohort.steps["step"].cat.categories
    code = {name: number for number, name in enumerate(names)}
    arcs = nodes[nodes["step"].map(len) > 0]
    ends = np.array([(code[step[0]], code[step[-1]]) for step in arcs["step"]], "int64").reshape(-1, 2)

    def key(parent: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return (parent * len(names) + np.minimum(one, other)) * len(names) + np.maximum(one, other)

    known = pd.Index(key(arcs["parent"].to_numpy(), ends[:, 0], ends[:, 1]))
    arrives, length = np.append(arcs.index, -1), nodes["length"].to_numpy()
    codes = cohort.steps["step"].cat.codes.to_numpy()
    first = np.zeros(len(cohort.pathways), "int64")
    first[cohort.cases["pathway"].to_numpy()] = cohort.first_steps

    at = np.zeros(len(first), "int64")
    while len(going := np.flatnonzero((at >= 0) & (length[at] < cohort.lengths))):
        position, parent = length[at], at[going]
        row = first[going] + position[going]
        has_two = position[going] + 1 < cohort.lengths[going]
        one, two = codes[row], codes[row + has_two]
        single, pair = (arrives[known.get_indexer(key(parent, one, other))] for other in (one, two))
        at = np.full(len(first), -1)
        at[going] = np.where(pair >= 0, pair, single)
        yield Stride(at, position, length[at] - position)


def step_name(step: Step) -> str:
    """A step in words. An activity that could be mistaken for careflow's own words is put in quotes."""
    names = [
        json.dumps(name, ensure_ascii=False)
        if name in ("End", OTHER) or " AND " in f" {name} " or "→" in name or name.startswith('"')
        else name
        for name in step
    ]
    return f"({' AND '.join(names)})" if len(names) > 1 else names[0] if names else "End"
