"""Use careflow as a user does: through a Workspace, the command and the browser."""

import json
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from uuid import uuid4

import pandas as pd

from careflow import Workspace

CAREFLOW = [sys.executable, "-m", "careflow"]


def log(*pathways):
    """A frame with one case a pathway and its steps an hour apart: log("ABC", "ABC", ["x", "y"])."""
    rows = [
        (f"c{case}", step, (datetime(2020, 1, 1, 8) + timedelta(hours=hour)).isoformat())
        for case, steps in enumerate(pathways)
        for hour, step in enumerate(steps)
    ]
    return pd.DataFrame(rows, columns=["case", "activity", "time"])


class Bench(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.dataset = uuid4().hex

    def workspace(self, *inputs, name=None, **study):
        """A workspace with these study settings, after loading the inputs. It has this test's dataset by default."""
        made = self.enter_context(Workspace(self.folder, {"dataset": self.dataset} | study, name=name))
        if inputs:
            made.load(*inputs)
        return made

    def fresh(self, *inputs, **study):
        """The same on a new dataset, as each example of a property test needs."""
        self.close()
        return self.workspace(*inputs, **study | {"dataset": uuid4().hex})

    def study(self, text="", file="study.toml"):
        """Write a study file, with this test's dataset in place of any that the text names."""
        text = re.sub(r"(?m)^dataset *=.*\n", "", text)
        (self.folder / file).write_text(f'dataset = "{self.dataset}"\n{text}', encoding="utf-8")
        return self.enter_context(Workspace(self.folder, file))

    def run(self, *arguments, fails=False):
        """Run the command in the folder. It must succeed, or with `fails` it must fail without a traceback."""
        done = subprocess.run(
            [*CAREFLOW, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
        )
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    @contextmanager
    def app(self, path="", *flags):
        """A Playwright page on the folder's app. Its `asked` lists every address it has asked for."""
        from playwright.sync_api import expect, sync_playwright

        with socket.create_server(("127.0.0.1", 0)) as probe:  # another test may be starting an app too
            port = str(probe.getsockname()[1])
        server = subprocess.Popen(
            [*CAREFLOW, "app", "--no-browser", "--port", port, *flags],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            url = next(match[0] for line in server.stderr if (match := re.search(r"http://127.0.0.1:\d+", line)))
            threading.Thread(target=lambda: sys.stderr.writelines(server.stderr), daemon=True).start()
            with sync_playwright() as playwright:
                found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
                browser = playwright.chromium.launch(executable_path=found)
                page = browser.new_context(viewport={"width": 1400, "height": 1000}, base_url=url).new_page()
                expect.set_options(timeout=60_000)
                page.set_default_timeout(60_000)
                page.asked = []
                page.on("request", lambda request: page.asked.append(request.url))
                page.goto(f"/{path}")
                yield page
        finally:
            server.kill()
            server.wait()
