// The cases of these patients.
MATCH (p:Patient {dataset: $dataset})-[:HAS_CASE]->(c:Case)
WHERE p.id IN $ids
RETURN collect(c.id) AS cases
