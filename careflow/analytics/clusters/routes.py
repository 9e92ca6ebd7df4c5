"""How the cases of a cluster move from step to step, and its representative pathway."""

from collections import defaultdict
from itertools import chain
from math import log

import numpy as np
import pandas as pd

from careflow.analytics.clusters.distances import Steps

EDGE = -1  # the code of the start, as a source, and of the end, as a target


def moves(pathways: pd.DataFrame) -> pd.DataFrame:
    """The `cases` of each `group` that go `from` a step `to` the next, which is at `position`, counted from 1.

    `from` is missing at the start of a pathway and `to` at its end, so no name of a step is special.
    """
    lengths = np.fromiter(map(len, pathways["steps"]), int, len(pathways))
    codes, names = pd.factorize(np.fromiter(chain.from_iterable(pathways["steps"]), object), sort=True)
    ends = lengths.cumsum()
    owner = np.repeat(np.arange(len(pathways)), lengths + 1)
    frame = pd.DataFrame(
        {
            "group": pathways["group"].array.take(owner),
            "position": np.arange(len(owner)) - (ends - lengths)[owner] - owner + 1,
            "from": np.insert(codes, ends - lengths, EDGE),
            "to": np.insert(codes, ends, EDGE),
            "cases": pathways["cases"].to_numpy()[owner],
        }
    )
    frame = frame.groupby(["group", "position", "from", "to"], observed=True, as_index=False)["cases"].sum()
    return frame.assign(**{end: pd.Categorical.from_codes(frame[end], names) for end in ("from", "to")})


def transitions(moved: pd.DataFrame) -> pd.DataFrame:
    """The `count` of each group's moves `from` a step `to` another, and its `share` of those that leave the step."""
    frame = moved.groupby(["group", "from", "to"], observed=True, dropna=False, as_index=False)["cases"].sum()
    leaving = frame.groupby(["group", "from"], observed=True, dropna=False)["cases"].transform("sum")
    return frame.assign(share=frame["cases"] / leaving).rename(columns={"cases": "count"})


def representative(moved: pd.DataFrame) -> Steps:
    """The most probable route from start to end through one group's moves. A tie goes to the shorter, then by name."""
    codes = (moved[end].cat.codes.tolist() for end in ("from", "to"))
    rows = list(zip(moved["position"].tolist(), *codes, moved["cases"].tolist(), strict=True))
    leaving: dict[tuple[int, int], int] = defaultdict(int)
    for position, source, _, cases in rows:
        leaving[position - 1, source] += cases
    end = (-1, EDGE)
    best = {(0, EDGE): (0.0, end)}  # each (position, step): the log chance of the best route to it, and from where
    for position, source, target, cases in rows:
        before, node = (position - 1, source), end if target == EDGE else (position, target)
        chance = best[before][0] + log(cases / leaving[before])
        if node not in best or chance > best[node][0] + 1e-9:
            best[node] = chance, before
    route, node = [], best[end][1]
    while node[0] > 0:
        route.append(node[1])
        node = best[node][1]
    return tuple(moved["to"].cat.categories[route[::-1]])
