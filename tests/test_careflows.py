import statistics
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow import StudyError
from careflow.cypher.database import cypher
from careflow.study.careflows import CareflowSettings
from tests.bench import log
from tests.reference import careflows as reference


def found(result):
    return [(row["steps"], row["ended"], row["cases"]) for row in result.to_json()["careflows"]]


def paths(result):
    """Each node's way from the root."""
    ways = [()]
    for parent, step in zip(result.nodes["parent"][1:], result.nodes["step"][1:], strict=True):
        ways.append((*ways[parent], step))
    return ways


def test_cases_on_no_careflow_are_other(bench):
    result = bench.workspace(log(*["ABC"] * 3, "ABD", "AB", "AB", "E")).careflows(min_support=3, max_length=3)
    assert found(result) == [(["A", "B", "C"], False, 3)]
    assert result.other == 4
    assert result.nodes[["cases", "went_on", "ended", "left"]].to_numpy().tolist() == [
        [7, 6, 0, 1],
        [6, 6, 0, 0],
        [6, 3, 2, 1],
        [3, 0, 3, 0],
    ]


def test_both_orders_must_be_frequent_to_merge(bench):
    workspace = bench.workspace(log(*["ABCD"] * 4, *["ACBD"] * 3))
    mine = lambda **more: found(workspace.careflows(max_length=4, parallel=True, **more))  # noqa: E731
    assert mine(min_support=3) == [(["A", ["B", "C"], "D"], False, 7)]
    assert mine(min_support=4) == [(["A", "B", "C", "D"], False, 4)]
    assert len(mine(min_support=3, parallel_share=0.45)) == 2


def test_a_fraction_is_of_the_whole_cohort_and_read_as_typed(bench):
    assert CareflowSettings(min_support=0.07).support(100) == 7
    workspace = bench.workspace(log("AB", "AB", "X", "Y"), pathway={"drop": ["X", "Y"]})
    assert found(workspace.careflows(min_support=0.5)) == [(["A", "B"], True, 2)]
    nothing = workspace.careflows(min_support=0.51)
    assert (found(nothing), nothing.other, list(nothing.careflows)[:2]) == ([], 4, ["name", "steps"])
    assert "Lower min_support" in nothing.notes[-1]


@pytest.mark.parametrize("wrong", [{"min_support": 0}, {"min_support": 2.5}, {"max_length": 0}, {"min_suport": 3}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(StudyError, match=next(iter(wrong))):
        CareflowSettings().override(**wrong)


def test_activities_named_like_our_own_words_stay_apart(bench):
    pathways = [["A", "End"], ["A"], ["Other"], ["Other", "x"], ["A AND B"], ["A → End"], ["(A", "B)"]]
    workspace = bench.workspace(log(*pathways, *pathways[:2], ["A AND B"], ["A → End"], "z"))
    result = workspace.careflows(min_support=2)
    assert result.groups.value_counts().to_dict() == {
        'A → "End" → End': 2,
        "A → End": 2,
        '"Other"': 2,
        '"A AND B" → End': 2,
        '"A → End" → End': 2,
        "Other": 2,
    }


STEP = st.tuples(st.sampled_from("ABC"), st.integers(1, 90), st.sampled_from([0, 0, 30, 100]))  # name, gap, minutes


@settings(max_examples=40)
@given(
    st.lists(st.lists(STEP, min_size=1, max_size=5), min_size=1, max_size=40),
    st.lists(
        st.tuples(st.integers(1, 4), st.integers(1, 6), st.sampled_from([None, 0, 0, 0.4])), min_size=3, max_size=3
    ),
)
def test_cypher_agrees_with_a_naive_miner(bench, cases, runs):
    rows, spans = [], []
    for case, steps in enumerate(cases):
        starts = np.cumsum([gap for _, gap, _ in steps]).tolist()
        spans.append([(start, start + minutes) for start, (_, _, minutes) in zip(starts, steps, strict=True)])
        for (name, _, _), span in zip(steps, spans[-1], strict=True):
            rows.append((str(case), name, *((datetime(2020, 1, 1) + timedelta(minutes=m)).isoformat() for m in span)))
    workspace = bench.fresh(pd.DataFrame(rows, columns=["case", "activity", "time", "end"]))
    pathways = [[name for name, _, _ in steps] for steps in cases]

    for support, length, share in runs:
        result = workspace.careflows(
            min_support=support, max_length=length, parallel=share is not None, parallel_share=share
        )
        frequent, leaves = reference.mine(pathways, support, length, share)
        ways = paths(result)
        assert dict(zip(ways[1:], result.nodes["cases"][1:], strict=True)) == {p: len(c) for p, c in frequent.items()}
        members = {
            ways[row.node]: sorted(map(int, result.members(row.name)["case"])) for row in result.careflows.itertuples()
        }
        assert members == leaves
        stored = workspace.query(
            "MATCH (c:Case {dataset: $dataset})-[:FOLLOWS]->()-[:IN_GROUP]->(g:Group) RETURN c.id, g.name"
        )
        assert sorted(map(tuple, stored.rows)) == sorted(zip(result.cohort.cases["case"], result.groups, strict=True))

        for way, node in zip(ways[1:], result.nodes[1:].itertuples(), strict=True):
            if way[-1]:
                check_times(node, way, [spans[case] for case in frequent[way]])


def check_times(node, way, spans):
    def lasts(span, steps):
        own = span[sum(map(len, steps[:-1])) : sum(map(len, steps))]
        return own[0][0] * 60, max(end for _, end in own) * 60

    durations = [end - start for start, end in (lasts(span, way) for span in spans)]
    assert [node.duration_q1, node.duration_median, node.duration_q3] == pytest.approx(
        np.percentile(durations, [25, 50, 75])
    )
    gaps = [lasts(span, way)[0] - lasts(span, way[:-1])[1] for span in spans] if way[:-1] else []
    waits = [gap for gap in gaps if gap >= 0]
    assert node.overlaps == len(gaps) - len(waits)
    expected = [statistics.median(waits), statistics.mean(waits)] if waits else [np.nan, np.nan]
    assert [node.wait_median, node.wait_mean] == pytest.approx(expected, nan_ok=True)


@settings(max_examples=8)
@given(st.lists(st.text("ABC", min_size=1, max_size=6), min_size=1, max_size=40))
def test_each_cell_of_the_grid_is_what_mining_there_gives(bench, pathways):
    for cell in bench.fresh(log(*pathways)).grid([1, 2, 5], [1, 3, 7]).cells.itertuples():
        _, leaves = reference.mine(pathways, cell.min_support, cell.max_length)
        missed = reference.missed(pathways, cell.min_support, cell.max_length)
        mean = statistics.mean(map(len, leaves.values())) if leaves else np.nan
        assert cell[3:] == pytest.approx(
            (len(leaves), mean, statistics.mean(missed), missed.count(0) / len(missed), statistics.median(missed)),
            nan_ok=True,
        )


def test_the_grid_suggests_the_cell_that_finds_the_planted_routes(bench):
    noise = [f"{a}{b}" for a in "mnop" for b in "wxyz"]
    grid = bench.workspace(log(*["ABCD"] * 30, *["AEFG"] * 30, *noise)).grid([1, 5, 40], [1, 2, 4])
    assert grid.suggested == {"min_support": 5, "max_length": 4}


def test_a_view_cuts_the_mined_tree(bench):
    workspace = bench.workspace(log(*["ABCD"] * 3, *["ABCE"] * 3, *["AXY"] * 3, *["AYX"] * 3))
    result = workspace.careflows(min_support=3, max_length=10, parallel=True, view=2)
    assert found(result) == [(["A", ["X", "Y"]], False, 6), (["A", "B"], False, 6)]


def test_families_are_linked_by_similarity_above_the_threshold(bench):
    workspace = bench.workspace(
        log("ABCD", "ABCD", "ABCDE", "DCBA", "XYA"), careflows={"min_support": 1, "max_length": 9}
    )
    result = workspace.careflows()
    first, longer, reverse, apart = result.careflows["name"]
    assert result.similarity.loc[first, [longer, reverse, apart]].tolist() == [4 / 5, 1, 1 / 6]
    assert workspace.grouping("families").tolist() == ["Family 1"] * 4 + ["Family 2"]
    assert workspace.grouping("largest_family").tolist() == ["Family 1"] * 4 + ["Other"]
    assert workspace.careflows(family_threshold=0.8).families["family"].nunique() == 3
    assert workspace.careflows(similarity="edit").similarity.loc[first, [longer, reverse]].tolist() == [4 / 5, 0]


def test_lines_of_therapy(bench):
    table = bench.workspace(log("AB", "AC", "BC", "A")).lines().lines
    assert table[["line", "step", "cases", "share_of_line", "share_of_cohort"]].to_numpy().tolist() == [
        [1, "A", 3, 3 / 4, 3 / 4],
        [1, "B", 1, 1 / 4, 1 / 4],
        [2, "C", 2, 2 / 3, 2 / 4],
        [2, "B", 1, 1 / 3, 1 / 4],
    ]


def test_clinical_values_on_nodes_and_arcs_count_each_case_once(bench):
    events = log(["A", "hb", "hb", "B"], ["A", "hb", "B", "hb"]).assign(value=[None, 1, 3, None, None, 10, None, 7])
    events.loc[7, "time"] = events.loc[6, "time"]
    workspace = bench.workspace(events, pathway={"drop": "hb"}, compare={"biomarkers": {"Hb": {"activities": "hb"}}})
    b = workspace.careflows(min_support=2).values(workspace.measurements("Hb")).loc[2]
    assert b[["arc_cases", "arc_median", "node_cases", "node_median"]].tolist() == [2, 6, 1, 7]


def test_the_tree_is_in_the_graph_and_the_queries_run_as_they_are(bench):
    workspace = bench.workspace(log("AB", "AB", "AC"))
    workspace.careflows(min_support=2)
    arcs = """MATCH (a:Prefix {dataset: $dataset})-[t:THEN]->(b)
    RETURN a.step, b.step, b.cases, t.wait_median ORDER BY b.length"""
    assert workspace.query(arcs).rows == [["Start", "A", 3, None], ["A", "B", 2, 3600], ["B", "End", 2, None]]
    given = {"min_support": 2, "max_length": 5, "min_share": 0}
    assert sorted(workspace.query(cypher("prefixes"), given).rows) == [[["A"], 3, 0], [["A", "B"], 2, 2]]
    assert workspace.query(cypher("parallel_prefixes"), given).rows == [[[["A"]], 3, 0], [[["A"], ["B"]], 2, 2]]


def test_sepsis(bench, shared):
    """The size and the mean duration are the publisher's."""
    workspace = bench.workspace(shared / "sepsis" / "sepsis.xes.gz")
    [[cases, events, mean]] = workspace.query(
        """MATCH (c:Case {dataset: $dataset})-[:FIRST]->(first)-[links:NEXT*0..]->(last) WHERE NOT (last)-[:NEXT]->()
        RETURN count(c), sum(size(links) + 1), avg(duration.inSeconds(first.time, last.time).seconds)"""
    ).rows
    assert (cases, events, round(mean, 2), len(workspace.cohort().pathways)) == (1050, 15214, 2459733.94, 846)

    start = ["ER Registration", "ER Triage", "ER Sepsis Triage"]
    plain, merged = (found(workspace.careflows(min_support=10, max_length=5, parallel=p)) for p in (False, True))
    assert (len(plain), sum(n for *_, n in plain), plain[0]) == (26, 974, ([*start, "Leucocytes", "CRP"], False, 187))
    assert (len(merged), sum(n for *_, n in merged)) == (19, 969)
    assert merged[0] == ([*start, ["CRP", "Leucocytes"]], False, 292)
    assert [len(workspace.careflows(min_support=3, max_length=10, parallel=p).careflows) for p in (False, True)] == [
        144,
        125,
    ]
