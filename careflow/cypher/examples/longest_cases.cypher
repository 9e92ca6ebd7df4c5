// Which cases last longest?
MATCH (c:Case {dataset: $dataset})<-[:OF]-(e:Event)
WITH c, count(*) AS events, max(coalesce(e.end, e.time).epochSeconds) - min(e.time.epochSeconds) AS seconds
RETURN c.id AS case, events, round(seconds / 86400.0, 2) AS days
ORDER BY days DESC, case
LIMIT 20
