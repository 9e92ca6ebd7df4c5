// How many cases start each month?
// $since = "1900-01-01"
MATCH (:Case {dataset: $dataset})-[:FIRST]->(e:Event)
WHERE date(e.time) >= date($since)
RETURN left(toString(date(e.time)), 7) AS month, count(*) AS cases
ORDER BY month
