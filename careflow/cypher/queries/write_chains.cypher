// Make each case's chain from one list a column. Case `row` owns the events from $starts[row] on.
UNWIND range(0, size($ids) - 1) AS row
MATCH (c:Case {id: $ids[row], dataset: $dataset})
USING INDEX c:Case(id)
CALL (c, row) {
  UNWIND range($starts[row], $starts[row + 1] - 1) AS i
  CREATE (e:Event {
    activity: $activity[i],
    time: datetime({epochSeconds: $second[i], microsecond: $micro[i], timezone: $zone[i]}),
    end: CASE WHEN $end_zone[i] IS NOT NULL
         THEN datetime({epochSeconds: $end_second[i], microsecond: $end_micro[i], timezone: $end_zone[i]}) END,
    value: $value[i], order: $order[i], _date: $date[i], _end_date: $end_date[i], _id: $id[i], _source: $source[i]
  })-[:OF]->(c)
  SET e += coalesce($attributes[i], {})
  RETURN collect(e) AS chain
}
FOREACH (first IN chain[..1] | CREATE (c)-[:FIRST]->(first))
WITH chain
UNWIND range(1, size(chain) - 1) AS i
WITH chain[i - 1] AS earlier, chain[i] AS later
CREATE (earlier)-[:NEXT]->(later)
