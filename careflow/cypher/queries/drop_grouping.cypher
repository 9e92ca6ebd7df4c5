// Remove a grouping with its groups.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(:Grouping {name: $grouping})-[:HOLDS]->{0,1}(n)
DETACH DELETE n
