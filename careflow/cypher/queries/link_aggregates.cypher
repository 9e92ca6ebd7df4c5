// Give cases their aggregate events. Those of case i are the rows from $starts[i] up to $starts[i + 1].
UNWIND $aggregates AS id
MATCH (a) WHERE elementId(a) = id
WITH collect(a) AS aggregates
UNWIND range(0, size($cases) - 1) AS i
MATCH (c:Case {id: $cases[i], dataset: $dataset})
USING INDEX c:Case(id)
UNWIND range($starts[i], $starts[i + 1] - 1) AS row
WITH c, i, row, aggregates[$aggregate[row]] AS a
CREATE (c)-[:HAD {
  position: row - $starts[i] + 1,
  first_day: $first_day[row],
  last_day: $last_day[row],
  time: datetime({epochSeconds: $second[row], microsecond: $micro[row], timezone: $zone[row]}),
  _digest: CASE row WHEN $starts[i] THEN $digests[i] END
}]->(a)
