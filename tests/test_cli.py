"""The commands, as they are typed."""

from tests.bench import log


def test_from_a_file_to_a_tree(bench):
    awkward = ["<b>[red]x", "line\nbreak", "=1+1"]
    log(*[["A", *awkward]] * 2, "AZ").set_axis(["Episode", "What", "When"], axis=1).to_csv(
        bench.folder / "my log.csv", index=False
    )
    bench.study()
    assert "Run `careflow load FILE` first" in bench.run("careflows", fails=True).stderr
    columns = ["--case", "Episode", "--activity", "What", "--time", "When"]
    assert bench.json("load", "my log.csv", *columns)["new_events"] == 10
    assert bench.run("careflows", "--min-support", "2", "--max-length", "4").stdout.splitlines()[:5] == [
        "3 cases",
        "└─ A  3",
        "   └─ <b>[red]x  2  (after 60 min)",
        "      └─ line\\nbreak  2  (after 60 min)",
        "         └─ =1+1  2  (after 60 min)  <- careflow 1",
    ]
    mined = bench.json("careflows", "--min-support", "0.5", "--families")
    assert (mined["cases"], mined["careflows"][0]["steps"], mined["similarity"]) == (3, ["A", *awkward], [[1]])
    assert len(bench.json("grid")["cells"]) == 80
    assert bench.json("lines")["lines"][0]["cases"] == bench.json("cohort")["attrition"][0]["remaining"] == 3
    assert "my log.csv" in bench.run("loads").stdout
    assert bench.json("forget", "--patient", "c2")["cases"] == 1


def test_init_writes_a_study_that_works_and_overwrites_none(bench):
    log("AB").to_csv(bench.folder / "log.csv", index=False)
    bench.run("init", "log.csv")
    workspace = bench.study((bench.folder / "study.toml").read_text())
    assert workspace.load("log.csv").record["events"] == 2
    assert "already exists" in bench.run("init", "log.csv", fails=True).stderr
