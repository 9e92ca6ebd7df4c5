// Record a grouping and its groups. A group that keeps its name keeps its links.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MERGE (s)-[:HOLDS]->(grouping:Grouping {name: $grouping})
SET grouping.settings = $settings
WITH grouping
CALL (grouping) {
  // Pair the stored groups with the new ones by name.
  UNWIND [(grouping)-[:HOLDS]->(g:Group) | {name: g.name, old: g}] + [g IN $groups | {name: g.name, new: g}] AS row
  RETURN row.name AS name, collect(row.old)[0] AS old, collect(row.new)[0] AS new
}
WITH grouping, old, new {.*, dataset: $dataset, study: $study, grouping: $grouping} AS new
CALL (old, new) { WITH * WHERE new IS NULL DETACH DELETE old }
CALL (old, new) { WITH * WHERE new IS NOT NULL SET old = new }
CALL (grouping, old, new) { WITH * WHERE old IS NULL CREATE (grouping)-[:HOLDS]->(g:Group) SET g = new }
