// Which activities are commonest?
MATCH (c:Case {dataset: $dataset})<-[:OF]-(e:Event)
RETURN e.activity AS activity, count(*) AS events, count(DISTINCT c) AS cases
ORDER BY events DESC, activity
