"""Fuzzy mining on a real database: through the API, the command and the page."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from careflow import CareflowError, StudyError
from careflow.analytics.fuzzy.measures import ALL
from careflow.cypher import aggregates
from careflow.demo import pancreatitis
from careflow.loader.tables import read_table

CLASSES = "activity,class,category,kind,value,weight\n" + "".join(f"{name},,care,temporary,,\n" for name in "ABC")
STUDY = '[pathway]\nclassification = "classes.csv"\n{}\n[fuzzy]\ncut = 0.8\nmin_occurrences = 2\n'
STORED = """
MATCH (c:Case {dataset: $dataset})-[h:HAD]->(a:Aggregate {study: $study})
RETURN c.id, a.name, h.first_day, h.last_day ORDER BY c.id, h.position
"""
NAMES = "MATCH (a:Aggregate {dataset: $dataset}) RETURN a.name ORDER BY a.name"


def days(**cases):
    """Each case's days, from 1 January: days(p=["AB", "", "C"])."""
    rows = [
        (case, activity, f"2020-01-{day:02}")
        for case, stay in cases.items()
        for day, activities in enumerate(stay, 1)
        for activity in activities
    ]
    return pd.DataFrame(rows, columns=["case", "activity", "time"])


def study(bench, events, pathway="", more=""):
    (bench.folder / "classes.csv").write_text(CLASSES)
    workspace = bench.study(STUDY.format(pathway) + more)
    workspace.load(events)
    return workspace


def rows(workspace, query):
    return [tuple(row) for row in workspace.query(query).rows]


def test_stored_events_follow_loads_and_forgetting(bench):
    workspace = study(bench, days(p=["AB", "AB", "C"], q=["AB"]))
    workspace.fuzzy()
    assert rows(workspace, STORED) == [("p", "A + B", 1, 2), ("q", "A + B", 1, 1)]

    workspace.load(days(r=["C"]))  # now p's C is no longer noise, though the load did not touch p
    assert rows(workspace, STORED) == [("p", "A + B", 1, 2), ("p", "C", 3, 3), ("q", "A + B", 1, 1), ("r", "C", 1, 1)]

    workspace.forget(patients=["q"])
    assert rows(workspace, STORED) == [("p", "C", 3, 3), ("r", "C", 1, 1)]
    assert rows(workspace, NAMES) == [("C",)]

    workspace.forget(dataset=bench.dataset)
    other = bench.fresh(days(x=["A"]))
    assert other.query("MATCH (a:Aggregate {dataset: $old}) RETURN a", {"old": bench.dataset}).rows == []


def test_a_write_that_is_cut_short_is_finished_by_the_next_command(bench, monkeypatch):
    workspace = study(bench, days(p=["A"], q=["A"]))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(aggregates, "zones", interrupt)
        workspace.fuzzy()
    workspace.cohort()
    assert rows(workspace, STORED) == [("p", "A", 1, 1), ("q", "A", 1, 1)]


def test_a_mistake_in_the_table_is_named_drops_the_aggregates_and_stops_no_other_method(bench):
    workspace = study(bench, days(p=["A"], q=["A"]))
    workspace.fuzzy()
    (bench.folder / "classes.csv").write_text(CLASSES + "\nD,,care,temporary,lots,\n")
    assert workspace.careflows(min_support=2).cases == 2
    assert rows(workspace, NAMES) == []
    assert 'row 6: the value "lots"' in bench.run("fuzzy", fails=True).stderr


def test_days_are_local_days_as_written(bench):
    times = ["2020-01-01T23:30-05:00", "2020-01-02T00:30-05:00", "2020-01-04T00:10+09:00"]
    workspace = study(bench, pd.DataFrame({"case": "p", "activity": "A", "time": times}))
    workspace.fuzzy()
    assert rows(workspace, STORED) == [("p", "A", 1, 2), ("p", "A", 4, 4)]
    [(first,)] = rows(workspace, "MATCH (:Case {dataset: $dataset})-[h:HAD {position: 1}]->() RETURN toString(h.time)")
    assert first == "2020-01-01T23:30:00-05:00"


def test_aggregates_as_steps_know_nothing_of_what_follows_the_window(bench):
    stays = {"p": ["AB", "C", "C"], "q": ["AB", "C"], "r": ["AB"], "s": ["X"]}
    outcome = '[outcomes.bad]\nactivities = "D"\n'
    workspace = study(bench, days(**stays), 'aggregates = true\nuntil = "2d"', outcome)
    expected = {(): 1, ("A + B",): 1, ("A + B", "C"): 2}
    assert dict(workspace.cohort().pathways[["steps", "cases"]].to_numpy()) == expected
    before = workspace.cohort().steps

    workspace.load(days(r=["", "", "ABC", "ABC", "D"], s=["", "", "A", "", "A"]))
    pd.testing.assert_frame_equal(workspace.cohort().steps, before, check_categorical=False)
    assert workspace.careflows(min_support=2).to_json()["careflows"][0]["steps"] == ["A + B", "C"]
    assert workspace.outcomes("careflows").to_json()["risk"]


def test_settings_that_name_nothing_are_refused(bench):
    workspace = study(bench, days(p=["A"]))
    with pytest.raises(StudyError, match='"cure", but the temporary categories are: care'):
        workspace.fuzzy(cuts={"cure": 1})
    with pytest.raises(StudyError, match="similarity"):
        workspace.fuzzy(similarity=2)


def test_an_empty_cohort_says_so(bench):
    workspace = study(bench, days(p=["A"]), more='[[cohort.exclude]]\nactivities = "A"')
    result = workspace.fuzzy()
    assert (result.to_json()["cases"], result.categories, result.tables()) == (0, {}, {})
    assert any("nothing to mine" in note for note in result.notes)


@pytest.mark.parametrize("file", ["classes.xlsx", "classes.csv"])
def test_a_draft_reads_back_as_written_and_is_never_overwritten(bench, file):
    names = ["=1+1", "250.00", "007", 'X-ray "chest"', "Cirurgia gástrica", "NA", "a*"]
    workspace = bench.study(f'[pathway]\nclassification = "{file}"')
    workspace.load(days(p=[names], q=[names]))
    workspace.draft_classification(file)
    result = workspace.fuzzy(min_occurrences=1)
    assert set(result.category("care").probabilities["class"]) == set(names)
    with pytest.raises(CareflowError, match="exists"):
        workspace.draft_classification(file)


def test_a_later_draft_keeps_the_edited_rows_and_adds_new_activities(bench):
    study(bench, days(p=["AZ"]))
    assert bench.json("fuzzy", "--draft", "new.csv")["rows"] == 4
    table = read_table(bench.folder / "new.csv").fillna("")
    assert table[["activity", "class"]].to_numpy().tolist() == [["A", ""], ["B", ""], ["C", ""], ["Z", "Z"]]


@pytest.mark.filterwarnings("ignore")
def test_the_command_exports_a_log_that_fits_its_net_in_pm4py(bench):
    pm4py = pytest.importorskip("pm4py")
    events = days(p=["AB", "C"], q=["C", "AB"], r=["AB", "", "AB"])
    study(bench, events.assign(**{"case:ward": events["case"].map({"p": "../a", "q": "A", "r": ALL})}))
    [care] = bench.json("fuzzy", "--noise", 0, "--by", "ward", "--export", "out", "--sensitivity")["categories"]
    assert (care["name"], care["coverage"], care["discrimination"]) == ("care", 1, 1)
    assert [(row["name"], row["cases"], row["classes"]) for row in care["aggregates"]] == [
        ("A + B", 3, {"A": 1, "B": 1}),
        ("C", 2, {"C": 1}),
    ]
    assert [row["cases"] for row in care["subgroups"]] == [1, 1, 1]
    assert len(list((bench.folder / "out").glob("*.pnml"))) == 4
    log = pm4py.read_xes(str(bench.folder / "out/fuzzy-care.xes"), return_legacy_log_object=True)
    assert [len(trace) for trace in log] == [2, 2, 2]
    fitness = pm4py.fitness_alignments(log, *pm4py.read_pnml(str(bench.folder / "out/fuzzy-care.pnml")))
    assert fitness["percentage_of_fitting_traces"] == 100


def test_the_page(bench):
    from playwright.sync_api import expect

    demo = files("careflow.demo")
    classes = (demo / "pancreatitis_classes.csv").read_text(encoding="utf-8").replace("ERCP,ERCP", "ERCP,<b>ERCP</b>")
    (bench.folder / "pancreatitis_classes.csv").write_text(classes)
    orders = pancreatitis.generate(150)
    kept = [row.split(",")[0] for row in classes.split("\n") if "laboratory" not in row and "medication" not in row]
    workspace = bench.study((demo / "pancreatitis.toml").read_text(encoding="utf-8"))
    workspace.load(orders[orders["activity"].isin(kept)])
    with bench.app("fuzzy") as page:
        expect(page.locator("svg text", has_text="<b>ERCP</b>").first).to_be_visible()
        expect(page.get_by_text("cases have an aggregate")).to_have_count(4)
        with page.expect_download() as download:
            page.get_by_role("button", name="Log as XES").click()
        assert "&lt;b&gt;ERCP" in Path(download.value.path()).read_text(encoding="utf-8")

        page.get_by_label("Cut (t)").last.fill("9")
        page.keyboard.press("Enter")
        expect(page.get_by_text("The study's pathways are made with its own")).to_be_visible()
        page.get_by_role("button", name="Keep these aggregates").click()
        expect(page.get_by_text("Stored.")).to_be_visible()
        assert len(rows(workspace, NAMES)) == 1
        for tab, text in [("Aggregates", "Necrosectomy"), ("Sensitivity", "Coverage"), ("Long-term", "Hospital day")]:
            page.get_by_role("tab", name=tab).click()
            expect(page.locator(".stVegaLiteChart text", has_text=text).first).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_icu_procedures_and_prescriptions_of_mimic(bench, shared):
    folder = shared / "mimic_demo"
    items = pd.read_csv(folder / "d_items.csv.gz").set_index("itemid")["label"]
    procedures = pd.read_csv(folder / "procedureevents.csv.gz")
    orders = pd.read_csv(folder / "prescriptions.csv.gz", parse_dates=["starttime", "stoptime"])
    table = [(name, "procedures", "temporary") for name in set(items[procedures["itemid"]])]
    table += [("Heparin", "drugs", "long-term")]
    pd.DataFrame(table, columns=["activity", "category", "kind"]).to_csv(bench.folder / "classes.csv", index=False)
    text = (Path(__file__).parents[1] / "docs/studies/mimic.toml").read_text(encoding="utf-8")
    workspace = bench.study(
        text + '[pathway]\nstart = "Admission"\nuntil = "Discharge"\nclassification = "classes.csv"'
    )
    workspace.load(folder)
    result = workspace.fuzzy(min_occurrences=5)
    assert result.category("procedures").models[ALL].fitness > 0.8

    stays = pd.read_csv(folder / "admissions.csv.gz", parse_dates=["admittime", "dischtime"])
    stays["day"] = stays["admittime"].dt.normalize() + np.timedelta64(4, "D")
    present = stays[stays["dischtime"] >= stays["day"]]
    heparin = orders[orders["drug"] == "Heparin"].merge(present, on="hadm_id")
    heparin = heparin[
        (heparin["starttime"].dt.normalize() <= heparin["day"]) & (heparin["starttime"] <= heparin["dischtime"])
    ]
    treated = heparin[heparin[["starttime", "stoptime"]].max(axis=1) >= heparin["day"]]["hadm_id"].nunique()
    fifth = result.curves[result.curves["day"] == 5].iloc[0]
    assert (fifth["cases"], fifth["value"]) == (len(present), pytest.approx(treated / len(present), abs=1e-5))
