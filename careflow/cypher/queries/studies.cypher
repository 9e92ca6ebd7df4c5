// A dataset's stored studies.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})-[:HOLDS]->(s:Study)
RETURN s.name AS name, s.settings AS settings, s.stamp AS stamp, s.recipe AS recipe
