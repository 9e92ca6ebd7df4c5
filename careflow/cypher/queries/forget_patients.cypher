// Remove patients with their cases, their events and the pathways that no one else follows.
MATCH (patient:Patient {dataset: $dataset})
WHERE patient.id IN $ids
CALL (patient) {
  MATCH (patient)-[:HAS_CASE]->(c:Case)
  CALL (c) {
    MATCH (c)<-[:OF]-(e:Event)
    DETACH DELETE e
  }
  WITH c, [(c)-[:FOLLOWS]->(p:Pathway) | p] AS pathways
  DETACH DELETE c
  FOREACH (p IN pathways | SET p.cases = p.cases - 1)
  FOREACH (p IN [p IN pathways WHERE p.cases = 0] | DETACH DELETE p)
}
DETACH DELETE patient
