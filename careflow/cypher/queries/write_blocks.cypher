// Make or replace blocks of a pack.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(p:Pack {name: $pack})
UNWIND $blocks AS block
MERGE (p)-[:HOLDS]->(b:Block {number: block.number})
SET b = block
