// The stored ones among these cases, with their attributes.
UNWIND $ids AS id
MATCH (p:Patient)-[:HAS_CASE]->(c:Case {id: id, dataset: $dataset})
USING INDEX c:Case(id)
RETURN collect(c {.*, case: id, patient: p.id, _events: COUNT { (c)<-[:OF]-() }}) AS cases
