// Say which data a study's results are for. With a blank stamp, the next command refreshes them.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
SET s.stamp = $stamp
