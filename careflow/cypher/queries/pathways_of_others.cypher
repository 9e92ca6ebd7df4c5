// The pathways that someone other than these patients follows.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HAS_PATHWAY]->(p:Pathway)
WHERE EXISTS { (p)<-[:FOLLOWS]-()<-[:HAS_CASE]-(other WHERE NOT other.id IN $ids) }
RETURN collect(p._key) AS keys
