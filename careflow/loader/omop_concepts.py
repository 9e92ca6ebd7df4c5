"""From OMOP's concept ids to activities and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careflow.loader.cells import Column, Table, first_filled
from careflow.loader.columns import constant, repeated, with_columns
from careflow.loader.omop_tables import DEATH, Domain, concept_ids
from careflow.loader.reading import Reading


def _named(concepts: Column, names: Mapping[int, str]) -> tuple[Column, Column]:
    """Each concept's name, and "Concept 123" for those that have none. Concept 0 is blank in both."""
    ids = concept_ids(concepts)
    numbered = [f"Concept {concept}" if concept and concept not in names else None for concept in ids]
    known = pa.array([names.get(concept) for concept in ids], pa.string())
    return concepts.rewrite(known), concepts.rewrite(pa.array(numbered, pa.string()))


def labels(table: Table, columns: Sequence[str], names: Mapping[int, str]) -> Column:
    """The name of the concept in the first column, or else the source value in the second."""
    concepts, *values = (table.columns[name] for name in columns)
    known, numbered = _named(concepts, names)
    return replace(first_filled([known, *values, numbered]), type="text")


def activities(table: Table, domain: Domain, names: Mapping[int, str], reading: Reading) -> Column:
    """The concept's name. Rows of concept 0 are told apart by their source value."""
    if domain is DEATH:
        return constant(domain.label, len(table.lines))
    known, numbered = _named(table.columns[domain.concept_id], names)
    reading.note('rows whose concept has no name in the vocabulary, called "Concept ID"', numbered.filled.sum())
    unmapped, value = f"Unmapped {domain.label.lower()}", table.columns[domain.source_value]
    reading.note('rows with no concept, called "Unmapped ..."', (~known.filled & ~numbered.filled).sum())
    value = value.rewrite(pc.binary_join_element_wise(unmapped, value.texts, ": "))
    return first_filled([known, numbered, value, constant(unmapped, len(table.lines))])


def in_sets(table: Table, domain: Domain, sets: Mapping[str, set[int]], only: bool, reading: Reading) -> Table:
    """Give a row one event for each set that it is in, under the set's name. A death is always "Death"."""
    if not sets or domain is DEATH:
        return table
    concepts = table.columns[domain.concept_id]
    ids = concept_ids(concepts)
    inside = [np.flatnonzero(concepts.spread(np.isin(ids, list(members)), False)) for members in sets.values()]
    counts = np.bincount(np.concatenate(inside), minlength=len(table.lines))
    reading.note("rows in several concept sets, which give an event for each", (counts > 1).sum())
    reading.note("rows in no concept set, left out", only and (counts == 0).sum())
    rest = np.flatnonzero((counts == 0) & (not only))
    codes = np.repeat([*range(len(sets)), -1], [*map(len, inside), len(rest)])
    table = repeated(table, np.concatenate([*inside, rest]))
    named = Column("activity", codes, pa.array(list(sets)))
    return with_columns(table, {"activity": first_filled([named, table.columns["activity"]])})
