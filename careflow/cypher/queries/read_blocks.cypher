// A pack's blocks: those with these numbers, or all.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(p:Pack {name: $pack})
MATCH (p)-[:HOLDS]->(b:Block)
WHERE $numbers IS NULL OR b.number IN $numbers
WITH b ORDER BY b.number
RETURN b.number AS number, b.cases AS cases, b.rows AS rows
