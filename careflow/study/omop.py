"""[source.omop]: what to take from a folder in the OMOP Common Data Model."""

from typing import Annotated, Literal

from pydantic import Field

from careflow.study.section import Section

Domain = Literal["visits", "conditions", "drugs", "procedures", "measurements", "death"]
ConceptIds = tuple[Annotated[int, Field(ge=0, lt=2**53)], ...]


class ConceptSet(Section):
    """Concepts whose rows all become one activity, called by the set's name."""

    concepts: ConceptIds = Field(min_length=1)
    exclude: ConceptIds = ()
    descendants: bool = True  # of the concepts, and of the excluded ones


class Omop(Section):
    """With no settings: every table that is there, one case a person, and concept names as activities."""

    tables: tuple[Domain, ...] | None = Field(None, min_length=1)
    case: Literal["person", "visit"] = "person"
    concept_sets: dict[Annotated[str, Field(pattern=r"\S")], ConceptSet] = Field(default_factory=dict)
    only_concept_sets: bool = False  # leave out the rows in no set, except deaths
