// A grouping's groups in order, each with its pathways.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(:Grouping {name: $grouping})-[:HOLDS]->(g:Group)
RETURN g.name AS name, [(p)-[:IN_GROUP]->(g) | p._key] AS keys
ORDER BY g.rank
