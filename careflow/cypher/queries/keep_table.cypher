// Store a table of a study's history, as Parquet.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MERGE (s)-[:HOLDS]->(h:History {name: $name})
SET h.data = $data
