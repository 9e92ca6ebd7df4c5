// Remove the mined trees and the emptied groups of a dataset's studies.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset {name: $dataset})
MATCH (d)-[:HOLDS]->(:Study)-[:HOLDS]->(:Grouping)-[:HOLDS]->(n)
WHERE n:Prefix OR (n:Group AND NOT EXISTS { (n)<-[:IN_GROUP]-() })
DETACH DELETE n
