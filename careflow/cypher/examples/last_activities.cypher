// What do cases end with?
MATCH (:Case {dataset: $dataset})<-[:OF]-(e:Event)
WHERE NOT (e)-[:NEXT]->()
RETURN e.activity AS activity, count(*) AS cases
ORDER BY cases DESC, activity
