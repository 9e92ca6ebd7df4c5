// Keep a slow result for other processes, in place of the last of its name. It goes whenever packs are dropped.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
MERGE (d)-[:HOLDS]->(p:Pack {name: $pack})
SET p.recipe = $recipe, p.data = $data
