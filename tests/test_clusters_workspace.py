"""Clusters in the graph: stored, kept through loads, forgotten, and shown."""

from importlib.resources import files

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score

from careflow.app.charts import clusters as charts
from careflow.app.charts import theme
from careflow.demo import tuberculosis
from tests.bench import log

CASES = ["AAAA"] * 5 + ["AAAB"] * 2 + ["CCCC"] * 3 + ["CCDD"]
STORED = """
MATCH (c:Case {dataset: $dataset})-[:FOLLOWS]->(:Pathway)-[:IN_GROUP]->(g:Group {grouping: 'clusters'})
RETURN c.id AS case, g.name AS name
"""


def stored(workspace):
    return workspace.query(STORED).tables()[""].set_index("case")["name"].to_dict()


def tasks(workspace, **settings):
    """What long work a call of `clusters` does."""
    seen = set()
    workspace.progress = lambda task, done, total: seen.add(task)
    workspace.clusters(**settings)
    return seen


def demo(bench, file):
    workspace = bench.study((files("careflow.demo") / file).read_text(encoding="utf-8"))
    workspace.load(tuberculosis.registry(1500))
    return workspace


def test_the_command_stores_groups_and_prints_the_fixed_keys(bench):
    workspace = bench.study()
    workspace.load(log(*CASES))
    printed = bench.json("clusters", "--linkage", "average", "--k", 2)
    assert (printed["cases"], [(g["name"], g["cases"]) for g in printed["groups"]]) == (11, [("1", 7), ("2", 4)])
    assert stored(workspace) == {f"c{n}": "1" if n < 7 else "2" for n in range(11)}
    assert workspace.grouping("clusters").value_counts().to_dict() == {"1": 7, "2": 4}
    assert "'complete', 'average'" in bench.run("clusters", "--linkage", "single", fails=True).stderr


def test_another_k_does_not_cluster_again_and_another_linkage_loses_no_fit(bench):
    assert "Merging clusters" in tasks(bench.workspace(log(*CASES)), max_k=3)
    later = bench.workspace()
    assert not tasks(later, k=2, max_k=3)
    assert tasks(later, k=4, max_k=3) == {"Measuring distances", "Rating clusters"}
    assert len(set(stored(later).values())) == 4
    later.clusters(linkage="ward")
    assert not tasks(later, k=2)


def test_a_load_assigns_new_and_changed_cases_and_names_stay_until_a_refit(bench):
    workspace = bench.workspace(log(*CASES))
    workspace.clusters(k=2)
    before = stored(workspace)
    workspace.load(log("CCCD", *CASES[1:], *["CCCE"] * 9), replace_cases=True)
    assert stored(workspace) == before | {f"c{n}": "2" for n in (0, *range(11, 20))}
    result = workspace.clusters(k=2)
    assert (result.drift.new, result.drift.changed, result.refit_due) == (9, 1, True)
    assert result.groups["cases"].tolist() == [6, 14]
    result = workspace.clusters(k=2, refit=True)
    assert (result.groups["cases"].tolist(), result.refit_due, stored(workspace)["c0"]) == ([14, 6], False, "1")


def test_other_pathway_rules_get_a_fit_of_their_own(bench):
    bench.workspace(log(*CASES)).clusters(k=2)
    workspace = bench.workspace(pathway={"drop": ["A", "B", "C"]})
    workspace.cohort()
    assert not stored(workspace)
    assert workspace.clusters(k=2).groups["medoid"].tolist() == [(), ("D", "D")]


def test_a_new_stratum_is_one_group_until_a_refit(bench):
    workspace = bench.workspace(log(*CASES).assign(**{"case:form": "lung"}), pathway={"stratify": "form"})
    workspace.clusters(k=2)
    workspace.load(log(*CASES, "AA", "CC")[-4:].assign(**{"case:form": "bone"}))
    result = workspace.clusters(k=2)
    assert result.groups[["name", "cases"]].to_numpy().tolist() == [["bone: 1", 2], ["lung: 1", 7], ["lung: 2", 4]]
    assert result.refit_due and stored(workspace)["c12"] == "bone: 1"
    assert "Step distribution: bone" in charts.figures(result, theme.step_colours(result.cohort))


@pytest.mark.parametrize("changed", [False, True])
def test_forget_leaves_no_trace_of_a_fitted_pathway(bench, changed):
    workspace = bench.workspace(log(["Rare disease"] * 9, *CASES))
    assert workspace.clusters(k=3).groups["medoid"][2] == ("Rare disease",) * 9
    if changed:
        workspace.load(log("AAAA"), replace_cases=True)
    before = stored(workspace)
    workspace.forget(patients="c0")
    assert stored(workspace) == {case: name for case, name in before.items() if case != "c0"}
    assert workspace.clusters(k=3).groups["medoid"].tolist() == [tuple("AAAA"), tuple("CCCC")]
    history = "".join(workspace.stored.kept(name).to_csv() for name in workspace.stored.kept_names())
    assert "c1" in history and "c0" not in history and "Rare" not in history


def test_an_empty_cohort_has_no_clusters(bench):
    workspace = bench.workspace(log("AB"), cohort={"exclude": [{"activities": "A"}]})
    result = workspace.clusters()
    assert (result.to_json()["groups"], result.notes) == ([], ("The cohort has no cases.",))
    assert all(table.empty and len(table.columns) for table in result.tables().values())
    assert workspace.grouping("clusters").empty and workspace.compare_linkages().linkages.empty


def test_users_text_stays_text_in_the_graph(bench):
    result = bench.workspace(log(["<b>", 'X-ray "chest"', "start", "End"])).clusters()
    svg = charts.transition_graph(result, theme.step_colours(result.cohort), "1")
    assert "&lt;b&gt;" in svg and "X&#45;ray &quot;chest&quot;" in svg
    assert svg.count('class="node"') == 6


def test_a_later_extract_only_fills_blanks_and_adds_rows():
    early, late = (tuberculosis.registry(800, as_of=day) for day in ("2021-06-30", "2021-09-30"))
    assert len(early) < len(late) and early["outcome"].isna().any()
    assert early["outcome_date"].max() <= pd.Timestamp("2021-06-30")
    assert (early.eq(late[: len(early)]) | early.isna()).all(axis=None)


def test_the_papers_study_is_marked_as_descriptive(bench):
    outcomes = demo(bench, "tuberculosis_paper.toml").outcomes("clusters")
    assert outcomes.descriptive and outcomes.risk["rr"].max() > 2


def test_the_demo_recovers_its_planted_care_and_the_page_shows_every_figure(bench):
    result = demo(bench, "tuberculosis.toml").clusters()
    whole = result.cohort.by_case(pd.Series(result.cohort.lengths == 9))
    kinds = tuberculosis.planted(1500)[result.cohort.cases["case"][whole]]
    assert adjusted_rand_score(kinds, result.by_case[whole]) > 0.85

    with bench.app("clusters") as page:
        views = {
            "Overview": ["Dendrogram", "Mean silhouette"],
            "Sequences": ["Sequence index plot", "Step distribution"],
            "One cluster": ["Start", "Transition matrix"],
            "Outcomes": ["Relative risk against the rest (95% interval, log scale)"],
            "Compare linkages": ["Linkages"],
        }
        for tab, texts in views.items():
            page.get_by_role("tab", name=tab).click()
            for text in texts:
                expect(page.get_by_text(text, exact=True).first).to_be_visible()
        page.get_by_label("Number of clusters", exact=True).fill("2")
        page.keyboard.press("Enter")
        expect(page.get_by_text("2 clusters", exact=True)).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)
