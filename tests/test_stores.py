"""Every store that a release has written still opens, whole.

`python -m tests.test_stores` writes the current format's store. Never write an earlier one again.
"""

import json
from datetime import date
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from careflow import Workspace
from careflow.cypher.store import FORMAT
from careflow.demo import tuberculosis
from tests.reference.graph import facts

STORES = Path(__file__).parent / "data" / "stores"


def contents(workspace):
    """Facts and history, and the results that rest on history."""
    cases, watch = workspace.cohort().cases["case"], workspace.watch()
    return {
        "facts": {case: held for (_, case), held in facts(workspace).items()},
        "loads": workspace.loads(),
        "clusters": dict(zip(cases, workspace.grouping("clusters"), strict=True)),
        "moved": sorted(watch.moved["case"]),
        "history": workspace.stored.kept_names(),
    }


def write():
    with TemporaryDirectory() as folder, Workspace(folder, "study.toml") as workspace:
        workspace.file.write_bytes((files("careflow.demo") / "tuberculosis.toml").read_bytes())
        for day in ("2022-12-31", "2023-06-30"):
            workspace.load(tuberculosis.registry(60, as_of=day), extract_date=date.fromisoformat(day))
            workspace.careflows(min_support=5)
            workspace.clusters()
            workspace.watch()
        held = contents(workspace) | {"study": workspace.file.read_text()}
        workspace.server.backup(STORES / f"format-{FORMAT}.dump")
        workspace.server.stop()
    (STORES / f"format-{FORMAT}.json").write_text(json.dumps(held, separators=(",", ":")))


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_format_opens(tmp_path, number):
    expected = json.loads((STORES / f"format-{number}.json").read_text())
    (tmp_path / "study.toml").write_text(expected.pop("study"))
    with Workspace(tmp_path) as workspace:
        try:
            workspace.server.restore(STORES / f"format-{number}.dump")
            workspace.database.write("drop_packs", dataset=workspace.study.dataset)  # so that all is derived afresh
            assert json.loads(json.dumps(contents(workspace))) == expected
        finally:
            workspace.server.stop()


if __name__ == "__main__":
    write()
