// Draw one case's chain of events
// With no id, the first case is drawn.
// $case = ""
MATCH (c:Case {dataset: $dataset})
WHERE $case IN ["", c.id]
WITH c ORDER BY c.id LIMIT 1
MATCH chain = (:Patient)-[:HAS_CASE]->(c)-[:FIRST]->()-[:NEXT*0..]->(last)
WHERE NOT (last)-[:NEXT]->()
RETURN chain
