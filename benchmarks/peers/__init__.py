"""careflow beside other programs on the same work."""

from benchmarks.common import heading, row
from benchmarks.peers import clusters, files, mining, outcomes
from benchmarks.workloads import Inputs


def run(inputs: Inputs, workloads: list[str], rscript: str, sequenzo: str) -> None:
    """Each module yields the work, the peer, careflow's seconds and the peer's."""
    heading("Peers", "Work", "Peer", "careflow, s", "Peer, s", "Ratio")
    for races in (files.races(inputs), mining.races(inputs, workloads), outcomes.races(inputs)):
        for work, peer, ours, theirs in races:
            row(work, peer, ours, theirs, theirs / ours)
    clusters.run(inputs, workloads, rscript, sequenzo)
