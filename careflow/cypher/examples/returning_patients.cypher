// Which patients have more than one case?
MATCH (p:Patient {dataset: $dataset})-[:HAS_CASE]->(c:Case)
WITH p, count(c) AS cases
WHERE cases > 1
RETURN p.id AS patient, cases
ORDER BY cases DESC, patient
