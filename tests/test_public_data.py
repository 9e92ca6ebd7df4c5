"""Each public data set loads with its publisher's figures, and the two hospital logs are analysed."""

from pathlib import Path

import pytest

from careflow.app.charts import clusters as charts
from careflow.app.charts import theme
from tests.reference import careflows as reference

STUDIES = Path(__file__).parents[1] / "docs" / "studies"
CASES = "MATCH (c:Case {dataset: $dataset}) "
EVENTS = "MATCH (e:Event)-[:OF]->(c:Case {dataset: $dataset}) "
CHAINS = CASES + "WITH COLLECT { MATCH (e:Event)-[:OF]->(c) RETURN e.activity ORDER BY e.time, e.order } AS steps "
CHAINS += "RETURN count(*), sum(size(steps)), count(DISTINCT steps), max(size(steps))"


def one(workspace, cypher):
    (row,) = workspace.query(cypher).rows
    return row


def clustered_and_drawn(workspace):
    result = workspace.clusters()
    colours = theme.step_colours(result.cohort)
    assert len(result.groups) > 1 and all(chart.to_dict() for chart in charts.figures(result, colours).values())
    assert charts.transition_graph(result, colours, "1").startswith("<svg")
    return result.groups["cases"].sum(), result.cohort.lengths.max()


def test_sepsis_from_its_csv(bench, shared):
    workspace = bench.workspace(shared / "sepsis/sepsis_disco_export.csv.gz", source={"order": "row position"})
    assert one(workspace, CHAINS)[:3] == [1050, 15214, 846]
    assert one(workspace, EVENTS + "RETURN count(DISTINCT e.activity), 'NA' IN collect(c.id)") == [16, True]
    assert clustered_and_drawn(workspace) == (1050, 185)


def test_bpic_2011(bench, shared):
    """All the methods share one load, which is slow."""
    workspace = bench.workspace(shared / "bpic2011/Hospital_log.xes.gz")
    assert one(workspace, CHAINS) == [1143, 150291, 981, 1814]
    first = "RETURN count(DISTINCT e.activity), min(c.id), toString(min(date(e.time)))"  # the day as written
    assert one(workspace, EVENTS + first) == [624, "00000000", "2005-01-03"]

    cohort = workspace.cohort()
    assert (len(cohort.steps), len(cohort.pathways)) == (150291, 981)
    pathways = cohort.by_case(cohort.pathways["steps"]).tolist()
    for share in (None, 0):
        result = workspace.careflows(min_support=5, max_length=2000, parallel=share is not None)
        _, leaves = reference.mine(pathways, 5, int(result.nodes["length"].max()) + 2, share)
        assert result.careflows["cases"].tolist() == sorted(map(len, leaves.values()), reverse=True)
    assert clustered_and_drawn(workspace) == (1143, 1814)


@pytest.mark.parametrize(
    ("file", "cases", "xes_events"),
    [
        ("prom_repairExample.xes.gz", 1104, 11855),
        ("pm4py_running-example.xes", 6, 42),
        ("bupar_example_log_1.xes", 1, 9),
    ],
)
def test_example_logs(bench, shared, file, cases, xes_events):
    """An event with an end stands for two in the log."""
    workspace = bench.workspace(shared / "xes" / file)
    assert one(workspace, EVENTS + "RETURN count(DISTINCT c), count(e) + count(e.end)") == [cases, xes_events]


def test_mimic(bench, shared):
    workspace = bench.study((STUDIES / "mimic.toml").read_text())
    workspace.load(shared / "mimic_demo")
    patients = "MATCH (p:Patient {dataset: $dataset})-[:HAS_CASE]->(c) RETURN count(DISTINCT p), count(c)"
    assert one(workspace, patients) == [100, 275]
    assert one(workspace, EVENTS + "WHERE e.activity = 'Death' RETURN count(e)") == [15]
    assert one(workspace, EVENTS + "RETURN count(e.ordercategoryname)") == [1468]


def test_mvad(bench, shared):
    workspace = bench.workspace()
    workspace.init(shared / "mvad.csv")
    workspace = bench.study((bench.folder / "study.toml").read_text())
    workspace.load(shared / "mvad.csv")
    from_september = CHAINS.replace("} AS steps", "}[2..] AS steps")
    assert one(workspace, from_september) == [712, 712 * 70, 490, 70]


def test_omop(bench, shared):
    workspace = bench.workspace(shared / "omop_gibleed")
    assert one(workspace, CASES + "RETURN count(c), count(c.observation_end)") == [2694, 2694]
    by_domain = dict(workspace.query(EVENTS + "RETURN e.domain, count(e)").rows)  # the files' row counts
    assert by_domain == {"Visit": 1037, "Condition": 65332, "Drug": 67707, "Procedure": 37409, "Measurement": 44053}
    names = "WHERE e.concept_id IN ['192671', '1118084', '1124300'] RETURN e.activity, count(e)"
    found = dict(workspace.query(EVENTS + names).rows)
    assert found == {"Gastrointestinal hemorrhage": 479, "celecoxib": 1844, "Diclofenac": 850}


def test_the_omop_study(bench, shared):
    workspace = bench.study((STUDIES / "omop.toml").read_text())
    workspace.load(shared / "omop_gibleed")
    found = dict(workspace.query(EVENTS + "RETURN e.activity, count(e)").rows)
    assert found == {"GI bleed": 479, "Celecoxib": 1844, "Diclofenac": 850}
    assert workspace.cohort().pathways[["steps", "cases"]].to_numpy().tolist() == [
        [("Celecoxib",), 1844],
        [("Diclofenac",), 850],
    ]
