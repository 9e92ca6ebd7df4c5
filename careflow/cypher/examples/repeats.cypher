// Which cases had an activity several times?
// $activity = "HbA1c"
// $times = 2
MATCH (c:Case {dataset: $dataset})<-[:OF]-(:Event {activity: $activity})
WITH c, count(*) AS times
WHERE times >= $times
RETURN c.id AS case, times
ORDER BY times DESC, case
