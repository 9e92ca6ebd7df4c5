// What comes straight after an activity, and how soon?
// $activity = "Diagnosis"
MATCH (:Case {dataset: $dataset})<-[:OF]-(a:Event {activity: $activity})-[:NEXT]->(b:Event)
WITH b.activity AS next, (b.time.epochSeconds - a.time.epochSeconds) / 86400.0 AS days
RETURN next, count(*) AS times, round(percentileCont(days, 0.5), 2) AS median_days
ORDER BY times DESC, next
