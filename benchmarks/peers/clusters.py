"""Complete linkage, from each case's pathway in memory to a tree. Each runs in a process of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.common import heading, program, row
from benchmarks.peers.mining import pathways
from benchmarks.workloads import Inputs

RUNNERS = Path(__file__).with_name("runners.py")
NAMES = {
    "adist": "R's `adist` and `hclust`",
    "traminer": "TraMineR with fastcluster",
    "sequenzo": "Sequenzo",
    "fastcluster": "rapidfuzz, then fastcluster",
}
_MISSING = 3  # a runner's exit code when its library is not installed


def _measured(runner: list[object], name: str, file: Path) -> tuple[float, float] | None:
    """The seconds that a runner prints last, and its peak GB."""
    try:
        cost = shutil.which(str(runner[0])) and program(file.parent, *runner, name, file, "complete")
    except subprocess.CalledProcessError as error:
        if error.returncode != _MISSING:
            raise
        return None
    return (float(cost.printed.split()[-1]), cost.own) if cost else None


def run(inputs: Inputs, workloads: list[str], rscript: str, sequenzo: str) -> None:
    """Only fastcluster is given distinct pathways. The others hold every case, so they run on small registries."""
    python, r = [sys.executable, RUNNERS], [rscript, RUNNERS.with_suffix(".R")]
    runners = {"adist": r, "traminer": r, "sequenzo": [sequenzo, RUNNERS], "fastcluster": python}
    races = [("small", inputs["small"], ["adist"]), ("registry", inputs.registry(20_000), list(NAMES)[1:])]
    races += [(name, inputs[name], ["fastcluster"]) for name in workloads if name not in ("small", "inpatient")]
    heading("Clusters", "Workload", "Cases", "Distinct", "careflow, s", "GB", "Peer", "Peer, s", "GB", "Ratio")
    file = inputs.made / "pathways.txt"
    for name, workload, peers in races:
        cases = pathways(workload)
        for part in ([*cases[:20], max(cases, key=len)], cases):  # the first compiles, after an install
            file.write_text("\n".join(map("\t".join, part)), encoding="utf-8")
            ours = _measured(python, "careflow", file)
        assert ours
        for peer in peers:
            theirs = _measured(runners[peer], peer, file)
            against = [*theirs, theirs[0] / ours[0]] if theirs else ["not installed"]
            row(name, len(cases), len(set(cases)), *ours, NAMES[peer], *against)
