// Remove the record of a dataset that has nothing left.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
DETACH DELETE d
