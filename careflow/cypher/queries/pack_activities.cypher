// The activities that occur in a pack.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(p:Pack {name: $pack})
MATCH (p)-[:HOLDS]->(b:Block)
UNWIND b.activities AS activity
RETURN collect(DISTINCT activity) AS activities
