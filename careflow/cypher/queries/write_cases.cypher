// Make or update cases and their patients.
UNWIND range(0, size($ids) - 1) AS row
MERGE (p:Patient {id: $patients[row], dataset: $dataset})
MERGE (c:Case {id: $ids[row], dataset: $dataset})
SET c = coalesce($attributes[row], {})
SET c.id = $ids[row], c.dataset = $dataset, c._serial = $serials[row], c._version = $version
MERGE (p)-[:HAS_CASE]->(c)
