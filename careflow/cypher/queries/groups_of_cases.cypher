// The stored groups that these cases are in.
UNWIND $ids AS id
MATCH (c:Case {id: id, dataset: $dataset})-[:FOLLOWS]->(:Pathway {study: $study})-[:IN_GROUP]->(g:Group)
USING INDEX c:Case(id)
RETURN collect(id) AS case, collect(g.grouping) AS grouping, collect(g.name) AS group
