// What values were recorded, by activity?
MATCH (:Case {dataset: $dataset})<-[:OF]-(e:Event)
WHERE e.value IS NOT NULL
RETURN e.activity AS activity, count(*) AS n, min(e.value) AS least, percentileCont(e.value, 0.5) AS median,
       max(e.value) AS most
ORDER BY activity
