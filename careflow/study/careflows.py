"""The study's [careflows] table."""

from fractions import Fraction
from math import ceil
from typing import Literal

from pydantic import Field, field_validator

from careflow.study.section import Section


class CareflowSettings(Section):
    """How careflows are mined, shown and gathered into families."""

    min_support: float = Field(10, gt=0, le=2**53)  # a number of cases, or below 1 a fraction of the cohort
    max_length: int = Field(5, ge=1, le=100_000)
    parallel: bool = False
    parallel_share: float = Field(0, ge=0, le=0.5)  # the least share of a pair's cases in its rarer order
    view: int | None = Field(None, ge=1)  # cut the mined tree to this many steps
    similarity: Literal["jaccard", "edit"] = "jaccard"
    family_threshold: float = Field(0.7, ge=0, le=1)

    @field_validator("min_support")
    @classmethod
    def _count_or_fraction(cls, value: float) -> float:
        if value >= 1 and value != int(value):
            raise ValueError("give a whole number of cases, or a fraction below 1")
        return int(value) if value >= 1 else value

    def support(self, cohort: int) -> int:
        """The least number of cases. The fraction is read as typed: 0.07 of 100 is 7."""
        if self.min_support >= 1:
            return int(self.min_support)
        return max(1, ceil(Fraction(str(self.min_support)) * cohort))
