"""Follow a page of the manual."""

import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import chdir
from pathlib import Path

from typer.testing import CliRunner

from careflow import Workspace
from careflow.app.cli import cli
from careflow.study import Study

ROOT = Path(__file__).parents[1]


def blocks(page):
    """Each block's language and text, with the line that leads to it."""
    return re.findall(r"(?ms)^([^\n]*)\n\n```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


def shell(text):
    """What the lines print. Other programs, and `careflow db`, have tests of their own."""
    printed = ""
    for program, *words in (shlex.split(line, comments=True) for line in text.splitlines()):
        if program == "python":
            subprocess.run([sys.executable, *words], check=True)
        elif program == "careflow" and words[0] != "db":
            done = CliRunner().invoke(cli, words, catch_exceptions=False)
            assert done.exit_code == 0, done.output
            printed += done.stdout
    return " ".join(printed.split())


def follow(page, folder, save=None):
    """Run a page's blocks in a folder. Each line of a text block must be in what was last printed.

    save: writes the study, on a page that says to. Elsewhere a study is only checked.
    """
    printed, study, names = "", folder / "study.toml", {"workspace": Workspace(folder)}
    with chdir(folder):
        for lead, language, text in blocks(page):
            if language == "toml" and save:
                save(study.read_text(encoding="utf-8") + text if lead.startswith("Add") else text)
            elif language == "toml" and "secrets.toml" not in text:
                Study.parse(tomllib.loads(text))
            elif language == "text" and printed:
                assert [line for line in text.splitlines() if " ".join(line.split()) not in printed] == []
            elif language == "sh":
                printed = shell(text)
            elif language == "python":
                exec(text, names)
            elif language == "cypher":
                assert names["workspace"].query(text).rows
    names["workspace"].close()
