"""The measurements behind the graph model, on the registry's whole pathways."""

from functools import partial

from benchmarks.common import heading, row, seconds
from benchmarks.workloads import Inputs
from careflow import Workspace

_CASES = "MATCH (c:Case {dataset: $dataset}) "
_PREFIXES = "UNWIND range(1, size(steps)) AS n WITH steps[..n] AS prefix, sum(cases) AS cases RETURN count(*)"
CHOICES = {
    "Count prefixes to length 10: along every chain, or over `Pathway` nodes": (
        _CASES + "MATCH path = (c)-[:FIRST]->()-[:NEXT*0..9]->(last) WHERE length(path) = 10 OR NOT (last)-[:NEXT]->() "
        "WITH [e IN nodes(path)[1..] | e.activity] AS steps, count(*) AS cases " + _PREFIXES,
        "MATCH (p:Pathway) WITH p.steps[..10] AS steps, sum(p.cases) AS cases " + _PREFIXES,
    ),
    "Link a grouping: to every case, or to every pathway": (
        "CREATE (g:Trial) WITH g " + _CASES + "CREATE (c)-[:TRIAL]->(g)",
        "CREATE (g:Trial) WITH g MATCH (p:Pathway) CREATE (p)-[:TRIAL]->(g)",
    ),
    "Reach every event's time: along `NEXT`, or by `OF`": (
        _CASES + "MATCH (c)-[:FIRST]->()-[:NEXT*0..]->(e) RETURN max(e.time)",
        _CASES + "MATCH (c)<-[:OF]-(e) RETURN max(e.time)",
    ),
}


def run(inputs: Inputs) -> None:
    heading("The graph model", "Seconds", "The former", "The latter, as careflow does")
    with inputs["registry"].whole.loaded() as workspace:

        def ask(text: str) -> None:
            with workspace.database.session() as session, session.begin_transaction(timeout=0) as transaction:
                transaction.run(text, dataset=workspace.study.dataset).consume()
                transaction.rollback()

        def events() -> None:
            with Workspace(workspace.folder) as afresh:
                afresh.timelines()

        workspace.cohort()
        for what, ways in CHOICES.items():
            row(what, *(seconds(partial(ask, text), 3) for text in ways))
        packed = seconds(events, 3)
        workspace.database.write("drop_packs", dataset=workspace.study.dataset)
        row("Have every event in Python: from the chains, or from the pack", seconds(events), packed)
