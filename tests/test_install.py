"""The package works away from the checkout, and starts quickly."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from careflow import Workspace
from careflow.workspace.phenotypes import Phenotype
from tests.bench import log

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_loads_and_mines(bench, tmp_path_factory, origin):
    target = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", target, ROOT], check=True)
        [package] = target.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git repository")
    subprocess.run([*pip, "install", "--no-deps", "--target", target, package], check=True)

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(target)}
        return subprocess.check_output([sys.executable, *words], cwd=bench.folder, env=environment, text=True)

    assert Path(python("-c", "import careflow; print(careflow.__file__)").strip()).is_relative_to(target)
    bench.study()
    log("AB", "AB", "C").to_csv(bench.folder / "log.csv", index=False)
    python("-m", "careflow", "load", "log.csv")
    mined = json.loads(python("-m", "careflow", "careflows", "--min-support", "2", "--parallel", "--json"))
    assert [(flow["steps"], flow["cases"]) for flow in mined["careflows"]] == [(["A", "B"], 2)]


def test_a_notebook_can_show_the_signature_of_each_method():
    methods = [m for kind in (Workspace, Phenotype) for _, m in inspect.getmembers(kind, inspect.isfunction)]
    assert "-> 'Load'" in " ".join(str(inspect.signature(method)) for method in methods)


def test_the_command_starts_without_its_heavy_libraries():
    code = "import sys, careflow.app.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "numpy", "neo4j", "pydantic", "streamlit"} & set(loaded)


def test_a_query_on_current_pathways_needs_no_frame_library(bench):
    workspace = bench.study()
    workspace.load(log("AB", "AB"))
    workspace.cohort()
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import careflow.__main__"
    words = ["query", "MATCH (p:Pathway {dataset: $dataset}) RETURN p.cases AS cases"]
    printed = subprocess.check_output([sys.executable, "-c", code, *words], cwd=bench.folder, text=True).split()
    assert printed[2] == "2" and "neo4j" in printed and not {"pandas", "numpy", "pyarrow"} & set(printed)
