// Remove these cases' chains, and part each from a patient that it no longer belongs to.
UNWIND range(0, size($ids) - 1) AS row
MATCH (c:Case {id: $ids[row], dataset: $dataset})
USING INDEX c:Case(id)
CALL (c) {
  MATCH (c)<-[:OF]-(e:Event)
  DETACH DELETE e
}
MATCH (p:Patient)-[link:HAS_CASE]->(c)
WHERE p.id <> $patients[row]
DELETE link
// A patient with no case and no attribute was only an id.
WITH DISTINCT p
WHERE NOT EXISTS { (p)--() } AND size(keys(p)) = 2
DELETE p
