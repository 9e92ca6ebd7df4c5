// Remove these cases with their events, and the patients who then have no case.
UNWIND $ids AS id
MATCH (p:Patient)-[:HAS_CASE]->(c:Case {id: id, dataset: $dataset})
USING INDEX c:Case(id)
CALL (c) {
  MATCH (c)<-[:OF]-(e:Event)
  DETACH DELETE e
}
DETACH DELETE c
WITH DISTINCT p
WHERE NOT EXISTS { (p)-[:HAS_CASE]->() }
DETACH DELETE p
