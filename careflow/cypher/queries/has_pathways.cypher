// Whether a study has any pathway yet.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
RETURN EXISTS { (s)-[:HAS_PATHWAY]->() } AS any
