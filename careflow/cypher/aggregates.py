"""A study's aggregate events in the graph: (:Case)-[:HAD]->(:Aggregate)."""

import json
from typing import Any

import numpy as np
import pandas as pd

from careflow.cypher.chains import EVENTS_PER_WRITE, batches, zones
from careflow.cypher.database import Rows
from careflow.cypher.studies import StoredStudy
from careflow.frames import row_hashes
from careflow.progress import Progress
from careflow.study.section import SECOND

_STORED = ["category", "activity", "position", "first_day", "last_day", "time", "_offset"]


def save(
    stored: StoredStudy, settings: dict[str, Any], aggregates: Rows, events: pd.DataFrame, progress: Progress
) -> None:
    """Store aggregates, each a `category`, a `name` and more, and their events. Only changed cases are written."""
    nodes = pd.DataFrame(
        stored.write("save_aggregates", settings=json.dumps(settings), aggregates=aggregates),
        columns=["category", "name", "id"],
    )
    events = events.assign(position=events.groupby("case").cumcount())
    digests = pd.Series(row_hashes(events, _STORED).view("int64")).groupby(events["case"].to_numpy(), sort=False).sum()
    before = _digests(stored)
    changed = digests[[before.pop(case, None) != digest for case, digest in digests.items()]]
    events = events[events["case"].isin(changed.index)]
    named = pd.MultiIndex.from_frame(nodes[["category", "name"]])
    aggregate = named.get_indexer(pd.MultiIndex.from_frame(events[["category", "activity"]]))
    starts = np.append(np.flatnonzero(events["position"] == 0), len(events))
    for cases in batches(np.diff(starts), EVENTS_PER_WRITE):
        progress("Storing aggregate events", int(starts[cases.start]), len(events))
        rows = slice(starts[cases.start], starts[cases.stop])
        part = events[rows]
        named_cases = {"dataset": stored.dataset, "study": stored.name, "cases": changed.index[cases].tolist()}
        columns = {
            "aggregates": nodes["id"],
            "digests": changed.iloc[cases],
            "starts": starts[cases.start : cases.stop + 1] - rows.start,
            "aggregate": aggregate[rows],
            "first_day": part["first_day"],
            "last_day": part["last_day"],
            "second": part["time"] // SECOND,
            "micro": part["time"] % SECOND,
            "zone": zones(part["_offset"]),
        }
        lists = {name: column.tolist() for name, column in columns.items()}
        stored.database.write_together(("unlink_aggregates", named_cases), ("link_aggregates", named_cases | lists))
    _unlink(stored, list(before))


def drop(stored: StoredStudy) -> None:
    _unlink(stored, list(_digests(stored)))
    stored.drop_groups("aggregates")


def _digests(stored: StoredStudy) -> dict[str, int]:
    [found] = stored.read("aggregate_digests")
    return dict(zip(found["cases"], found["digests"], strict=True))


def _unlink(stored: StoredStudy, cases: list[str]) -> None:
    for start in range(0, len(cases), 2000):
        stored.write("unlink_aggregates", cases=cases[start : start + 2000])
    stored.write("drop_unused_aggregates")
