"""Real kills, loads at once, and the private store."""

import subprocess
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from careflow import DatabaseError, Workspace
from careflow.cypher import importer
from tests.bench import CAREFLOW, Bench, log
from tests.reference.graph import chains, check_pack, facts

CASES, EACH = 3000, 30
SIZES = """MATCH (c:Case {dataset: $dataset})
RETURN COUNT { (c)<-[:OF]-() } AS events, COUNT { (c)-[:FIRST]->()-[:NEXT*0..]->() } AS linked, count(*) AS cases"""


def write_extract(path, cases=range(CASES), events=range(EACH)):
    case, event = (grid.ravel() for grid in np.meshgrid(cases, events))
    pd.DataFrame(
        {"case": case, "activity": event % 3, "time": np.datetime64("2020-01-01") + event.astype("m8[D]")}
    ).to_csv(path, index=False)


def start_load(bench, file):
    return subprocess.Popen([*CAREFLOW, "load", file], cwd=bench.folder, stderr=subprocess.PIPE, text=True)


def wait_for_a_batch(workspace, loader):
    with workspace.database.session() as session:
        while not session.run(SIZES, dataset=workspace.study.dataset).value():
            assert loader.poll() is None
            time.sleep(0.02)


def check_cut_short_then_finished(workspace):
    answer = workspace.query(SIZES)
    [[events, linked, cases]] = answer.rows
    assert events == linked == EACH and cases < CASES and "incomplete" in answer.notes[-1]
    with pytest.raises(DatabaseError, match="cut short"):
        workspace.careflows()
    with pytest.raises(DatabaseError, match="cut short"):
        workspace.load(log("A"))
    assert workspace.load("extract.csv").record["new_cases"] == CASES - cases
    assert workspace.query(SIZES).rows == [[EACH, EACH, CASES]]
    assert [(load["number"], load["state"]) for load in workspace.loads()] == [(1, "finished")]
    assert workspace.careflows().cases == CASES


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A bench with a private server, in a path with spaces."""
    with Bench(tmp_path_factory.mktemp("my private store")) as bench:
        yield bench
    Workspace(bench.folder).server.stop()


def test_a_killed_loader(bench):
    workspace = bench.study()
    write_extract(bench.folder / "extract.csv")
    with start_load(bench, "extract.csv") as loader:
        wait_for_a_batch(workspace, loader)
        loader.kill()
    with workspace.database.locked(bench.dataset):
        time.sleep(1)  # a batch that was on its way is committed or dropped
    check_cut_short_then_finished(workspace)


def test_a_query_that_meets_a_load_sees_all_of_it(bench):
    workspace = bench.study()
    write_extract(bench.folder / "extract.csv")
    with start_load(bench, "extract.csv") as loader:
        wait_for_a_batch(workspace, loader)
        assert workspace.query(SIZES).rows == [[EACH, EACH, CASES]]


def test_a_load_that_cannot_be_repeated_can_be_abandoned(bench):
    def interrupt(task, done, total):
        if task == "Writing cases":
            raise KeyboardInterrupt

    workspace = bench.workspace(log("A"))
    workspace.progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        workspace.load(log("AB"))
    workspace = bench.workspace()
    workspace.load(log("A", "C"), abandon_unfinished=True)
    assert [load["state"] for load in workspace.loads()] == ["finished", "abandoned", "finished"]
    assert workspace.careflows().cases == 2


def test_two_loads_at_once(bench):
    workspace = bench.study()
    write_extract(bench.folder / "even.csv", range(1000), range(0, EACH, 2))
    write_extract(bench.folder / "odd.csv", range(1000), range(1, EACH, 2))
    for loader in [start_load(bench, "even.csv"), start_load(bench, "odd.csv")]:
        assert (loader.communicate()[1].count("Error"), loader.returncode) == (0, 0)
    assert workspace.query(SIZES).rows == [[EACH, EACH, 1000]]
    assert len(workspace.cohort().pathways) == 1


def test_the_importer_gives_the_graph_that_bolt_gives(private, neo4j, monkeypatch):
    names = ['X-ray "chest"', "a,b", "line\nbreak", "back\\slash\\", "é日本", "=1+1"]
    events = pd.DataFrame(
        {
            "case": ["007", "007", "7", "NA", "NA", 'a"b'],
            "patient": ["p", "p", "p", "q", "q", "r"],
            "activity": names,
            "time": [
                "2020-01-01",
                "2020-01-01T10:00:00.000250+05:45",
                "1920-03-01T00:00:01-03:00",
                *["2190-01-01T08:00"] * 3,
            ],
            "end": ["2020-01-02", "2020-01-01T11:00:00.5Z", "", "", "", ""],
            "value": ["1e-7", "", "3", "", "-2.5", ""],
            "event_id": list("abcdef"),
            "org:group": ["x", "", names[2], "", "", ""],
            "flag": [True, False, None, None, True, None],
            "blank": "",
            "case:Age in years": [1.5, 1.5, None, 80, 80, 3],
        }
    )
    people = pd.DataFrame({"who": ["p", "alone"], "sex": ["F", None]})
    study = {"sources": {"people": {"rows": "patients", "patient": "who", "attributes": "sex"}}}
    tasks = []
    monkeypatch.setattr(importer, "LEAST_EVENTS", 0)
    imported = private.enter_context(Workspace(private.folder, study, progress=lambda task, *_: tasks.append(task)))
    left_by_a_kill = private.folder / ".careflow" / "import-99999999-x"
    left_by_a_kill.mkdir(parents=True)
    imported.load(events, people)
    assert not left_by_a_kill.exists()
    assert "Importing" in tasks
    assert facts(imported) == facts(private.workspace(events, people, **study))
    assert imported.timelines() and "Reading chains" not in tasks
    check_pack(imported)
    assert imported.load(events, people).record["unchanged_events"] == 6
    assert imported.careflows(min_support=1).cases == 4


def test_a_killed_server(private):
    private.dataset += "2"
    workspace = private.study()
    workspace.server.start()
    write_extract(private.folder / "extract.csv")
    with start_load(private, "extract.csv") as loader:
        wait_for_a_batch(workspace, loader)
        psutil.Process(workspace.server.status().pid).kill()
        message = loader.communicate()[1]
    assert loader.returncode and "Run the command again" in message and "Traceback" not in message
    check_cut_short_then_finished(workspace)


def test_a_store_of_a_newer_format_is_refused_untouched(bench):
    workspace = bench.workspace(log("A"))
    with workspace.database.session() as session:
        session.run("MATCH (s:CareflowStore) SET s.format = s.format + 1").consume()
        try:
            for work in (
                lambda: workspace.load(log("AB")),
                workspace.careflows,
                lambda: workspace.forget(dataset=bench.dataset),
            ):
                with pytest.raises(DatabaseError, match="Upgrade careflow"):
                    work()
        finally:
            session.run("MATCH (s:CareflowStore) SET s.format = s.format - 1").consume()
    assert chains(workspace) == {"c0": ["A"]}
