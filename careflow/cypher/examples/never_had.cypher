// Which cases never had an activity?
// $activity = "First visit"
MATCH (c:Case {dataset: $dataset})
WHERE NOT EXISTS { (c)<-[:OF]-(:Event {activity: $activity}) }
RETURN c.id AS case
ORDER BY case
