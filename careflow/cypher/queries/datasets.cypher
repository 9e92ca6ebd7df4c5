// The store's format and its datasets. One row, even from an empty server.
OPTIONAL MATCH (s:CareflowStore)
OPTIONAL MATCH (s)-[:HOLDS]->(d:Dataset)
RETURN max(s.format) AS format, max(s.indexed) AS indexed, collect(properties(d)) AS datasets
