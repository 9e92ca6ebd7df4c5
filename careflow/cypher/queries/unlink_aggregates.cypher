// Remove these cases' aggregate events.
UNWIND $cases AS id
MATCH (c:Case {id: id, dataset: $dataset})
USING INDEX c:Case(id)
FOREACH (old IN [(c)-[had:HAD]->(a:Aggregate) WHERE a.study = $study | had] | DELETE old)
