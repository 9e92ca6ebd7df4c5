// Remove a batch of what a dataset has left once its cases are gone, from the leaves inward.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
CALL (d) {
  MATCH (n:Patient {dataset: $dataset}) RETURN n
  UNION ALL
  MATCH (d)-[:HOLDS|HAS_PATHWAY]->+(n) WHERE NOT EXISTS { (n)-[:HOLDS|HAS_PATHWAY]->() } RETURN n
}
WITH n LIMIT 20000
DETACH DELETE n
RETURN count(*) AS removed
