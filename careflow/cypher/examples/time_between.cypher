// How long is it from one activity to another?
// From a case's first of the one to its next of the other. Cases that never get there are left out.
// $from_activity = "Diagnosis"
// $to_activity = "First visit"
MATCH (c:Case {dataset: $dataset})<-[:OF]-(a:Event {activity: $from_activity})
WITH c, min(a.time.epochSeconds) AS start
MATCH (c)<-[:OF]-(b:Event {activity: $to_activity})
WHERE b.time.epochSeconds >= start
WITH c, min(b.time.epochSeconds - start) / 86400.0 AS days
RETURN count(*) AS cases, round(percentileCont(days, 0.5), 2) AS median_days, round(max(days), 2) AS most_days
