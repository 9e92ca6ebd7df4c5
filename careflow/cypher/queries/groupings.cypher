// A study's stored groupings.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(g:Grouping)
RETURN g.name AS name, g.settings AS settings
