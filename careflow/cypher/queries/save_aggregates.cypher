// Record a study's aggregates and their settings. An aggregate that keeps its name keeps its links.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MERGE (s)-[:HOLDS]->(g:Grouping {name: 'aggregates'})
SET g.settings = $settings
WITH g
UNWIND $aggregates AS row
MERGE (g)-[:HOLDS]->(a:Aggregate {category: row.category, name: row.name})
SET a += row, a.dataset = $dataset, a.study = $study
RETURN row.category AS category, row.name AS name, elementId(a) AS id
