// A dataset's loads, oldest first.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})-[:HOLDS]->(l:Load)
RETURN properties(l) AS load
ORDER BY l.number
