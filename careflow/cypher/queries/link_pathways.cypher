// Move pathways into their groups of one grouping.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(:Grouping {name: $grouping})-[:HOLDS]->(g:Group)
UNWIND coalesce($links[g.name], []) AS key
MATCH (p:Pathway {_key: key})
USING INDEX p:Pathway(_key)
WITH g, p, [(p)-[link:IN_GROUP]->(old) WHERE old.grouping = $grouping | link] AS links
FOREACH (link IN links | DELETE link)
CREATE (p)-[:IN_GROUP]->(g)
