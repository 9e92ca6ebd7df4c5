"""XES lifecycles: which start belongs to which complete."""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.loader.cells import Column, matches
from careflow.loader.times import Written


@dataclass(frozen=True)
class Pairing:
    """complete: for each event, the row that completes it, or -1. other: it is neither a start nor a complete."""

    complete: np.ndarray
    other: np.ndarray
    oddities: dict[str, int]


def pair(keys: pd.DataFrame, transition: Column, time: Column) -> Pairing:
    """Pair events that agree in `case`, `activity` and `instance`: first in, first out, by time.

    An event with no transition is a complete. An abort closes a start, which stays unpaired.
    An event whose time cannot be read is not paired, so that it is rejected on its own line.
    """
    start, abort = (
        transition.spread(matches(transition.texts, name), False) for name in ("start", "ate_abort|pi_abort")
    )
    complete = transition.spread(matches(transition.texts, "complete"), True)
    timed = keys["activity"].isin(keys["activity"][start]).to_numpy()
    rows = np.flatnonzero(timed & (start | complete | abort))
    time = time.take(rows)
    times = Written(time.texts).parse(None, None).spread(time)
    queues = keys.take(rows).groupby(list(keys)).ngroup()
    moves = pd.DataFrame({"queue": queues, "time": times.instant, "closes": ~start[rows]})[times.known]
    moves = moves.sort_values(["time", "closes"], kind="stable")
    partner = np.full(len(keys), -1)
    waiting: defaultdict[int, deque[int]] = defaultdict(deque)
    for row, queue, closes in zip(moves.index.tolist(), moves["queue"].tolist(), moves["closes"].tolist(), strict=True):
        if not closes:
            waiting[queue].append(row)
        elif queue in waiting:
            partner[waiting[queue].popleft()] = row if complete[row] else -1
            if not waiting[queue]:
                del waiting[queue]
    pairs, other = int((partner >= 0).sum()), ~(start | complete)
    oddities = {
        "XES starts and completes paired into one event": pairs,
        "XES starts with no complete, kept as points in time": int(start.sum()) - pairs,
        "XES completes with no start, kept as points in time": int((complete & timed).sum()) - pairs,
        'XES events of another lifecycle, kept as "activity (lifecycle)"': int(other.sum()),
    }
    return Pairing(partner, other, oddities)
