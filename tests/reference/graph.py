"""The facts in the graph, read node by node along the links, with a check that every chain is whole."""

import pandas as pd

from careflow import Workspace

CHAINS = """
MATCH (p:Patient {dataset: $dataset})
OPTIONAL MATCH (p)-[:HAS_CASE]->(c:Case)
OPTIONAL MATCH path = (c)-[:FIRST]->()-[:NEXT*0..]->(last) WHERE NOT (last)-[:NEXT]->()
RETURN p, c, coalesce(nodes(path)[1..], []) AS chain, COUNT { (c)<-[:OF]-() } AS owned
"""


def facts(workspace):
    """(patient's id, case's id) -> (patient, case, events), as maps. Times are text, so that offsets count."""

    def own(node):
        kept = {
            key: value for key, value in (node or {}).items() if key not in ("dataset", "id", "_serial", "_version")
        }
        return {key: value.isoformat() if hasattr(value, "isoformat") else value for key, value in kept.items()}

    found = {}
    for patient, case, chain, owned in workspace.query(CHAINS).rows:
        key = (patient["id"], case and case["id"])
        assert key not in found and len(chain) == owned, f"the chain of {key} is not whole"
        found[key] = (own(patient), own(case), [own(event) for event in chain])
    return found


def chains(workspace):
    """Each case's activities, along its chain."""
    return {case: [event["activity"] for event in events] for (_, case), (_, _, events) in facts(workspace).items()}


def check_pack(workspace):
    """What analyses read is what reading the chains afresh gives."""
    packed = workspace.timelines()
    workspace.database.write("drop_packs", dataset=workspace.study.dataset)
    with Workspace(workspace.folder, {"dataset": workspace.study.dataset}) as afresh:
        read = afresh.timelines()
    for ours, theirs in ((packed.cases, read.cases), (packed.events, read.events)):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
