"""`careflow cohort`."""

from careflow.app.terminal import AsJson, StudyFile, opened, show


def cohort(study: StudyFile = None, as_json: AsJson = False) -> None:
    """Check the study against the data: attrition, steps and unmapped activities."""
    with opened(study) as workspace:
        overview = workspace.overview()
    show(overview, as_json)
