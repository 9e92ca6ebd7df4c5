// Take each case off a pathway of this study that it no longer follows.
UNWIND range(0, size($ids) - 1) AS row
MATCH (c:Case {id: $ids[row], dataset: $dataset})-[link:FOLLOWS]->(p:Pathway {study: $study})
USING INDEX c:Case(id)
WHERE $keys[row] IS NULL OR p._key <> $keys[row]
DELETE link
WITH p, count(*) AS gone
SET p.cases = p.cases - gone
