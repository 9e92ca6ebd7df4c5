// Remove the aggregates that no case has any longer.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(:Grouping {name: 'aggregates'})-[:HOLDS]->(a:Aggregate)
WHERE NOT EXISTS { (a)<-[:HAD]-() }
DETACH DELETE a
