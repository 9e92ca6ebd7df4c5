// The cases that have aggregate events, each with the digest of them all that its first one carries.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(:Grouping {name: 'aggregates'})-[:HOLDS]->(:Aggregate)<-[had:HAD {position: 1}]-(c:Case)
RETURN collect(c.id) AS cases, collect(had._digest) AS digests
