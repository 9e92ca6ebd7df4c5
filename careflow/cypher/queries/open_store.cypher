// The root of all that careflow records. It says so once the indexes are ready.
CALL db.awaitIndexes(3600)
MERGE (s:CareflowStore {format: $format})
SET s.indexed = true
