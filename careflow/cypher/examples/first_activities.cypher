// What do cases start with?
MATCH (:Case {dataset: $dataset})-[:FIRST]->(e:Event)
RETURN e.activity AS activity, count(*) AS cases
ORDER BY cases DESC, activity
