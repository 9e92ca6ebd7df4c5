// Where are the long gaps in care?
// $days = 180
MATCH (c:Case {dataset: $dataset})<-[:OF]-(a:Event)-[:NEXT]->(b:Event)
WITH c, a, b, duration.inDays(a.time, b.time).days AS days
WHERE days > $days
RETURN c.id AS case, a.activity AS after, b.activity AS before, days
ORDER BY days DESC, case
