from datetime import datetime

import pytest

from careflow import QueryError, StudyError
from tests.bench import log


@pytest.fixture
def workspace(bench):
    data = log("AB", "AB", "AC")
    data["time"] += "+02:00"
    return bench.workspace(
        data.assign(**{"case:age": data["case"].map({"c0": 9, "c1": 10})}), careflows={"min_support": 2}
    )


def test_by_attribute(workspace):
    groups = workspace.grouping("age")
    assert groups.tolist() == list(groups.cat.categories) == ["9", "10", "(missing)"]
    with pytest.raises(StudyError, match="age"):
        workspace.grouping("aeg")


def test_by_query_given_or_saved(workspace):
    text = "MATCH (c:Case {dataset: $dataset})<-[:OF]-(:Event {activity: 'C'}) RETURN c.id AS case, 'had C' AS group"
    (workspace.folder / "queries").mkdir()
    (workspace.folder / "queries" / "c.cypher").write_text(text)
    assert workspace.grouping(text).tolist() == workspace.grouping("c").tolist() == ["Other", "Other", "had C"]
    with pytest.raises(QueryError, match="several groups"):
        workspace.grouping("UNWIND [1, 2] AS group RETURN 'c0' AS case, group")
    with pytest.raises(QueryError, match="must return"):
        workspace.grouping("RETURN 1 AS one")


def test_careflows_are_those_last_kept(workspace):
    assert workspace.grouping("careflows").tolist() == ["A → B → End", "A → B → End", "Other"]
    workspace.careflows(max_length=1, keep=False)
    assert workspace.grouping("careflows").nunique() == 2
    workspace.careflows(max_length=1)
    assert workspace.grouping("careflows").tolist() == ["A"] * 3


def test_a_subgraph_as_a_frame_and_in_networkx(workspace):
    part = workspace.subgraph("careflows", "Other")
    assert part.frame[["case", "activity"]].to_numpy().tolist() == [["c2", "A"], ["c2", "C"]]
    assert part.frame["time"][0].isoformat() == "2020-01-01T08:00:00+02:00"
    graph = part.to_networkx()
    assert sorted(kind for *_, kind in graph.edges(data="type")) == ["FIRST", "HAS_CASE", "NEXT", "OF", "OF"]
    assert graph.nodes["Event", "c2", 1]["time"] == datetime.fromisoformat("2020-01-01T09:00+02:00")


def test_a_py2neo_subgraph_is_what_py2neo_finds_on_the_server(workspace, neo4j, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("NEO4J_URI")  # py2neo reads it, and knows no neo4j://
        import py2neo

    def shape(subgraph):
        name = lambda node: (*node.labels, node.get("id") or node["activity"], node.get("age") or 0)  # noqa: E731
        return sorted(
            (name(link.start_node), type(link).__name__, name(link.end_node)) for link in subgraph.relationships
        )

    server = py2neo.Graph(neo4j.uri.replace("neo4j://", "bolt://"), auth=(neo4j.username, neo4j.password))
    asked = server.run(
        """MATCH (p)-[has:HAS_CASE]->(c:Case {dataset: $dataset, id: 'c0'})-[first:FIRST]->(a)-[next:NEXT]->(b),
        (a)-[of:OF]->(c)<-[also:OF]-(b) RETURN p, c, a, b, has, first, next, of, also""",
        dataset=workspace.study.dataset,
    ).to_subgraph()
    assert shape(workspace.subgraph("age", "9").to_py2neo()) == shape(asked)
