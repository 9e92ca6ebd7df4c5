// Replace the tree that a grouping was mined from. A prefix's parent is an earlier row, or -1.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HOLDS]->(grouping:Grouping {name: $grouping})
CALL (grouping) {
  MATCH (grouping)-[:HOLDS]->(old:Prefix)
  DETACH DELETE old
}
UNWIND $prefixes AS row
CREATE (grouping)-[:HOLDS]->(p:Prefix)
SET p = row.node, p.dataset = $dataset, p.study = $study
WITH collect(p) AS nodes
UNWIND range(0, size(nodes) - 1) AS i
WITH nodes[$prefixes[i].parent] AS parent, nodes[i] AS child, $prefixes[i] AS row
WHERE row.parent >= 0
CREATE (parent)-[arc:THEN]->(child)
SET arc = row.arc
