// Record a load. An earlier one that is still unfinished has been given up.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $properties.dataset})
MERGE (d)-[:HOLDS]->(l:Load {number: $properties.number})
SET l = $properties
WITH d
MATCH (d)-[:HOLDS]->(earlier:Load {state: 'unfinished'})
WHERE earlier.number < $properties.number
SET earlier.state = 'abandoned'
