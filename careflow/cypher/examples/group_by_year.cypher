// Group cases by the year that they started
MATCH (c:Case {dataset: $dataset})-[:FIRST]->(e:Event)
RETURN c.id AS case, e.time.year AS group
ORDER BY case
