"""A new user's way through the app, in Chromium, from an empty folder."""

import codecs
import csv
import io
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from careflow.study import Study
from tests.bench import log
from tests.browsing import cells, choose, press, settle, write

AWKWARD = ["Start", "End", "Other", "A AND B", "Lab: HbA1c", 'X-ray "chest"', "<b>", "=1+1", "a|b", "two\nlines"]
MARKUP = "![x](http://127.0.0.1:9/x.png) :red[*a*] $b$"


def export():
    """40 cases: 25 go on to =1+1 and 5 of those die; 15 go on to <b> and 9 of those die. One row has no date."""
    rows = [["Episódio", "What", "When", "sex", "full name"]]
    for case in range(40):
        steps = ["Start", "=1+1", *AWKWARD[1:6]] if case < 25 else ["Start", "<b>", MARKUP, *AWKWARD[8:]]
        days = [*enumerate(steps), (60 + case, "Death" if case < 5 or case > 30 else "Cure")]
        for day, step in days:
            rows.append([f"{case:03}", step, date(2020, 1, 1) + timedelta(day), "FM"[case % 2], f"Name {case}"])
    file = io.StringIO()
    csv.writer(file).writerows([*rows, ["000", "Start", "soon", "F", "Name 0"]])
    return file.getvalue().encode()


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return list(csv.reader(io.StringIO(codecs.decode(Path(download.value.path()).read_bytes(), "utf-8-sig"))))


def bring_data(page, bench):
    expect(page.get_by_text("Nothing is loaded yet.")).to_be_visible()
    file = {"name": f"x{bench.dataset}.csv", "mimeType": "text/csv", "buffer": export()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("combobox", name="Activity")).to_have_value("What")
    assert cells(page)[1] == ["000", "=1+1", "2020-01-02", "F", "Name 0"]
    choose(page, "Leave out", "full name")
    press(page, "Check the file")
    assert cells(page, 1) == [["Cases", "40", "0", "0", "0"], ["Events", "290", "0", "0", "0"]]
    assert downloaded(page, "Download the rejected rows")[1][2:4] == ["When", "soon"]
    assert list(bench.folder.iterdir()) == []
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_disabled()
    page.get_by_text("Load without these rows").click()
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_text("Loaded 290 events of 40 cases.")).to_be_visible()
    expect(page.get_by_text("From 2020-01-01 to 2020-04-09.")).to_be_visible()
    settle(page)
    assert {path.name for path in bench.folder.iterdir()} == {"study.toml", f"{file['name']}.rejects.csv"}


def define_study(page, bench):
    press(page, "Define the study")
    write(page, "It closes after", "30d")
    press(page, "Outcomes", "tab")
    write(page, "New outcome", "bad")
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
    choose(page, "It is any of", "Death")
    choose(page, "Ruled out by", "Cure")
    press(page, "Cohort", "tab")
    choose(page, "Any of", "a|b")
    press(page, "Add the rule")
    expect(page.get_by_test_id("stMetricValue")).to_have_text("15")
    press(page, "Remove")
    press(page, "Steps", "tab")
    page.get_by_text("Bring a classification").click()
    table = {"name": "classes.csv", "mimeType": "text/csv", "buffer": b"activity,kind of care\nLab*,Laboratory\n"}
    page.locator("input[type=file]").set_input_files(table)
    press(page, "Use this file")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved as study")).to_be_visible()

    study = Study.read(bench.folder / "study.toml")
    assert (study.pathway.until, study.pathway.level, study.source.ignore) == (("30d",), "kind of care", ("full name",))
    assert bench.json("query", "MATCH (c {dataset: $dataset}) WHERE c.`full name` IS NOT NULL RETURN c") == []
    assert "# the most steps in a careflow" in (bench.folder / "study.toml").read_text(encoding="utf-8")
    assert [row["rr"] for row in bench.json("outcomes", "careflows")["risk"]] == pytest.approx([1 / 3, 3])


def browse(page):
    press(page, "Careflows", "link")
    expect(page.get_by_text("2 careflows", exact=True)).to_be_visible()
    for figure in ("Sankey", "Sunburst", "Graph"):
        press(page, figure, "tab")
        for name in ("<b>", "=1+1", '"A AND B"', "two"):
            expect(page.locator(".frame text", has_text=name).first).to_be_visible()
    page.locator("g.pick", has_text="careflow 2").click()
    expect(page.get_by_role("heading", name="15 cases")).to_be_visible()
    assert cells(page)[0] == ["025", "025"]

    press(page, "Its timings and outcomes")
    expect(page.get_by_role("heading", name="Case 025")).to_be_visible()
    write(page, "Timeline of case", "007")
    assert [row[0] for row in cells(page, 1)] == ["Start", "=1+1", *AWKWARD[1:6], "Cure"]
    press(page, "Timings", "tab")
    assert cells(page)[1][:4] == ["<b>", "15", "100", "24 h"]
    press(page, "Risk", "tab")
    ratio = page.get_by_text("3.00 (1.24 to 7.28), 9/15")  # (9/15) / (5/25), by Katz's interval
    expect(ratio).to_be_visible()
    assert parse_qs(urlsplit(page.url).query)["group"] == [f"Start → <b> → {MARKUP} → a|b → two\nlines"]
    page.reload()
    expect(ratio).to_be_visible()
    choose(page, "Against", "(25 cases)", "=1+1")
    press(page, "Survival", "tab")
    expect(page.get_by_text("Only these two groups")).to_be_visible()
    expect(page.get_by_text("At risk", exact=True)).to_be_visible()


def ask(page, bench):
    press(page, "Cypher", "link")
    press(page, "Run")
    assert {row[0] for row in downloaded(page, "Download")} > {*AWKWARD, "'=1+1", MARKUP} - {"=1+1"}
    expect(page.get_by_role("button", name="Download as CSV")).to_have_count(0)
    write(page, "Query", "MATCH (c:Case) DETACH DELETE c")
    press(page, "Run")
    expect(page.get_by_text("Queries are read-only")).to_be_visible()
    write(page, "Query", "UNWIND range(1, 20000) AS n RETURN n")
    press(page, "Run")
    expect(page.get_by_text("more rows than the cap of 10,000")).to_be_visible()
    choose(page, "Example questions", "Draw one case's chain")
    write(page, "$case", "007")
    press(page, "Run")
    expect(page.locator(".frame text", has_text='X-ray "chest"')).to_be_visible()

    choose(page, "Example questions", "Group cases by whether")
    choose(page, "$activity", "<b>")
    press(page, "Save, or use as a grouping")
    write(page, "Name of the query", "../out")
    page.get_by_role("button", name="Use as a grouping", exact=True).click()
    expect(page.get_by_text("cannot name a file")).to_be_visible()
    write(page, "Name of the query", "bold early")
    page.get_by_role("button", name="Use as a grouping", exact=True).click()
    expect(page.get_by_text("25 cases, 62.5% of the cohort")).to_be_visible()
    assert [row["cases"] for row in bench.json("outcomes", "bold early")["groups"]] == [25, 15]


def test_a_new_user_brings_data_defines_a_study_browses_and_asks(bench):
    with bench.app() as page:
        bring_data(page, bench)
        define_study(page, bench)
        browse(page)
        ask(page, bench)
        for name in ("Outcomes", "Clusters", "Fuzzy mining", "Watch"):
            press(page, name, "link")
            for tab in page.get_by_role("tab").all_inner_texts():
                press(page, tab, "tab")
        own = urlsplit(page.url).netloc
        assert {urlsplit(url).netloc for url in page.asked if url.startswith("http")} == {own}


def test_tabs_keep_their_own_results_and_a_load_from_the_command_appears(bench):
    bench.study("[careflows]\nmin_support = 2").load(log("AB", "AB", "AB", "AC", "AC"))
    with bench.app("careflows") as page:
        expect(page.get_by_text("2 careflows hold 5")).to_be_visible()
        other = page.context.new_page()
        other.goto("/careflows?support=3&study=../other.toml")
        expect(other.get_by_text("1 careflow holds 3")).to_be_visible()
        press(other, "Keep these phenotypes")
        assert "study=study.toml" in other.url
        press(page, "Sankey", "tab")
        expect(page.get_by_text("2 careflows hold 5")).to_be_visible()

        log("AB", "AB", "AB", "AC", "AC", "AC").to_csv(bench.folder / "later.csv", index=False)
        bench.run("load", "later.csv")
        press(page, "Table", "tab")
        assert "3" not in [cell for row in downloaded(page, "small counts protected") for cell in row]
        expect(page.get_by_text("2 careflows hold 6")).to_be_visible()
        page.get_by_text("The Cypher behind this").click()
        page.get_by_role("button", name="Open in the console").click(trial=True)
        page.get_by_role("button", name="Open in the console").press("Enter")  # it may still be sliding into place
        press(page, "Run")
        assert ['["A", "C"]', "3", "3"] in cells(page)

        (bench.folder / "study.toml").write_text("[pathway\n")
        press(page, "Careflows", "link")
        press(page, "Edit the study")
        expect(page.get_by_role("textbox", name="The study file")).to_have_value("[pathway\n")
