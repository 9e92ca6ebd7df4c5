"""Timeline in, pathway out."""

from datetime import date, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow import StudyError, Workspace
from tests.bench import log
from tests.reference import pathways as reference


def pathways(workspace):
    """Each case's steps, as the graph has them."""
    return dict(
        workspace.query("MATCH (c:Case {dataset: $dataset})-[:FOLLOWS]->(p {study: $study}) RETURN c.id, p.steps").rows
    )


def events(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["case", "activity", "time"])


EVENT = st.tuples(st.sampled_from("ABC"), st.integers(0, 7), st.sampled_from([0, 0, 3]))
WINDOW = st.fixed_dictionaries(
    {},
    optional={
        "start": st.just("A"),
        "until": st.sampled_from([3, "A", "B"]),
        "include_start": st.booleans(),
        "include_end": st.booleans(),
    },
)
RULES = st.fixed_dictionaries(
    {},
    optional={
        "order": st.sampled_from([("C",), ("B", "A")]),
        "merge_repeats": st.sampled_from([True, 1]),
        **dict.fromkeys(["drop_duplicates", "join_simultaneous", "first_only"], st.just(True)),
    },
)


@settings(max_examples=15)
@given(
    st.lists(st.lists(EVENT, min_size=1, max_size=8), min_size=4, max_size=12),
    st.lists(st.tuples(WINDOW, RULES), min_size=4, max_size=4),
)
def test_windows_and_steps_agree_with_a_naive_reference(bench, cases, studies):
    cases = [
        [(name, time, time + lasts) for name, time, lasts in case]
        for case in [*cases, [("A", 0, 0), ("B", 1, 0), ("C", 2, 0)]]
    ]
    at = lambda hour: (datetime(2020, 1, 1, 5) + timedelta(hours=hour)).isoformat()  # noqa: E731
    rows = [(str(case), name, at(time), at(end)) for case, own in enumerate(cases) for name, time, end in own]
    dataset = bench.fresh(pd.DataFrame(rows, columns=["case", "activity", "time", "end"])).study.dataset
    for window, rules in studies:
        written = {key: f"{value}h" if type(value) is int else value for key, value in (window | rules).items()}
        windows = {str(case): reference.in_window(own, **window) for case, own in enumerate(cases)}
        expected = {case: reference.steps(own, **rules) for case, own in windows.items() if own is not None}
        assert pathways(bench.workspace(dataset=dataset, pathway=written)) == expected


def test_a_date_meets_the_edges_by_day(bench):
    data = events(
        "1 early 2020-01-01",
        "1 dated 2020-01-02",
        "1 In 2020-01-02T15:00",
        "1 Out 2020-01-04T09:00",
        "1 last 2020-01-04",
        "1 late 2020-01-04T10:00",
    )
    assert pathways(bench.workspace(data, pathway={"start": "In", "until": "Out"})) == {
        "1": ["dated", "In", "last", "Out"]
    }
    assert pathways(bench.workspace(pathway={"start": "In", "until": "1d"})) == {"1": ["dated", "In"]}
    assert pathways(bench.workspace(pathway={"start": "In", "until": "2h"})) == {"1": ["dated", "In"]}


def test_a_case_with_no_steps_still_counts(bench):
    workspace = bench.workspace(log("IA", "I", "I"), pathway={"start": "I", "include_start": False})
    assert pathways(workspace) == {"c0": ["A"], "c1": [], "c2": []}
    result = workspace.careflows(min_support=1)
    assert (result.cases, result.other) == (3, 2)


def test_the_attrition_table_accounts_for_every_case(bench):
    data = pd.concat([log("X", "I", "I", "I", "IT", "IAA", "I"), events("c7 I 2019-12-31T23:00-05:00")])
    data["case:age"] = data["case"].map({"c0": 50, "c1": 17, "c3": 18, "c4": 30, "c5": 30, "c6": 30, "c7": 30})
    data["case:sex"] = data["case"].map({"c3": "M"}).fillna("F")
    cohort = {
        "include": [{"attribute": "age", "min": 18}, {"first_day": date(2020, 1, 1)}],
        "exclude": [
            {"attribute": "sex", "values": ["M"]},
            {"activities": "T", "name": "transferred"},
            {"activities": "A", "at_least": 2},
        ],
    }
    workspace = bench.workspace(data, cohort=cohort, pathway={"start": "I"})
    assert workspace.cohort().attrition.to_numpy().tolist() == [
        ["All cases", 0, 8],
        ["Include: has the index event, I", 1, 7],
        ["Include: age is from 18", 2, 5],
        ["Include: the window starts from 2020-01-01", 1, 4],
        ["Exclude: sex is M", 1, 3],
        ["Exclude: transferred", 1, 2],
        ["Exclude: has A at least 2 times", 1, 1],
    ]
    assert list(pathways(workspace)) == ["c6"]


def test_an_empty_cohort_is_a_result(bench):
    workspace = bench.workspace(log("AB"), cohort={"exclude": [{"activities": "A"}]})
    assert (workspace.careflows(parallel=True).cases, workspace.grid().suggested, len(workspace.lines().lines)) == (
        0,
        None,
        0,
    )
    assert workspace.overview().to_json()["steps"] == []


def test_a_classification_matches_exactly_and_then_by_the_longest_prefix(bench):
    table = bench.folder / "classes.csv"
    table.write_text(
        "activity,group,chapter\nE11*,Diabetes,Endocrine\nE11.2*,Kidney,Endocrine\nE11.21,Exact,Endocrine\nMetformin,Drug,\n"
    )
    data = log(["E11.9", "E11.22", "E11.21", "Metformine", "Metformin"])

    def study(**rules):
        return bench.workspace(pathway={"classification": "classes.csv", **rules})

    bench.workspace(data)
    assert pathways(study(level="group"))["c0"] == ["Diabetes", "Kidney", "Exact", "Metformine", "Drug"]
    assert pathways(study(level="chapter", unmapped="drop", merge_repeats=True))["c0"] == ["Endocrine"]
    assert pathways(study(keep="Endocrine", drop="E11.2*"))["c0"] == ["E11.9"]
    workspace = study(level="group")
    assert workspace.overview().unmapped.to_numpy().tolist() == [["Metformine", 1, "Metformin"]]

    table.write_text("activity,group\nE*,Edited\n")
    assert pathways(workspace)["c0"][0] == "Edited"
    table.write_text("activity,group\nE*,One\nE*,Two\n")
    with pytest.raises(StudyError, match="lines 2, 3"):
        workspace.cohort()


def test_rare_steps_go_by_the_whole_cohort_as_it_grows(bench):
    workspace = bench.workspace(log("ABB", "A"), pathway={"min_cases": 2})
    assert pathways(workspace) == {"c0": ["A"], "c1": ["A"]}
    workspace.load(events("new B 2020-01-01"))
    assert pathways(workspace) == {"c0": ["A", "B", "B"], "c1": ["A"], "new": ["B"]}


def test_strata_keep_their_pathways_apart(bench):
    data = log("A", "A", "A", "A").assign(ward=["x", "y", "x", None])
    found = bench.workspace(data, pathway={"stratify": "ward"}).cohort().pathways
    assert found[["stratum", "cases"]].to_numpy().tolist() == [["(missing)", 1], ["x", 2], ["y", 1]]


def test_studies_share_a_dataset_and_a_load_refreshes_them_all(bench, neo4j):
    whole = bench.workspace(log("AB", "AB"), name="whole")
    short = bench.workspace(name="short", pathway={"keep": "B"})
    for workspace in (whole, short):
        workspace.careflows(min_support=2)
    bench.workspace(log("AB", "AB", "AB", "CB"), name="loader")
    groups = """MATCH (p {dataset: $dataset})-[:IN_GROUP]->(g)
    RETURN g.study, g.name, g.cases, sum(p.cases) ORDER BY g.study, g.name"""
    with whole.database.session() as other_client:
        assert other_client.run(groups, dataset=bench.dataset).values() == [
            ["short", "B → End", 4, 4],
            ["whole", "A → B → End", 3, 3],
            ["whole", "Other", 1, 1],
        ]
    assert whole.careflows(min_support=2).cases == 4


def test_slips_in_names_are_caught_before_any_work(bench):
    bench.workspace(log(["First visit", "Lab"]))
    with pytest.raises(StudyError, match=r'(?s)pathway.start.*Did you mean "First visit".*"90 days".*"90d".*drop'):
        bench.workspace(pathway={"start": "First vist", "until": "90 days", "drop": "lab"}).cohort()
    assert "Transfer" in bench.workspace(pathway={"drop": "Transfer"}).cohort().notes[0]
    with pytest.raises(StudyError, match='No attribute is called "age"'):
        bench.workspace(cohort={"include": [{"attribute": "age", "min": 1}]}).cohort()


def test_all_of_a_studys_problems_are_listed_at_once(tmp_path):
    (tmp_path / "study.toml").write_text(
        '[pathway]\nuntill = "9d"\n[careflows]\nmax_length = 0\n[[cohort.include]]\nmin = 1\n'
    )
    with pytest.raises(StudyError, match=r"(?s)cohort.include.*pathway.untill: unknown key.*careflows.max_length"):
        _ = Workspace(tmp_path).study


def test_outcomes_without_a_window_end_are_refused(tmp_path):
    with pytest.raises(StudyError, match='until = "90d"'):
        _ = Workspace(tmp_path, {"outcomes": {"bad": {"activities": ["Death"]}}}).study


def test_a_rule_can_name_a_column_that_is_blank_so_far(bench):
    rules = {"exclude": [{"attribute": "duplicate", "values": ["yes"]}]}
    workspace = bench.workspace(log("A", "B").assign(**{"case:duplicate": ""}), cohort=rules)
    assert list(pathways(workspace)) == ["c0", "c1"]
    workspace.load(log("A").assign(**{"case:duplicate": "yes"}))
    assert list(pathways(workspace)) == ["c1"]
