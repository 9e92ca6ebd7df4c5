// The studies whose derived data is not for their dataset as it stands.
MATCH (:CareflowStore)-[:HOLDS]->(d:Dataset)-[:HOLDS]->(s:Study)
WHERE s.stamp <> d.stamp
RETURN s.name AS name
