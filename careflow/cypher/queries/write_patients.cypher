// Set patients' attributes, and mark their cases as touched.
UNWIND range(0, size($ids) - 1) AS row
MERGE (p:Patient {id: $ids[row], dataset: $dataset})
SET p += coalesce($attributes[row], {})
WITH p
MATCH (p)-[:HAS_CASE]->(c:Case)
SET c._version = $version
