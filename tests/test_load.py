"""Loading again: overlaps, corrections, late events and forgetting."""

from datetime import date, datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow import DatabaseError, InputError
from careflow.loader import merge
from tests.bench import log
from tests.reference.graph import chains, check_pack, facts


def table(header, *rows):
    return pd.DataFrame([row.split(",") for row in rows], columns=header.split(","))


def counts(summary, what):
    return [summary.record[f"{kind}_{what}"] for kind in ("new", "changed", "unchanged")]


def everything(workspace):
    """All that the graph holds for the dataset, as one text."""
    with workspace.database.session() as session:
        nodes = session.run(
            """MATCH (n) WHERE n.dataset = $dataset OR EXISTS { (:Dataset {name: $dataset})-[:HOLDS*0..]->(n) }
            OR (n:Event AND NOT EXISTS { (n)-[:OF]->() }) RETURN properties(n)""",
            dataset=workspace.study.dataset,
        )
        return repr(nodes.value())


TIMES = [
    "2020-01-01",
    "2020-01-01T00:00:00",
    "2020-01-01T02:00:00+02:00",
    "2020-01-01T10:00:00.250",
    "1960-05-05T01:00:00-03:30",
]
ROW = st.tuples(
    st.sampled_from(["1", "01", "NA"]),
    st.sampled_from("AB"),
    st.sampled_from(TIMES),
    st.sampled_from(["", "", "2020-02-01"]),
    st.sampled_from(["", "1.5"]),
    st.sampled_from(["", "x", "y"]),
)


@settings(max_examples=10)
@given(st.lists(ROW, min_size=2, max_size=14), st.randoms())
def test_any_split_in_any_order_gives_the_graph_of_one_load(bench, rows, random):
    def frame(part):
        made = pd.DataFrame(
            random.sample(part, len(part)), columns=["case", "activity", "time", "end", "value", "ward"]
        )
        return made.assign(patient="p" + made["case"].str[-1], **{"case:size": made["case"].str.len()})

    def state(workspace):
        pathways = "MATCH (c:Case {dataset: $dataset})-[:FOLLOWS]->(p) RETURN c.id, p.steps, p.cases ORDER BY c.id"
        return facts(workspace), workspace.query(pathways).rows, workspace.careflows(min_support=1).to_json()

    expected = state(whole := bench.fresh(frame(rows)))
    check_pack(whole)
    instants = lambda events: [(pd.to_datetime(e["time"], utc=True), e["activity"]) for e in events]  # noqa: E731
    for (_, case), (_, _, events) in expected[0].items():
        assert instants(events) == sorted(instants({"time": r[2], "activity": r[1]} for r in rows if r[0] == case))

    files = {
        row: random.sample(range(3), random.randint(1, 2)) for row in sorted(set(rows))
    }  # identical rows stay together
    workspace = bench.fresh()
    for file in [*random.sample(range(3), 3), random.randrange(3)]:
        if part := [row for row in rows if file in files[row]]:
            workspace.load(frame(part))
            workspace.cohort()
    assert state(workspace) == expected


def test_a_late_event_is_spliced_in(bench):
    workspace = bench.workspace(table("case,activity,time", "1,A,2020-01-01", "1,C,2020-01-03", "2,A,2020-01-01"))
    summary = workspace.load(table("case,activity,time", "1,B,2020-01-02", "2,A,2020-01-01", "3,A,2020-01-01"))
    assert chains(workspace) == {"1": ["A", "B", "C"], "2": ["A"], "3": ["A"]}
    assert (counts(summary, "cases"), counts(summary, "events")) == ([1, 1, 1], [2, 0, 1])


def test_identical_rows_count_as_often_as_one_file_has_them(bench):
    file = bench.folder / "extract.csv"
    file.write_text("case,activity,time\n1,A,2020-01-01\n1,A,2020-01-01\n")
    workspace = bench.workspace(file, file)
    assert counts(workspace.load(file), "events") == [0, 0, 2]
    file.write_text("case,activity,time\n1,A,2020-01-01\n1,B,2020-01-02\n")  # the same name, a month later
    workspace.load(file)
    assert chains(workspace) == {"1": ["A", "A", "B"]}


def test_an_event_with_an_id_replaces_its_earlier_version(bench):
    header = "case,event_id,activity,time,dose"
    workspace = bench.workspace(table(header, "1,e1,A,2020-01-01,5", "1,e2,B,2020-01-02,5", "2,e1,A,2020-01-01,5"))
    summary = workspace.load(table(header, "1,e1,C,2020-01-03,"))
    assert counts(summary, "events") == [0, 1, 0]
    assert chains(workspace) == {"1": ["B", "C"], "2": ["A"]}
    assert "dose" not in facts(workspace)["1", "1"][2][1]


def test_a_registry_row_replaces_its_earlier_version(bench):
    source = {
        "rows": "cases",
        "case": "id",
        "events": [{"name": "Start", "time": "start"}, {"activity": "result", "time": "closed"}],
    }
    header = "id,hiv,start,result,closed"
    workspace = bench.workspace(table(header, "1,yes,2020-01-01,Cure,2020-07-01", "2,no,2020-01-01,,"), source=source)
    summary = workspace.load(table(header, "1,,2020-01-01,,", "2,no,2020-01-01,Death,2020-03-01"))
    assert chains(workspace) == {"1": ["Start"], "2": ["Start", "Death"]}
    assert [case for _, case, _ in facts(workspace).values()] in ([{}, {"hiv": "no"}], [{"hiv": "no"}, {}])
    assert (counts(summary, "cases"), summary.record["removed_events"]) == ([0, 2, 0], 1)


@pytest.mark.parametrize("rows", ["cases", "events"])
def test_ties_keep_the_order_of_the_studys_events_in_pathways_and_on_loading_again(bench, rows):
    source = {"rows": rows, "case": "id", "events": [{"activity": name, "time": "day"} for name in ("first", "second")]}
    extract = table("id,day,first,second", "1,2020-01-01,Z,A")
    workspace = bench.workspace(extract, source=source)
    assert chains(workspace) == {"1": ["Z", "A"]}
    assert workspace.cohort().pathways["steps"].tolist() == [("Z", "A")]
    assert counts(workspace.load(extract), "cases") == [0, 0, 1]


def test_replacing_cases_leaves_other_cases_and_other_sources(bench):
    sources = {"labs": {"activity": "test"}}
    workspace = bench.workspace(log("AB", "AB"), table("case,test,time", "c0,Lab,2020-02-01"), sources=sources)
    workspace.load(log("X"), replace_cases=True)
    assert chains(workspace) == {"c0": ["X", "Lab"], "c1": ["A", "B"]}


def test_an_extract_that_gains_or_loses_a_column_does_not_double_its_events(bench):
    workspace = bench.workspace(log("AB").assign(ward="w"))
    assert counts(workspace.load(log("AB").assign(dose=[1, 2])), "events") == [0, 2, 0]
    assert counts(workspace.load(log("AB")), "events") == [0, 0, 2]
    assert [(event["ward"], event["dose"]) for event in facts(workspace)["c0", "c0"][2]] == [("w", 1), ("w", 2)]


@pytest.mark.parametrize(
    "column", [{"end": "2020-02-01"}, {"value": [1, 2]}, {"event_id": ["a", "b"]}, {"order": [1, 2]}]
)
def test_nor_does_one_that_gains_or_loses_ends_values_ids_or_an_order(bench, column):
    workspace = bench.workspace(log("AB"))
    assert workspace.load(log("AB").assign(**column)).record["new_events"] == 0
    assert counts(workspace.load(log("AB")), "events") == [0, 0, 2]
    found = facts(workspace)
    assert found == facts(bench.fresh(log("AB").assign(**column)))


def test_a_case_that_comes_again_with_one_column_changed_is_not_doubled(bench):
    workspace = bench.workspace(log("AB").assign(status="open"))
    later = log("ABC").assign(status="cured")
    with pytest.raises(InputError, match=r'(?s)"status".*--replace-cases'):
        workspace.load(later)
    assert workspace.load(later, add=True, dry_run=True).record["oddities"] == {merge.LOOKALIKES: 2}
    workspace.load(later, replace_cases=True)
    assert chains(workspace) == {"c0": ["A", "B", "C"]}


def test_tables_of_events_cases_and_patients_meet_in_any_order(bench):
    sources = {
        "stays": {"rows": "cases", "case": "stay", "patient": "person", "attributes": "ward"},
        "people": {"rows": "patients", "patient": "who", "attributes": "sex"},
    }
    tables = [log("A", "B"), table("stay,person,ward", "c0,p,x", "c1,p,y"), table("who,sex", "p,F", "alone,M")]
    graphs = []
    for order in (tables, tables[::-1]):
        workspace = bench.fresh(sources=sources)
        for one in order:
            workspace.load(one)
        graphs.append(facts(workspace))
        assert workspace.grouping("sex").tolist() == ["F", "F"]
    assert graphs[0] == graphs[1]
    assert set(graphs[0]) == {("p", "c0"), ("p", "c1"), ("alone", None)}
    workspace.load(table("who,sex", "p,M"))
    assert workspace.grouping("sex").tolist() == ["M", "M"]


def test_a_column_of_numbers_can_become_text(bench):
    workspace = bench.workspace(log("AB").assign(code=["12", "1.5"]))
    workspace.cohort()
    later = log("AB", "C").assign(code=["12", "1.5", "V45"])
    with pytest.raises(InputError, match="V45"):
        workspace.load(later)
    workspace = bench.workspace(later, source={"text": ["code"]})
    assert workspace.timelines().events["code"].tolist() == ["12", "1.5", "V45"]
    assert [event["code"] for event in facts(workspace)["c0", "c0"][2]] == ["12", "1.5"]


def test_a_dry_run_reports_the_same_and_writes_nothing(bench):
    workspace = bench.workspace()
    assert counts(workspace.load(log("AB"), dry_run=True), "events") == [2, 0, 0]
    assert bench.dataset not in workspace.datasets()
    workspace.load(log("AB"))
    before = everything(workspace)
    planned = workspace.load(log("ABC", "A"), dry_run=True)
    assert everything(workspace) == before
    assert counts(planned, "events") == counts(workspace.load(log("ABC", "A")), "events") == [2, 0, 2]


def test_bad_rows_stop_the_load_unless_skipped(bench):
    (bench.folder / "x.csv").write_text("case,activity,time\n1,A,2020-01-01\n1,B,2020-02-30\n,C,2020-01-03\n")
    workspace = bench.study()
    assert 'x.csv, line 3, column "time": "2020-02-30"' in bench.run("load", "x.csv", fails=True).stderr
    assert bench.dataset not in workspace.datasets()
    assert pd.read_csv(bench.folder / "x.csv.rejects.csv")["line"].tolist() == [3, 4]
    assert bench.json("load", "x.csv", "--skip-bad-rows")["rejected"] == 2
    assert chains(workspace) == {"1": ["A"]}


def test_loads_are_recorded_with_their_extract_dates(bench):
    slip = table("case,activity,time", "1,A,2020-01-01", "1,B,2020-01-01", "1,C,2020-03-05", "2,A,2200-01-01")
    workspace = bench.workspace(slip)
    as_of = lambda: pd.Timestamp(workspace.timelines().as_of, unit="us").ceil("s")  # noqa: E731
    assert as_of() == datetime(2020, 3, 6)
    workspace.load(slip[:1], extract_date=date(2020, 4, 30))
    assert as_of() == datetime(2020, 5, 1)
    first, second = workspace.loads()
    assert (first["extract_date"], first["tied_share"], second["extract_date"]) == ("2020-03-05", 0.5, "2020-04-30")
    assert first["oddities"] == {"events dated after the extract": 1}


def test_a_date_order_once_settled_holds(bench):
    workspace = bench.workspace(table("case,activity,time", "1,A,13/01/2020"))
    workspace.load(table("case,activity,time", "1,B,03/04/2020"))
    assert facts(workspace)["1", "1"][2][1]["time"] == "2020-04-03T00:00:00+00:00"


def test_only_touched_cases_are_derived_again(bench):
    workspace = bench.workspace(log("AB", "AB", "AC"))
    workspace.careflows(min_support=2)
    links = "MATCH (c:Case {dataset: $dataset})-[f:FOLLOWS]->() RETURN c.id, c._version, elementId(f) ORDER BY c.id"
    before, sizes = workspace.query(links).rows, []
    workspace.progress = lambda task, done, total: sizes.append(total) if task == "Reading chains" else None
    workspace.load(log("AB", "ABD", "AC"))
    after = workspace.query(links).rows
    assert (set(sizes), before[0], before[2]) == ({1}, after[0], after[2])
    assert workspace.stored.kept("before load 2").to_numpy().tolist() == [["c1", "careflows", "A → B → End"]]


def test_too_many_events_in_a_case_are_refused(bench):
    events = pd.DataFrame({"case": "1", "activity": "A", "time": pd.date_range("2020", periods=100_001, freq="s")})
    with pytest.raises(InputError, match="100,001 events"):
        bench.workspace(events)


def test_forgetting_a_patient_leaves_no_trace(bench):
    data = log("AB", "AB", ["A", "Secret"], "AB")
    data["patient"] = data["case"].map({"c0": "p0", "c1": "p1", "c2": "gone", "c3": "gone"})
    data["case"] = data["case"].replace({"c2": "hidden2", "c3": "hidden3"})
    workspace = bench.workspace(data[:-1])
    workspace.careflows(min_support=1)
    workspace.load(data)
    with pytest.raises(InputError, match="nobody"):
        workspace.forget(patients=["gone", "nobody"])
    assert workspace.forget(patients=["gone"])["cases"] == 2
    assert not any(word in everything(workspace) for word in ("gone", "hidden", "Secret"))
    assert workspace.stored.kept("before load 2").empty
    assert list(workspace.timelines().events["activity"].cat.categories) == ["A", "B"]
    assert workspace.query("MATCH (g:Group {dataset: $dataset}) RETURN g.name, g.cases").rows == [["A → B → End", 2]]


def test_nodes_that_careflow_did_not_make_are_never_touched(bench):
    workspace = bench.workspace()
    theirs = (
        "MATCH (n {owner: $owner}) RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY labels(n)[0], n.dataset"
    )
    with workspace.database.session() as session:
        session.run(
            """CREATE (p:Patient {id: 'c0'})-[:HAS_CASE]->(c:Case {id: 'c0', dataset: $owner + '!'})<-[:OF]-(e:Event),
            (d:Dataset {name: $owner}), (w:Pathway {cases: 0})
            FOREACH (n IN [p, c, e, d, w] | SET n.owner = $owner)""",
            owner=bench.dataset,
        ).consume()
        before = session.run(theirs, owner=bench.dataset).values()
        with pytest.raises(DatabaseError, match="did not make"):
            bench.workspace(log("A"), dataset=f"{bench.dataset}!")
        workspace.load(log("AB"))
        workspace.careflows(min_support=1)
        workspace.forget(dataset=bench.dataset)
        assert session.run(theirs, owner=bench.dataset).values() == before
        session.run("MATCH (n {owner: $owner}) DETACH DELETE n", owner=bench.dataset).consume()
    assert everything(workspace) == "[]"


def test_a_dataset_with_no_events_or_no_cases(bench):
    workspace = bench.workspace(table("case,ward", "1,x"), source={"rows": "cases"})
    assert (workspace.careflows().other, workspace.grouping("ward").tolist()) == (1, ["x"])
    workspace.forget(patients=["1"])
    with pytest.raises(InputError, match="no cases"):
        workspace.careflows()
    assert bench.workspace(log("A")).careflows(min_support=1).other == 0
