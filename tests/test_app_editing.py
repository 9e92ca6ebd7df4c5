"""What stands behind the app's forms, uploads and figures."""

import random
import threading
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from careflow import InputError, StudyError
from careflow.app.charts import flows
from careflow.app.pages import jobs
from careflow.workspace import editing, profile, uploads
from careflow.workspace.editing import Draft
from tests.bench import log

RULE = {"attribute": "age", "min": 18}
WRITTEN = [
    '# top\n[pathway]\nuntil = "9d"  # mine\norder = ["B", "A"]\n\n[[cohort.include]]\nactivities = "A"  # rule\n',
    '# top\npathway = { until = "9d", order = ["B", "A"] }  # mine\ncohort.include = [{ activities = "A" }]  # rule\n',
    '# top\npathway.until = "9d"  # mine\npathway.order = ["B", "A"]\n'
    '[cohort]\ninclude = [\n  { activities = "A" },  # rule\n]\n',
    '# top\n[[cohort.include]]\nactivities = "A"  # rule\n'
    '[pathway]\nuntil = "9d"  # mine\norder = ["B", "A"]\n[cohort]\n',
]


@pytest.mark.parametrize("text", WRITTEN)
def test_an_edit_keeps_all_that_it_does_not_name(tmp_path, text):
    file, name = tmp_path / "study.toml", 'a.b "c"\n'
    file.write_text(text)
    draft = Draft.of(file).set(("pathway", "until"), "30d").set(("pathway", "drop"), [name]).set(("title",), "T")
    draft = draft.add(("cohort", "include"), RULE).add(("cohort", "exclude"), RULE).remove(("cohort", "exclude"), 0)
    draft = draft.add(("cohort", "exclude"), RULE).set(("outcomes", name), {"activities": []})
    draft.set(("outcomes", name, "activities"), ["D"]).set(("pathway", "keep"), None).save()
    assert Draft.of(file).settings == {
        "title": "T",
        "pathway": {"until": "30d", "order": ["B", "A"], "drop": [name]},
        "cohort": {"include": [{"activities": "A"}, RULE], "exclude": [RULE]},
        "outcomes": {name: {"activities": ["D"]}},
    }
    assert all(comment in file.read_text() for comment in ("# top", "# mine", "# rule"))


def test_saving_overwrites_nothing_unseen(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text("")
    draft = Draft.of(file).set(("title",), "mine")
    with pytest.raises(StudyError, match="unknown key"):
        draft.set(("nonsense",), 1).save()
    file.write_text("# theirs")
    with pytest.raises(StudyError, match="changed elsewhere"):
        draft.save()
    with pytest.raises(StudyError, match="taken"):
        draft.named("study")
    with pytest.raises(InputError, match="cannot name a file"):
        draft.named("../out")
    assert editing.keep_table(draft, "c.csv", b"activity,x\nA,B\n").get(("pathway", "level")) == "x"
    assert editing.keep_table(draft, "../c.csv", b"activity,y\nA,B\n").get(("pathway", "classification")) == "c 2.csv"
    with pytest.raises(InputError, match="no column"):
        editing.keep_table(draft, "d.csv", b"a,b\n1,2\n")
    assert {path.name for path in tmp_path.iterdir()} == {"study.toml", "c.csv", "c 2.csv"}
    assert file.read_text() == "# theirs"


@pytest.mark.parametrize("name", ["../../x.csv", "..\\..\\x.csv", "/x.csv", "C:x.csv", "..", "NUL.csv", "é" * 300])
def test_an_upload_stays_in_the_workspace_and_goes_again(tmp_path, name):
    with pytest.raises(KeyError), uploads.staged(tmp_path, {name: b"data"}) as [path]:
        assert path.resolve().parents[2] == tmp_path.resolve() and path.read_bytes() == b"data"
        raise KeyError
    assert list(tmp_path.iterdir()) == []


def test_a_new_study_never_loads_into_a_dataset_that_exists(bench):
    workspace = bench.workspace(log("AB"), dataset=f"x{bench.dataset}")
    files = {f"x{bench.dataset}.csv": log("CD").to_csv(index=False).encode()}
    draft = uploads.drafted(workspace, files).named("second")
    assert uploads.load(workspace, draft, files).dataset == f"x{bench.dataset}_2"
    assert profile.profile(workspace).activities.to_dict() == {"A": 1, "B": 1}


def test_a_job_goes_on_unwatched_is_joined_and_has_its_own_progress():
    go = threading.Event()

    def work(number):
        jobs.progress("Counting", number, 9)
        go.wait()
        return number

    one, again, other = (jobs.start("Work", work, number) for number in (1, 1, 2))
    go.set()
    assert one is again and [job.outcome.result(30) for job in (one, other)] == [1, 2]
    assert (one.at, other.at) == (("Counting", 1, 9), ("Counting", 2, 9))


@pytest.fixture
def scattered(bench):
    """A few hundred random cases, with their events at random hours."""
    dice = random.Random(1)
    events = log(*(dice.choices(["<b>", "a&b", "x\x01", "D"], k=dice.randint(1, 6)) for _ in range(400)))
    events["time"] = pd.Timestamp("2020-01-01 08:00") + pd.to_timedelta(dice.sample(range(9999), len(events)), "h")
    return bench.workspace(events), events.sort_values("time")


def test_timings_agree_with_a_plain_count(scattered):
    workspace, events = scattered
    chosen = workspace.phenotype("careflows", workspace.grouping("careflows").cat.categories[0])
    events["seconds"] = (events["time"] - events.groupby("case")["time"].transform("min")).dt.total_seconds()
    firsts, own = events.drop_duplicates(["case", "activity"]), set(chosen.members()["case"])
    for row in chosen.timings().itertuples():
        taken = firsts[(firsts["activity"] == row.step) & (firsts["case"].isin(own) != (row.group == "The rest"))]
        assert [row.q1, row.median, row.q3] == pytest.approx(np.percentile(taken["seconds"], [25, 50, 75]))
        assert row.share == len(taken) / (400 - len(own) if row.group == "The rest" else len(own))


def test_the_sankey_and_the_sunburst_count_what_was_mined(scattered):
    workspace, events = scattered
    result = workspace.careflows(keep=False, min_support=1)
    assert len(result.careflows) > 150
    pathways = events.groupby("case")["activity"].agg(list)

    def titles(svg):
        return [title.text for title in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}title")]

    third = sum(steps[2:3] == ["<b>"] for steps in pathways)
    assert f"Step 3, <b>: {third} cases, {third / 400:.1%} of the cohort" in titles(flows.sankey(result, most=999))
    both = sum(steps[:2] == ["a&b", "<b>"] for steps in pathways)
    root = result.nodes.index[(result.nodes["step"] == ("a&b",)) & (result.nodes["parent"] == 0)][0]
    for drawn in (flows.sunburst(result), flows.sunburst(result, root=root)):
        assert f"a&b → <b>: {both} cases, {both / 400:.1%} of the cohort" in titles(drawn)
