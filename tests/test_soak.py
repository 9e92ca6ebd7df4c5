"""Loads, queries and three browser tabs at once, while the server is killed and stopped under them."""

import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil

from careflow import DatabaseError, Workspace
from tests.bench import CAREFLOW, Bench, log
from tests.browsing import press, settle
from tests.reference.graph import chains
from tests.servers import posix_only

MONTH, LOADS = ["ABC", "ABD", "AC", "DDB"] * 10, 4
QUESTIONS = {
    "facts": "MATCH (c:Case {dataset: $dataset}) WHERE (c)-[:FIRST]->()-[:NEXT]->() RETURN count(c)",
    "groups": "MATCH (p:Pathway {dataset: $dataset})-[:IN_GROUP]->(:Group {grouping: 'careflows'}) RETURN sum(p.cases)",
}
TABS = {
    "Data": r"In the cohort\s+(\d+)",
    "Careflows": r"of the cohort's (\d+) cases",
    "Clusters": r"the cohort's (\d+) cases",
}


class Soak:
    def __init__(self, bench):
        self.bench, self.workspace = bench, bench.study("[clusters]\nk = 2\n")
        self.loaded, self.over, self.answered, self.stopped = 0, threading.Event(), set(), set()

    def load(self, month):
        """Each extract repeats the cases of the one before. A load that fails is run again, as its message says."""
        events = log(*MONTH * month)
        events[events["case"].str[1:].astype(int) >= len(MONTH) * (month - 2)].to_csv(
            self.bench.folder / "month.csv", index=False
        )
        for _ in range(3):
            done = subprocess.run(
                [*CAREFLOW, "load", "month.csv"], cwd=self.bench.folder, capture_output=True, text=True
            )
            if not done.returncode:
                self.loaded = len(MONTH) * month
                return
            assert "Run the command again" in done.stderr and "Traceback" not in done.stderr, done.stderr
        raise AssertionError(done.stderr)

    def load_all(self):
        try:
            for month in range(2, LOADS + 1):
                self.load(month)
        finally:
            self.over.set()

    def check(self, who, count):
        """An answer holds whole loads, and all that had ended when it was asked for. None is a plain error."""
        least = self.loaded
        if (cases := count()) is not None:
            assert cases >= least and cases % len(MONTH) == 0, (who, cases, least)
            self.answered.add((who, cases))

    def ask(self, who):
        def count():
            try:
                if who not in QUESTIONS:
                    return self.workspace.careflows(keep=False).cases
                answer = self.workspace.query(QUESTIONS[who])
                return None if answer.notes else answer.rows[0][0]
            except DatabaseError:
                return None

        self.check(who, count)

    def keep_asking(self, who):
        while not self.over.wait(1):
            self.ask(who)

    def look(self, name, tab):
        def count():
            press(tab, "Report", "link")
            press(tab, name, "link")
            tab.get_by_role("heading", name=name).or_(tab.get_by_test_id("stAlertContentError")).first.wait_for()
            settle(tab)
            found = re.search(TABS[name], tab.get_by_test_id("stMain").inner_text())
            assert found or tab.get_by_test_id("stAlertContentError").count()
            return found and int(found[1])

        self.check(name, count)

    def restart(self, cases, how):
        """Once so many cases are in, wait for the next load to begin writing."""
        with Workspace(self.bench.folder) as watcher:
            while not self.over.wait(0.02):
                try:
                    if self.loaded >= cases and len(watcher.loads()) > cases // len(MONTH):
                        getattr(psutil.Process(watcher.server.status().pid), how)()
                        self.stopped.add(how)
                        return
                except DatabaseError:
                    pass

    def restart_twice(self):
        self.restart(len(MONTH), "kill")
        self.restart(2 * len(MONTH), "terminate")


@posix_only
def test_nothing_is_lost_and_no_answer_is_stale(tmp_path):
    askers = [*QUESTIONS, "mining"]
    with Bench(tmp_path) as bench:
        soak = Soak(bench)
        bench.callback(soak.workspace.server.stop)
        soak.load(1)
        soak.workspace.careflows()
        with bench.app() as first, ThreadPoolExecutor(5) as pool:
            tabs = dict(zip(TABS, [first, first.context.new_page(), first.context.new_page()], strict=True))
            for tab in tabs.values():
                tab.goto("/")
                settle(tab)
            work = [pool.submit(soak.load_all), pool.submit(soak.restart_twice)]
            work += [pool.submit(soak.keep_asking, who) for who in askers]
            while not soak.over.wait(1):
                for name, tab in tabs.items():
                    soak.look(name, tab)
            for part in work:
                part.result()
            for name, tab in tabs.items():
                soak.look(name, tab)
        for who in askers:
            soak.ask(who)

        assert soak.stopped == {"kill", "terminate"}
        assert {(who, LOADS * len(MONTH)) for who in [*askers, *TABS]} <= soak.answered
        assert len({cases for _, cases in soak.answered}) > 2
        assert chains(soak.workspace) == {f"c{n}": list(steps) for n, steps in enumerate(MONTH * LOADS)}
        assert {load["state"] for load in soak.workspace.loads()} == {"finished"}
