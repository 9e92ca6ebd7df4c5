// Record that a pack is whole for a version of the dataset.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(p:Pack {name: $pack})
SET p.version = $version
