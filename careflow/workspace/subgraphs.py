"""One group's cases with their chains, for work in other tools."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone
from difflib import get_close_matches
from typing import Any

import networkx as nx
import pandas as pd

from careflow.errors import CareflowError, StudyError
from careflow.frames import is_attribute
from careflow.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Subgraph:
    """cases: `case`, `patient` and attributes. frame: their events in chain order, with times as written."""

    dataset: str
    cases: pd.DataFrame = field(repr=False)
    frame: pd.DataFrame = field(repr=False)

    def to_networkx(self) -> nx.DiGraph:
        """Nodes have a `label` and their properties, and edges a `type`, as in the database."""
        graph = nx.DiGraph()
        for row in _rows(self.cases):
            patient, case = ("Patient", row.pop("patient")), ("Case", row.pop("case"))
            graph.add_nodes_from(
                [
                    (node, own | {"dataset": self.dataset, "id": node[1], "label": node[0]})
                    for node, own in ((patient, {}), (case, _unlabelled(row)))
                ]
            )
            graph.add_edge(patient, case, type="HAS_CASE")
        for position, row in zip(self.frame.groupby("case").cumcount(), _rows(self.frame), strict=True):
            name = row.pop("case")
            event, case = ("Event", name, position), ("Case", name)
            graph.add_nodes_from([(event, _unlabelled(row) | {"label": "Event"})])
            graph.add_edge(event, case, type="OF")
            graph.add_edge(
                ("Event", name, position - 1) if position else case, event, type="NEXT" if position else "FIRST"
            )
        return graph

    def to_py2neo(self) -> Any:
        """A py2neo Subgraph, bound to no server."""
        try:
            import py2neo
        except ImportError:
            raise CareflowError('This needs py2neo. Install careflow with its "py2neo" extra.') from None
        graph = self.to_networkx()
        nodes = {}
        for key, properties in graph.nodes(data=True):
            nodes[key] = py2neo.Node(properties.pop("label"))
            nodes[key].update(properties)
        links = [py2neo.Relationship(nodes[start], kind, nodes[end]) for start, end, kind in graph.edges(data="type")]
        return py2neo.Subgraph(nodes.values(), links)


def subgraph(workspace: Workspace, grouping: str, group: str) -> Subgraph:
    with workspace.locked():
        groups, timelines = workspace.grouping(grouping), workspace.timelines()
    names = list(groups.cat.categories)
    if group not in names:
        near = get_close_matches(str(group), names, n=3, cutoff=0)
        raise StudyError(f'No group is called "{group}". The nearest: {"; ".join(near)}.')
    members = groups.index[groups == group]
    events = timelines.events[timelines.events["_case"].isin(members)]
    frame = pd.DataFrame(
        {
            "case": timelines.cases["case"].to_numpy()[events["_case"]],
            "activity": events["activity"].to_numpy(),
            "time": _as_written(events["time"], events["_offset"]),
            "end": _as_written(events["end"], events["_end_offset"]),
        }
    )
    rest = events[["value", "order", *filter(is_attribute, events)]].dropna(axis=1, how="all")
    cases = timelines.cases.loc[members].drop(columns="_serial").reset_index(drop=True)
    return Subgraph(workspace.study.dataset, cases, pd.concat([frame, rest.reset_index(drop=True)], axis=1))


def _as_written(instants: pd.Series, offsets: pd.Series) -> pd.Series:
    """A column of datetimes if all have one offset, or else of objects that each keep their own."""
    utc = pd.Series(instants.to_numpy("int64", na_value=pd.NaT.value).view("datetime64[us]")).dt.tz_localize(UTC)
    zones = {int(offset): timezone(timedelta(seconds=int(offset))) for offset in offsets[instants.notna()].unique()}
    if len(zones) < 2:
        return utc.dt.tz_convert(next(iter(zones.values()), UTC))
    return pd.Series(
        [None if time is pd.NaT else time.tz_convert(zones[offset]) for time, offset in zip(utc, offsets, strict=True)],
        dtype=object,
    )


def _rows(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for row in frame.to_dict("records"):
        yield {
            name: value.to_pydatetime() if isinstance(value, pd.Timestamp) else value
            for name, value in row.items()
            if not pd.isna(value)
        }


def _unlabelled(row: dict[str, Any]) -> dict[str, Any]:
    return {"attr_label" if name == "label" else name: value for name, value in row.items()}
