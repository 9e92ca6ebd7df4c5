// Turn the named attributes of these cases, their patients and their events from numbers into text.
UNWIND $ids AS id
MATCH (c:Case {id: id, dataset: $dataset})
UNWIND [c] + COLLECT { MATCH (c)<-[:OF|HAS_CASE]-(n:Event|Patient) RETURN n } AS node
UNWIND $names AS name
WITH node, name, node[name] AS number
WHERE number IS :: FLOAT NOT NULL
SET node[name] = toString(CASE WHEN number = round(number) THEN toInteger(number) ELSE number END)
