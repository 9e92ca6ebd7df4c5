// Careflow mining: the prefixes that at least $min_support cases start with, up to $max_length steps.
// A pathway shorter than that also counts as ended. Identical pathways are stored once, with a count.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HAS_PATHWAY]->(p:Pathway)
WITH p.steps[..$max_length] AS steps, sum(p.cases) AS cases
UNWIND range(1, size(steps)) AS length
WITH steps[..length] AS prefix,
     sum(cases) AS cases,
     sum(CASE WHEN length = size(steps) AND length < $max_length THEN cases ELSE 0 END) AS ended
WHERE cases >= $min_support
RETURN prefix, cases, ended
