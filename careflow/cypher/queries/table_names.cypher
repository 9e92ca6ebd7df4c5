// The names of the tables in a study's history.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(h:History)
RETURN h.name AS name
ORDER BY name
