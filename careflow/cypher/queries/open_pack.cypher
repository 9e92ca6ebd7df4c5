// A pack's version. One that was made to another recipe starts again.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
MERGE (d)-[:HOLDS]->(p:Pack {name: $pack})
WITH p
CALL (p) {
  WITH p WHERE coalesce(p.recipe, '') <> $recipe
  SET p.recipe = $recipe, p.version = 0
  WITH p
  MATCH (p)-[:HOLDS]->(b:Block)
  DETACH DELETE b
}
RETURN p.version AS version
