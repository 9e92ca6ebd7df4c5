// Record a study's settings, and what its results are up to date with.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
MERGE (d)-[:HOLDS]->(s:Study {name: $study})
SET s.dataset = $dataset, s.settings = $settings, s.stamp = $stamp, s.recipe = $recipe
