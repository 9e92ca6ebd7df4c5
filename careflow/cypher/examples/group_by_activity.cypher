// Group cases by whether they had an activity early
// Keep the days within the study's window, or the groups give away the outcome.
// $activity = "Metformin"
// $days = 30
MATCH (c:Case {dataset: $dataset})-[:FIRST]->(first:Event)
WITH c, EXISTS {
  (c)<-[:OF]-(e:Event {activity: $activity})
  WHERE e.time.epochSeconds - first.time.epochSeconds <= $days * 86400
} AS early
RETURN c.id AS case, CASE WHEN early THEN "Had it early" ELSE "Did not" END AS group
ORDER BY case
