// These cases' events as one list a column, with times as integers: the driver is slow on rows and on dates.
UNWIND range(0, size($ids) - 1) AS row
MATCH (c:Case {id: $ids[row], dataset: $dataset})
USING INDEX c:Case(id)
MATCH (c)<-[:OF]-(e:Event)
WITH collect(row) AS cases, collect(e) AS events, collect(e.time) AS times
WITH *, CASE WHEN $ends THEN [e IN events | e.end] ELSE [] END AS ends
RETURN cases,
       [t IN times | t.epochSeconds * 1000000 + t.microsecond] AS times,
       [t IN times | t.offsetSeconds] AS offsets,
       [t IN ends | t.epochSeconds * 1000000 + t.microsecond] AS ends,
       [t IN ends | coalesce(t.offsetSeconds, 0)] AS end_offsets,
       [name IN $names | [e IN events | e[name]]] AS columns
