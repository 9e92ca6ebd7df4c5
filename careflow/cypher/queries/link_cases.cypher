// Put cases on their pathways, each of which is stored once.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
UNWIND $pathways AS row
MERGE (p:Pathway {_key: row.key})
ON CREATE SET p.dataset = $dataset, p.study = $study, p.stratum = row.stratum, p.steps = row.steps
FOREACH (new IN CASE WHEN p.cases IS NULL THEN [p] ELSE [] END | CREATE (s)-[:HAS_PATHWAY]->(new))
WITH p, row
CALL (p, row) {
  UNWIND row.ids AS id
  MATCH (c:Case {id: id, dataset: $dataset})
  USING INDEX c:Case(id)
  WITH c, p
  WHERE NOT p IN [(c)-[:FOLLOWS]->(followed) | followed]
  CREATE (c)-[:FOLLOWS]->(p)
}
SET p.cases = COUNT { (p)<-[:FOLLOWS]-() }
