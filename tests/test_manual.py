"""The demo, and the manual's examples as they are written."""

import re
import shutil

import pytest

from careflow import Workspace
from tests.bench import Bench, log
from tests.manual import ROOT, follow

PAGES = sorted(page.relative_to(ROOT).as_posix() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
FROM_NOTHING = ["README.md", "docs/tutorial.md", "docs/surveillance-walk.md"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's folder, with a private server, and what the command said."""
    with Bench(tmp_path_factory.mktemp("demo")) as bench:
        bench.callback(Workspace(bench.folder).server.stop)
        yield bench.folder, bench.json("demo", "--no-app")


def test_every_demo_study_gets_a_report(demo):
    folder, said = demo
    studies = {done["study"]: done for done in said["studies"]}
    assert studies["tuberculosis.toml"]["methods"] == ["careflows", "clusters", "watch"]
    assert studies["pancreatitis.toml"]["methods"] == ["fuzzy"] and len(studies) == 5
    for name, done in studies.items():
        html = (folder / done["report"]).read_text(encoding="utf-8")
        assert "Synthetic data" in html and "<svg" in html and not re.search(r"\bnan\b|NaN", html)
        assert ("Descriptive only" in html) == (name == "tuberculosis_paper.toml")


@pytest.mark.parametrize("page", [page for page in PAGES if page not in FROM_NOTHING])
def test_examples_run_in_the_demo(demo, page):
    folder = demo[0]
    if page == "docs/careflows.md":
        shutil.copy(ROOT / "careflow/cypher/queries/prefixes.cypher", folder)
    if page == "docs/monthly.md":
        (folder / "extract.csv").write_text("patient_id,activity,date,result\n00012345,Diagnosis,2025-06-02,\n")
        with Workspace(folder, {"dataset": "trial"}) as other:
            other.load(log("A"))
    follow(page, folder)


def test_the_readme_and_the_tutorial(demo, tmp_path, monkeypatch):
    address = Workspace(demo[0]).server.start()
    monkeypatch.setenv("NEO4J_URI", address.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", address.password)
    study = tmp_path / "study.toml"
    follow("docs/tutorial.md", tmp_path, lambda text: study.write_text(text, encoding="utf-8"))
    study.unlink()
    shutil.rmtree(tmp_path / "reports")
    follow("README.md", tmp_path)
    assert "Laboratory" in (tmp_path / "reports/study/report.html").read_text(encoding="utf-8")


def test_the_demo_overwrites_no_study(bench):
    bench.study()
    assert "already has study.toml" in bench.run("demo", "--no-app", fails=True).stderr


def test_every_link_leads_somewhere():
    broken = []
    for page in map(ROOT.joinpath, PAGES):
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if heading else []
            if not target.exists() or (heading and heading not in [t.lower().replace(" ", "-") for t in titles]):
                broken.append((page.name, file, heading))
    assert broken == []
