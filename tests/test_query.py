"""The read-only guard, the deadline and the row cap, against a real server."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from careflow import InputError, QueryError
from careflow.workspace import queries
from tests.bench import log

COUNT = "MATCH (c:Case {dataset: $dataset}) RETURN count(c) AS n, count(c.hit) AS hit"
REFUSED = [
    "CREATE (:Case {dataset: $dataset})",
    "MATCH (c:Case {dataset: $dataset}) SET c.hit = 1 RETURN c",
    "MATCH (c:Case {dataset: $dataset}) DETACH DELETE c",
    "MATCH (c:Case {dataset: $dataset}) CALL (c) { SET c.hit = 1 } RETURN 1",
    "MATCH (c:Case {dataset: $dataset}) CALL (c) { SET c.hit = 1 } IN TRANSACTIONS RETURN 1",
    "MATCH (c:Case {dataset: $dataset}) FOREACH (x IN [1] | SET c.hit = 1)",
    "RETURN 1 AS n UNION MERGE (c:Case {dataset: $dataset, id: 'new'}) RETURN 2 AS n",
    "RETURN 1; MATCH (c:Case {dataset: $dataset}) SET c.hit = 1",
    "CREATE INDEX guard_test FOR (c:GuardTest) ON (c.hit)",
    "CALL db.createLabel('GuardTest')",
    "CALL db.clearQueryCaches()",
    "CALL db.checkpoint()",
    "CALL db.stats.collect('QUERIES')",
    "CALL dbms.listConfig()",
    "CALL dbms.listConnections()",
    "SHOW SETTINGS",
    "SHOW USERS",
    "SHOW TRANSACTIONS",
    "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
    "PROFILE RETURN 1",
    "// a comment\nPROFILE RETURN 1",
    "explain RETURN 1",
    "",
]


@pytest.fixture
def workspace(bench):
    made = bench.study()
    made.load(log("AB", "AC"))
    return made


def test_only_reading_is_allowed(workspace, bench):
    allowed = []
    for text in REFUSED:
        try:
            workspace.query(text)
            allowed.append(text)
        except QueryError:
            pass
    assert allowed == []
    assert "read-only" in bench.run("query", REFUSED[2], fails=True).stderr
    assert bench.json("query", COUNT) == [{"n": 2, "hit": 0}]
    assert workspace.query("RETURN 'CREATE (n); LOAD CSV' AS words;").rows == [["CREATE (n); LOAD CSV"]]
    assert ["Case"] in workspace.query("CALL db.labels()").rows


def test_load_csv_reaches_neither_a_file_nor_a_server(workspace, bench):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    (bench.folder / "own.csv").write_text("secret\n")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for url in ((bench.folder / "own.csv").as_uri(), f"http://127.0.0.1:{server.server_port}/own.csv"):
            load = f"LOAD CSV FROM '{url}' AS row RETURN row"
            for text in (load, f"CALL () {{ {load} }} RETURN row", f"RETURN COLLECT {{ {load} }} AS rows"):
                with pytest.raises(QueryError, match="LOAD CSV is not allowed"):
                    workspace.query(text)
        assert "LOAD CSV is not allowed" in bench.run("query", load, fails=True).stderr
        server.shutdown()
    assert asked == []


@pytest.mark.parametrize(
    "text",
    [
        "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)",
        "RETURN reduce(s = 0, a IN range(1, 8000) | s + reduce(t = 0, b IN range(1, 8000) | t + a % b))",
    ],
)
def test_a_slow_query_is_given_up(workspace, text):
    with pytest.raises(QueryError, match=r"stopped after 0\.2 seconds"):
        workspace.query(text, timeout=0.2)
    assert workspace.query(COUNT).rows == [[2, 0]]


def test_the_row_cap_is_never_silent(workspace, bench):
    endless = "UNWIND range(1, 100000000) AS n RETURN n"
    answer = workspace.query(endless, max_rows=3, truncate=True)
    assert (answer.rows, answer.truncated) == ([[1], [2], [3]], True)
    assert not workspace.query("UNWIND [1, 2, 3] AS n RETURN n", max_rows=3).truncated
    assert (
        "more than 2 rows" in bench.run("query", "UNWIND [1, 2, 3] AS n RETURN n", "--max-rows", 2, fails=True).stderr
    )


def test_an_answer_keeps_its_graph(workspace):
    answer = workspace.query("MATCH p = (:Case {dataset: $dataset, id: 'c0'})-[:FIRST]->()-[:NEXT]->() RETURN [p]")
    names = {key: properties.get("activity", label) for key, (label, properties) in answer.nodes.items()}
    links = {(names[start], kind, names[end]) for start, kind, end in answer.links.values()}
    assert links == {("Case", "FIRST", "A"), ("A", "NEXT", "B")}


def test_a_saved_query_keeps_its_parameters(workspace, bench):
    query = queries.Query("// Title\n// $a = 1\nRETURN $a AS a, $b AS b, '$c' AS c, $dataset = '' AS d // $e")
    assert (query.title, query.parameters) == ("Title", ["a", "b"])
    queries.save(workspace, "mine", query.given({"a": "007", "b": '=1\n"x"'}))
    assert bench.json("query", "mine", "--param", "a=7") == [{"a": 7, "b": '=1\n"x"', "c": "$c", "d": False}]
    assert workspace.query("mine").to_csv() == b'a,b,c,d\n007,"\'=1\n""x""",$c,false\n'
    for name in ("mine", "Clusters"):
        with pytest.raises(QueryError, match="another name"):
            queries.save(workspace, name, "RETURN 1")


@pytest.mark.parametrize("name", ["../x", "a/b", "a\\b", "/x", "C:x", "..", "", "NUL", "con.txt", "a\nb", "x" * 101])
def test_a_name_cannot_lead_out_of_the_folder(bench, name):
    with pytest.raises(InputError, match="cannot name a file"):
        queries.save(bench.workspace(), name, "RETURN 1")
    assert list(bench.folder.iterdir()) == []
