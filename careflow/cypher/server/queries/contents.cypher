// The store's format, and how many nodes it has besides the one that records the format.
OPTIONAL MATCH (store:CareflowStore)
WITH max(store.format) AS format, count(store) AS records
RETURN format, COUNT { () } - records AS nodes
