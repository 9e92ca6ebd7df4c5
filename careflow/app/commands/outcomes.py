"""`careflow outcomes`."""

from typing import Annotated

import typer

from careflow.app.terminal import AsJson, StudyFile, opened, show

GROUPINGS = "careflows, families, largest_family, clusters, an attribute, or a query that returns case and group."


def outcomes(
    grouping: Annotated[str, typer.Argument(help=GROUPINGS)],
    covariate: Annotated[
        list[str] | None, typer.Option(help="Adjust for this attribute. Repeat it for several.", metavar="NAME")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="The group that hazard ratios are against.", metavar="GROUP")
    ] = None,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Compare groups on risk, survival, biomarkers and attributes."""
    with opened(study) as workspace:
        result = workspace.outcomes(grouping, covariates=covariate or None, reference=reference)
    show(result, as_json)
