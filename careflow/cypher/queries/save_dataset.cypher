// Record a dataset's state.
MATCH (s:CareflowStore)
MERGE (s)-[:HOLDS]->(d:Dataset {name: $properties.name})
SET d = $properties
