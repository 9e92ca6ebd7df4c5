// Remove a dataset's packs, and mark its studies as out of date. All are built again when next needed.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
CALL (d) {
  MATCH (d)-[:HOLDS]->(s:Study)
  SET s.stamp = ''
}
MATCH (d)-[:HOLDS]->(:Pack)-[:HOLDS]->{0,1}(n)
DETACH DELETE n
