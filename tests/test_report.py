"""`careflow run` and the Report page, as they are used."""

import re
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from careflow import CareflowError
from careflow.app.report import report
from tests.bench import log
from tests.browsing import press, settle
from tests.reference.report import tables, texts

AWKWARD = ["Start", "End", "Other", "A AND B", "Lab: HbA1c", 'X-ray "chest"', "<b>", "=1+1", "a|b", "line\nbreak"]
HOSTILE = ["<script>alert(1)</script>", '<img src="http://127.0.0.1:9/x">', "<r>&x</r>", "bell\x07", "@SUM(A1)"]


def everything(files):
    """All the text of all the files, the workbook's own parts included."""
    with ZipFile(BytesIO(files["tables.xlsx"])) as book:
        parts = [book.read(name) for name in book.namelist()]
    return b"".join([*parts, *(data for name, data in files.items() if name != "tables.xlsx")]).decode()


def test_the_command_writes_a_report_that_states_its_origin(bench):
    workspace = bench.study('title = "Two routes"\n[careflows]\nmin_support = 8\n[clusters]\nk = 2\n')
    workspace.load(log(*["ABC"] * 21, *["XY"] * 12), extract_date=pd.Timestamp("2021-03-04").date())
    stale = bench.folder / "reports/study/figures/figure-99-earlier.svg"
    stale.parent.mkdir(parents=True)
    stale.touch()
    done = bench.json("run")
    assert (done["cases"], done["careflows"]["careflows"][0]["cases"], done["clusters"]["cases"]) == (33, 21, 33)
    html = (bench.folder / done["report"]).read_text(encoding="utf-8")
    for words in ("Two routes", "35 cases", "load 1, extract date 2021-03-04", "careflow 0.", "careflows.min_support"):
        assert words in html
    assert "EXACT" not in html and "Synthetic" not in html and not stale.exists()
    assert len(list((bench.folder / done["figures"]).glob("*.svg"))) == html.count("<svg") > 2
    read = tables({"tables.xlsx": (bench.folder / done["tables"]).read_bytes()})
    assert [row["Cases"] for row in read["Careflows: Careflows"]] == [20, 10, "≤7"]


def test_exact_counts_are_marked_everywhere_and_kept_apart(bench):
    made = report(bench.workspace(log(*["AB"] * 11, "C"), report={"exact_counts": True}).run())
    assert made.write(bench.folder).name == "study (exact counts)"
    assert [row["Cases"] for row in tables(made.files)["Careflows: Careflows"]] == [11, 1]
    assert all(b"EXACT COUNTS" in data for name, data in made.files.items() if name != "tables.xlsx")
    for sheet in openpyxl.load_workbook(BytesIO(made.files["tables.xlsx"])):
        assert any(str(cell.value).startswith("EXACT COUNTS") for cell in sheet["A"])


def test_no_id_and_nothing_that_only_a_few_cases_have_is_named(bench):
    frame = log(*["ABC"] * 20, *["XYZ"] * 20, *["XY"] * 9, ["A", "secret-step", *["secret-loop"] * 30], "Q")
    number = frame["case"].str[1:].astype(int)
    frame = frame.assign(case="secret-" + frame["case"], patient="secret-p" + number.astype(str))
    frame["case:record"], frame["case:job"] = frame["case"], number.map({0: "secret-job"}).fillna("farmer")
    frame.to_csv(bench.folder / "secret-file.csv", index=False)
    study = {
        "cohort": {"exclude": [{"attribute": "record", "values": ["secret-c50"]}]},
        "careflows": {"min_support": 1},
        "clusters": {"k": 3},
        "fuzzy": {"min_occurrences": 1},
        "compare": {"describe": ["record", "job"]},
        "report": {"groupings": ["careflows", "clusters", "job", "record"]},
    }
    run = bench.workspace("secret-file.csv", **study).run()
    text = everything(report(run).files)
    assert "farmer" in text and "record is (withheld)" in text and not re.findall("secret[^<]*", text)
    assert "secret-step" in everything(report(run, exact_counts=True).files)


def test_users_text_stays_text(bench):
    names = AWKWARD + HOSTILE
    pathways = [[name, "Z"] for name in names] * 8
    files = report(
        bench.workspace(log(*pathways), title=HOSTILE[0], careflows={"min_support": 8}, clusters={"k": 1}).run()
    ).files
    listed = {row["Step"] for row in tables(files)["Cohort: Steps"]}
    assert listed == {name.replace("\x07", "\ufffd") for name in names} | {"Z"}
    book = openpyxl.load_workbook(BytesIO(files["tables.xlsx"]))
    assert all(cell.data_type in "sn" and not cell.hyperlink for sheet in book for row in sheet for cell in row)
    assert {"<b>", "=1+1", "a|b", 'X-ray "chest"', '"End"'} <= set(texts(files, "tree"))
    assert {"bell\ufffd", HOSTILE[0]} <= set(texts(files, "step-distribution"))
    assert not re.search(rb"<(script|img)", files["report.html"])


@pytest.mark.parametrize("cases", [0, 1, 9])
def test_a_cohort_too_small_to_show_still_has_a_report(bench, cases):
    frame = log("X", *[["A", "B", "Death"]] * cases)
    study = {"pathway": {"whole": True}, "careflows": {"min_support": 1}, "clusters": {}, "fuzzy": {}, "watch": {}}
    study |= {"cohort": {"exclude": [{"activities": "X"}]}, "outcomes": {"d": {"activities": "Death", "horizon": "1d"}}}
    run = bench.workspace(frame, **study).run()
    for exact, remaining in ((False, 10 if cases > 7 else "≤7"), (True, cases)):
        files = report(run, exact_counts=exact).files
        assert tables(files)["Cohort: Attrition"][-1]["Remaining"] == remaining
        assert b"Descriptive only" in files["report.html"] and not re.search(r"\bnan\b|NaN", everything(files))


def test_a_folder_that_cannot_be_written_is_named(bench):
    (bench.folder / "reports").touch()
    with pytest.raises(CareflowError, match=r"Cannot write .*reports"):
        report(bench.workspace(log("A")).run()).write(bench.folder)


def test_the_page_makes_a_report_that_opens_offline_and_goes_when_it_is_stale(bench):
    workspace = bench.study()
    workspace.load(log(*[["<b>", HOSTILE[1]]] * 12))
    with bench.app("report") as page:
        settle(page)
        press(page, "Make the report")
        with page.expect_download() as download:
            page.get_by_role("button", name="zip").click()
        with ZipFile(download.value.path()) as archive:
            archive.extractall(bench.folder / "sent")
        assert (bench.folder / "sent/tables.xlsx").read_bytes() == (
            bench.folder / "reports/study/tables.xlsx"
        ).read_bytes()

        workspace.forget(patients="c0")
        page.reload()
        expect(page.get_by_role("button", name="Make the report")).to_be_visible()
        settle(page)
        expect(page.get_by_role("button", name="zip")).to_have_count(0)

        page.goto("about:blank")
        page.asked.clear()
        page.goto(sent := (bench.folder / "sent/report.html").as_uri())
        expect(page.get_by_role("cell", name=f"<b> → {HOSTILE[1]} → End")).to_be_visible()
        assert page.asked == [sent]
