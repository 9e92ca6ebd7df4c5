"""Outcomes through Neo4j, the command and the app: the planted diabetes cohort, and the Sepsis study."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from careflow import StudyError
from careflow.demo import diabetes

STUDY = (files("careflow.demo") / "diabetes.toml").read_text(encoding="utf-8")
SMALL = '[pathway]\nuntil = "10d"\n[outcomes.bad]\nactivities = "Death"\nruled_out_by = "Cure"\n'
AWKWARD = '**x** <b>"y"</b> :red[z]'


@pytest.fixture
def demo(bench):
    workspace = bench.study(STUDY)
    workspace.load(diabetes.generate())
    return workspace


@pytest.fixture
def example(bench):
    """30 of 100 die in one arm, and 45 of 900 in the other. Ten more cases are open."""
    ends = np.repeat(["Death", "Cure", "Death", "Cure", "Visit"], [30, 70, 45, 855, 10])
    cases = pd.DataFrame({"case": [f"c{n}" for n in range(len(ends))], "arm": [AWKWARD] * 100 + ["usual"] * 910})
    workspace = bench.study(SMALL)
    workspace.load(
        pd.concat([cases.assign(activity="Start", time="2020-01-01"), cases.assign(activity=ends, time="2020-03-01")])
    )
    return workspace


def test_the_command_gives_the_relative_risk_by_attribute_and_by_query(bench, example):
    (bench.folder / "queries").mkdir()
    query = "MATCH (c:Case {dataset: $dataset}) RETURN c.id AS case, toInteger(substring(c.id, 1)) < 100 AS group"
    (bench.folder / "queries" / "first.cypher").write_text(query)
    for grouping, group in (("arm", AWKWARD), ("first", "true")):
        document = bench.json("outcomes", grouping)
        rows = {row["group"]: row for row in document["risk"]}
        assert [round(rows[group][key], 4) for key in ("rr", "low", "high")] == [6.0, 3.9692, 9.0699]
        assert sum(row["unknown"] for row in rows.values()) == 10
        assert any("known when the window closed" in note for note in document["notes"])
    assert "6.00 (3.97 to 9.07)" in bench.run("outcomes", "arm").stdout
    assert 'No group is called "x"' in bench.run("outcomes", "arm", "--reference", "x", fails=True).stderr


def test_a_series_by_case_id_is_a_grouping_and_a_load_is_noticed(example):
    groups = pd.Series([1] * 100 + [2] * 905, [f"c{n}" for n in range(1005)])
    assert example.outcomes(groups).risk[["rr", "unknown"]].iloc[1].tolist() == pytest.approx([1 / 6, 5])
    example.load(pd.DataFrame({"case": ["c1000"], "activity": "Cure", "time": "2020-04-01"}))
    assert example.outcomes(groups).risk["unknown"].tolist() == [0, 4]
    with pytest.raises(StudyError, match="by case id"):
        example.outcomes(groups.reset_index(drop=True))


def test_the_planted_phenotypes_and_parallel_pair_are_recovered(demo):
    found = {tuple(map(str, row["steps"][1:-1])): row["cases"] for row in demo.careflows().to_json()["careflows"]}
    planted = {steps: cases for steps, (cases, _) in diabetes.PHENOTYPES.items() if "Radiology" not in steps}
    assert found == planted | {("['Laboratory', 'Radiology']",): 44}

    result = demo.outcomes("careflows")
    hba1c = result.measures.query("measure == 'HbA1c'").set_index("group")["median"].nlargest(2)
    assert ["Insulin" in hba1c.index[0], "Hospital stay" in hba1c.index[1]] == [True, True]
    assert result.measure_tests.set_index("measure").loc["HbA1c", "p"] < 0.001


def test_the_planted_hazard_ratios_are_recovered(bench, demo):
    large = bench.study(STUDY.replace("min_support = 10", "min_support = 0.023"), "large.toml")
    for workspace, margin in ((demo, 1.0), (large, 0.12)):
        if workspace is large:
            large.load(diabetes.generate(seed=1, scale=20).assign(patient_id=lambda rows: "more-" + rows["patient_id"]))
        hazards = workspace.outcomes("largest_family", reference="Other").hazards
        hazards = hazards.query("model == 'adjusted' and level == 'Family 1'").set_index("outcome")
        for name, (_, planted, _) in diabetes.COMPLICATIONS.items():
            assert hazards.loc[name, "low"] < planted < hazards.loc[name, "high"]
            assert hazards.loc[name, "hr"] == pytest.approx(planted, rel=margin)


def test_table_2_and_the_onset_times_agree_with_the_raw_rows(demo):
    rows = diabetes.generate().assign(date=lambda rows: pd.to_datetime(rows["date"]))

    def first(activities):
        return rows[rows["activity"].isin(activities)].groupby("patient_id")["date"].min()

    days = (first(diabetes.COMPLICATIONS["microvascular"][2]) - first(["First visit"])).dt.days
    days = days[days.between(1, 5 * 365.25)]
    family = days.index.isin(first([diabetes.LAB]).index)

    result = demo.outcomes("largest_family")
    table = result.tables()["Outcomes and days to onset"].query("Outcome == 'microvascular'")
    assert table["Cases"].tolist() == [196, 228]
    assert table["Events"].tolist() == [family.sum(), (~family).sum()]
    assert table["Mean days"].tolist() == [f"{days[side].mean():,.1f}" for side in (family, ~family)]
    assert days.is_unique and max(family.sum(), (~family).sum()) < 50  # so the test is exact
    ours = result.pairs.query("measure == 'microvascular'")[["wilcoxon_w", "wilcoxon_p"]]
    assert ours.iloc[0].tolist() == pytest.approx(tuple(mannwhitneyu(days[family], days[~family], method="exact")))


def test_a_phenotype_gives_each_topic_alone_as_it_gives_all(demo):
    chosen = demo.phenotype("careflows", demo.grouping("careflows").iloc[0])
    for topic, tables in chosen.outcomes().sections().items():
        alone = chosen.outcomes(topic).sections()[topic]
        assert tables and list(alone) == list(tables) and all(alone[title].equals(tables[title]) for title in tables)
    with pytest.raises(StudyError, match='No topic is called "risks"'):
        chosen.outcomes("risks")


def test_a_phenotype_of_a_covariate_is_not_adjusted_for_itself(demo):
    name = demo.grouping("sex").iloc[0]
    rows = [result.adjusted_risk for result in (demo.phenotype("sex", name).outcomes("Risk"), demo.outcomes("sex"))]
    own, whole = (table.loc[table["group"] == name, "rr"].tolist() for table in rows)
    assert "sex" in demo.study.compare.covariates and own and own == pytest.approx(whole)


def test_the_page(bench, example):
    from playwright.sync_api import expect

    with bench.app("outcomes?grouping=arm") as page:
        expect(page.get_by_text("6.00 (3.97 to 9.07), 30/100")).to_be_visible()
        expect(page.locator("svg text", has_text=AWKWARD)).to_be_visible()
        for tab, text in (("Survival", "At risk"), ("Times", "Onset of bad, among"), ("Cases", "Attrition")):
            page.get_by_role("tab", name=tab).click()
            expect(page.get_by_text(text).first).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_the_sepsis_study_gives_what_its_page_says(bench, shared):
    docs = Path(__file__).parents[1] / "docs"
    workspace = bench.study((docs / "studies" / "sepsis.toml").read_text(encoding="utf-8"))
    workspace.load(shared / "sepsis" / "sepsis.xes.gz")
    result, page = workspace.outcomes("careflows"), (docs / "sepsis.md").read_text(encoding="utf-8")
    crude, adjusted = (result.tables()[f"{kind} against the rest"] for kind in ("Risk", "Adjusted risk"))
    ratio = "Relative risk (95% CI)"
    for row, other in zip(crude.to_dict("records"), adjusted[ratio], strict=True):
        assert f"| {row['Events']} of {row['Known']} | {row['Risk']} | {row[ratio]} | {other} |" in page

    rows = pd.read_csv(shared / "sepsis" / "sepsis_disco_export.csv.gz", sep=";", keep_default_na=False)
    first = pd.to_datetime(rows["Complete Timestamp"]).groupby([rows["Case ID"], rows["Activity"]]).min().unstack()
    assert result.risk["events"].sum() == (first["Return ER"] - first["ER Registration"] <= "91 days").sum()
