"""The study's [clusters] table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from careflow.study.section import Section

MOST_CLUSTERS = 200

Distance = Literal["levenshtein", "normalised", "lcs"]
Linkage = Literal["complete", "average", "mcquitty", "ward", "ward.D", "kmedoids"]


class Clusters(Section):
    """How pathways are clustered."""

    linkage: Linkage = "complete"
    distance: Distance = "levenshtein"
    k: int | None = Field(None, ge=1, le=MOST_CLUSTERS)  # clusters in each stratum; without it, the elbow picks
    max_k: int = Field(20, ge=3, le=MOST_CLUSTERS)  # the elbow is looked for from 1 to here
    sample: int | None = Field(None, ge=2)  # cluster this many cases and assign the rest: approximate
    bootstraps: int = Field(0, ge=0, le=1000)  # resamples behind each cluster's stability
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def depth(self) -> int:
        """The largest k that has to be rated."""
        return max(self.max_k, self.k or 0)

    @model_validator(mode="after")
    def _sample_holds_k(self) -> Self:
        if self.sample and self.k and self.sample < self.k:
            raise ValueError(f"a sample of {self.sample} cases cannot give {self.k} clusters")
        return self
