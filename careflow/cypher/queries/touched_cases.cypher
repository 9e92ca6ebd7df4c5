// The cases that changed after a version of the dataset.
MATCH (c:Case {dataset: $dataset})
USING INDEX c:Case(_version)
WHERE c._version > $version
RETURN collect(c.id) AS ids, collect(c._serial) AS serials
