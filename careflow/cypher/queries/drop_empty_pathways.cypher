// Remove the pathways that no case follows any more.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HAS_PATHWAY]->(p:Pathway {cases: 0})
DETACH DELETE p
