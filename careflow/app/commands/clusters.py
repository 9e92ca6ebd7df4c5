"""`careflow clusters`."""

from typing import Annotated

import typer

from careflow import StudyError
from careflow.app.terminal import AsJson, StudyFile, opened, show, show_table


def clusters(
    linkage: Annotated[
        str | None, typer.Option(help="complete, average, mcquitty, ward, ward.D or kmedoids.", metavar="NAME")
    ] = None,
    k: Annotated[int | None, typer.Option(help="The number of clusters, in place of the elbow.")] = None,
    distance: Annotated[str | None, typer.Option(help="levenshtein, normalised or lcs.", metavar="NAME")] = None,
    max_k: Annotated[int | None, typer.Option(help="Look for the elbow from 1 to this.")] = None,
    sample: Annotated[
        int | None, typer.Option(help="Cluster this many cases and assign the rest, which is approximate.")
    ] = None,
    bootstraps: Annotated[
        int | None, typer.Option(help="Rate each cluster's stability on this many resamples.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Cluster today's cohort afresh. Names may change.")] = False,
    compare: Annotated[bool, typer.Option("--compare", help="Compare the linkages, and store nothing.")] = False,
    transitions: Annotated[bool, typer.Option("--transitions", help="Also print each transition matrix.")] = False,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Cluster the pathways, and store the clusters as groups. `careflow outcomes clusters` gives their risks."""
    settings = {"k": k, "distance": distance, "max_k": max_k, "sample": sample}
    if compare:
        if linkage or bootstraps or refit or transitions:
            raise StudyError("--compare does not go with --linkage, --bootstraps, --refit or --transitions.")
        with opened(study) as workspace:
            comparison = workspace.compare_linkages(**settings)
        show(comparison, as_json)
        return
    with opened(study) as workspace:
        result = workspace.clusters(keep=True, refit=refit, linkage=linkage, bootstraps=bootstraps, **settings)
    show(result, as_json)
    if transitions and not as_json:
        for name in result.groups["name"]:
            matrix = result.matrix(name).reset_index(names="from \\ to", allow_duplicates=True)
            show_table(f"Transitions in cluster {name}", matrix)
