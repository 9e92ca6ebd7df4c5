"""Run the walk in the docs as it is written, and then use the page on its workspace."""

import pandas as pd
from playwright.sync_api import expect

from careflow import Workspace
from tests.bench import log
from tests.manual import follow


def test_the_walk_and_its_page(bench):
    follow("docs/surveillance-walk.md", bench.folder, bench.study)
    workspace = bench.enter_context(Workspace(bench.folder))
    october, november = (pd.read_csv(bench.folder / f"worklist-{month}.csv") for month in ("october", "november"))
    assert october["new"].all() and november["risk"].is_monotonic_decreasing
    assert november["new"].tolist() == (~november["case"].isin(october["case"])).tolist()

    result = workspace.watch()  # December's second run
    assert set(result.worklist.query("new")["case"]) == set(result.worklist["case"]) - set(november["case"])
    assert "TB00" not in str(result.to_json()) + result._repr_html_()

    with bench.app("watch") as page:
        expect(page.get_by_text("not a medical device")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download all").click()
        assert pd.read_csv(download.value.path())["case"].tolist() == result.worklist["case"].tolist()
        views = {
            "Guidelines": "By site",
            "Trends": "Share of cases: 1",
            "Last load": "Cases that moved",
            "Model": "Calibration",
        }
        for tab, text in views.items():
            page.get_by_role("tab", name=tab).click()
            expect(page.get_by_text(text, exact=True).first).to_be_visible()
            expect(page.get_by_test_id("stException")).to_have_count(0)

    listed = result.worklist.iloc[0]
    workspace.forget(patients=[listed["patient"]])
    kept = [workspace.stored.kept(name) for name in workspace.stored.kept_names()]
    assert not any(listed["case"] in set(table.get("case", ())) for table in kept)


def test_a_load_tells_which_careflows_grew_or_are_new_and_which_cases_moved(bench):
    workspace = bench.study("[careflows]\nmin_support = 2\nmax_length = 2\n[watch.rules.r]\nstarts_with = 'A'")
    workspace.load(log("AB", "AB", "CD", "E"))
    assert workspace.watch().changes.empty
    workspace.load(log("AB", "AB", "CD", "E", "CD", "AB"))
    result = workspace.watch()
    columns = ["before", "now", "new_cases", "moved_in", "moved_out", "note"]
    assert result.changes[columns].to_numpy().tolist() == [
        [0, 2, 1, 1, 0, "new"],
        [2, 3, 1, 0, 0, ""],
        [2, 1, 0, 0, 1, ""],
    ]
    assert result.moved[["case", "from"]].to_numpy().tolist() == [["c2", "Other"]]  # which the load did not touch
    [rule] = bench.json("watch")["rules"]
    assert [rule[key] for key in ("name", "met", "broken", "not_yet_due")] == ["r", 3, 3, 0]


def test_a_study_with_no_settings_or_no_cases_can_be_watched(bench):
    result = bench.workspace(log("AB", "AC")).watch()
    assert result.to_json()["rules"] == [] and result.worklist.empty and result.verdicts().empty
    nobody = bench.workspace(
        cohort={"include": [{"activities": "A", "at_least": 5}]},
        pathway={"until": "1h"},
        outcomes={"bad": {"activities": "B", "ruled_out_by": "C"}},
        watch={"rules": {"r": {"occurs": "B"}}},
    ).watch()
    assert nobody.tables() == {} and nobody.to_json()["cases"] == 0


def test_relative_times_give_nothing_by_calendar(bench):
    events = pd.DataFrame({"case": list("aabb"), "activity": list("ABAB"), "time": [0, 1, 0, 9]})
    workspace = bench.workspace(
        events, source={"time_unit": "d"}, watch={"rules": {"r": {"occurs": "B", "within": "5d"}}}
    )
    result = workspace.watch()
    assert result.verdicts()["status"].tolist() == ["met", "broken"]
    assert result.as_of is None and result.trends.empty and not {"day", "period"} & set(result.verdicts())
