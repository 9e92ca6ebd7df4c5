"""The study's [report] table."""

from careflow.study.section import Names, Section


class ReportSettings(Section):
    """What `careflow run` compares, and whether its report protects small counts."""

    groupings: Names | None = None  # whose outcomes are compared; by default the study's careflows and clusters
    exact_counts: bool = False  # no count is hidden or rounded, so the report is not fit to pass on
