"""The [fuzzy] section of a study."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from careflow.study.section import Names, Section


class FuzzySettings(Section):
    """How days become windows, windows become aggregates, and aggregates become a model."""

    similarity: float = Field(default=0.5, ge=0, le=1)  # lambda: days at least this alike share a window
    cut: NonNegativeFloat | None = None  # t: where the tree is cut; None takes the suggested one
    cuts: dict[str, NonNegativeFloat] = Field(default_factory=dict)  # t for single categories
    min_occurrences: int = Field(default=10, ge=1)  # rarer aggregates are noise
    max_days: int | None = Field(default=None, ge=1, le=3660)  # the longest observation period, in hospital days
    noise: float = Field(default=0.2, ge=0, le=1)  # the inductive miner's filter; 0 keeps all behaviour
    by: str | None = None  # the grouping that gives the subgroups
    steps: Names = ()  # the categories whose aggregates are steps under `pathway.aggregates`; by default all
    average_over: Literal["in_hospital", "admitted"] = "in_hospital"  # the denominator of long-term curves
    max_distinct: int = Field(default=10_000, ge=100, le=40_000)  # past this, a sample of windows is clustered
